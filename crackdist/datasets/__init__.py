"""Labelled folders, crops, augmentation and drawn cracks."""
