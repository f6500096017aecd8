"""Whether an estimate is admissible."""
