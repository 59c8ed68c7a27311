"""Cracks as they are on the structure: each once, however many photos show it, and from visit to visit."""
