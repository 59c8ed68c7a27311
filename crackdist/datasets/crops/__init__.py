"""Labelled photos to an endless stream of training crops."""
