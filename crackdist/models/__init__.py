"""The two networks, model files and the bundled weights."""
