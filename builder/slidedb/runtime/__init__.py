"""The machine and the process: cores, memory, threads, caches, progress and Arrow buffers."""
