"""Bytes to upright RGB pixels, with metadata and scale."""
