"""Whether a shuffle is fair."""
