"""Building a dataset, so that it appears whole or not at all."""
