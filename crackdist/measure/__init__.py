"""Mask and photo to centre lines, lengths and widths."""
