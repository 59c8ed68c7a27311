"""Workers, and the isolation that confines a crash to one photo."""
