"""Label files: which of their values and shapes mean crack."""
