"""Searching training settings, and the rendering interval."""
