"""One module for each of the user's jobs.

`--help` loads them all, so they import only when they run whatever loads numpy, as a puzzle does.
"""
