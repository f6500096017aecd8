"""Lookups and SQL, from checked bytes alone."""
