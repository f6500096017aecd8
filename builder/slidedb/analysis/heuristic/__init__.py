"""Whether an estimate is admissible, and what it costs A*."""
