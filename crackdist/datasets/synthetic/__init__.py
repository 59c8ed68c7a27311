"""Drawn cracks, and drawn things that are taken for them."""
