"""Sliding blocks of any shape, and cars, which are blocks that keep to a lane."""
