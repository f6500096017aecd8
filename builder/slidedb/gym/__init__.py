"""The puzzles as a Gymnasium environment. Importing this registers `slidedb/Puzzle-v0`."""

from slidedb.errors import MissingExtraError

try:
    import gymnasium
except ImportError:
    raise MissingExtraError("The environment", "gymnasium", "gym") from None

gymnasium.register(
    "slidedb/Puzzle-v0",
    entry_point="slidedb.gym.environments:PuzzleEnv",
    vector_entry_point="slidedb.gym.environments:PuzzleVectorEnv",
)
