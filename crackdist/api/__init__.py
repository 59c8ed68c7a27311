"""The public functions, which wire each job to its engine."""
