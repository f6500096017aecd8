"""Files and data frames to Arrow batches, and Arrow batches to files."""
