"""Bytes to upright RGB pixels, with their metadata."""
