"""The explorer: its page, the service behind it, and the files that ship inside a game."""
