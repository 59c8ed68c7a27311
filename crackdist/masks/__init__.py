"""Label files: which of their values mean crack."""
