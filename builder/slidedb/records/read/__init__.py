"""From a file, a frame or an array to batches of entries."""
