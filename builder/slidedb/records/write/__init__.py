"""From Arrow batches to text, CSV, JSON or Parquet."""
