"""Breadth-first search into numpy arrays. It knows nothing of datasets."""
