"""One small reader for each labelling tool. They name shapes and classes, and decide nothing else."""
