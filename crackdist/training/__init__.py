"""Settings, losses and the training loop."""
