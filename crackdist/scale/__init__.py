"""Pixels to millimetres."""
