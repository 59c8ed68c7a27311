"""Counts that add up across photos and workers, and the scores made from them."""
