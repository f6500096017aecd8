"""Text to boards and moves, and back. Touches no files."""
