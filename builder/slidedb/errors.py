"""Every error and warning that slidedb raises on purpose."""

from pathlib import Path

from slidedb.wording import build_advice, option


class SlideDBError(Exception):
    """The base of all slidedb errors. The message names the cause."""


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

    def __init__(self, file: Path | str, fault: str, rebuild: str) -> None:
        super().__init__(file, fault, rebuild)
        self.file, self.fault, self.rebuild = file, fault, rebuild

    def __str__(self) -> str:
        return f"{self.file}: {self.fault}. Rebuild the dataset with: {build_advice(self.rebuild)}"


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

    def __str__(self) -> str:
        purpose, package, extra = self.args
        return (
            f"{purpose} needs {package}. Install it with `pip install {package}`, "
            f'or in a clone of slidedb with `pip install ".[{extra}]"`.'
        )


class SolveTimeoutError(SlideDBError):
    """The search ran out of time. No solution is shorter than `lower_bound` moves."""

    def __init__(self, lower_bound: int) -> None:
        super().__init__(lower_bound)
        self.lower_bound = lower_bound

    def __str__(self) -> str:
        advice = f"To solve with {option('fast', True)} gives a path, which may be longer"
        return f"out of time: the distance is at least {self.lower_bound}. {advice}"
