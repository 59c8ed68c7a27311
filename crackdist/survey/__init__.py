"""Planning and running one inspection of a source."""
