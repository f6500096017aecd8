"""Every error and warning that slidedb raises on purpose."""

from pathlib import Path

from slidedb.wording import BuildCommand, Message, offline, online, option


class SlideDBError(Exception):
    """The base of all slidedb errors. The message names the cause."""

    def __str__(self) -> str:
        return str(self._message())

    def _message(self) -> str:
        text = self.args[0] if len(self.args) == 1 else None
        return text if isinstance(text, str) else super().__str__()


class InputError(SlideDBError, ValueError):
    """A size, goal, option or input file that cannot be used."""


class InputWarning(UserWarning):
    """A note on how input was read, where the reading may not be the one that was meant."""


class MalformedBoardError(InputError):
    """Not a board, not a board of the expected size, or open to two readings."""


class MalformedMovesError(InputError):
    """Text that cannot be read as moves."""


class IllegalMoveError(InputError):
    """A move that cannot be made on the board at hand."""


class UnreachableBoardError(SlideDBError):
    """A path was asked for, and no moves lead from the board to the goal."""


class BeyondDepthError(SlideDBError):
    """The answer lies past the depth limit of the dataset."""


class DatasetError(SlideDBError):
    """A dataset that cannot be used or written as asked."""


class MissingDatasetError(DatasetError):
    """The dataset has not been built. The message gives the command that builds it."""


class DamagedDatasetError(DatasetError):
    """A file of the dataset is not what its manifest records."""

    def __init__(self, file: Path | str, fault: str, rebuild: BuildCommand | str) -> None:
        super().__init__(file, fault, rebuild)
        self.file, self.fault, self.rebuild = file, fault, str(rebuild)

    def _message(self) -> str:
        rebuild = Message(" Rebuild the dataset with: ", self.args[2])
        return f"{self.file}: {self.fault}." + offline(rebuild)


class QueryError(SlideDBError):
    """SQL that failed."""


class NoRoomError(SlideDBError):
    """The work needs more memory or disk than there is."""


class ClusterError(SlideDBError):
    """A Dask cluster that cannot be reached, or cannot do the work."""


class MissingExtraError(SlideDBError, ImportError):
    """An optional package is needed and not installed."""

    def __init__(self, purpose: str, package: str, extra: str) -> None:
        super().__init__(purpose, package, extra)

    def _message(self) -> str:
        purpose, package, extra = self.args
        return online(
            f"{purpose} needs {package}. Install it with `pip install {package}`, "
            f'or in a clone of slidedb with `pip install ".[{extra}]"`.',
            web=f"{purpose} needs slidedb's {extra} extra, which the server lacks.",
            player='this server has no solver for boards so large: use "Deal at random"',
        )


class SolveTimeoutError(SlideDBError):
    """The search ran out of time. No solution is shorter than `lower_bound` moves."""

    def __init__(self, lower_bound: int) -> None:
        super().__init__(lower_bound)
        self.lower_bound = lower_bound

    def _message(self) -> str:
        advice = "To solve with " + option("fast", True) + " gives a path, which may be longer"
        return online(
            f"out of time: the distance is at least {self.lower_bound}. " + advice,
            player=f"no shortest way was found in time. It takes {self.lower_bound} moves or more",
        )


def message_of(error: object) -> str:
    """`str(error)`, with any options that it names still held as data."""
    if isinstance(error, SlideDBError):
        return error._message()
    if isinstance(error, InputWarning) and error.args and isinstance(error.args[0], Message):
        return error.args[0]
    return str(error)
