"""Every state of a sliding-tile puzzle, with its optimal distance.

The names below are the whole public API. Each loads on first use, so that a command pays only for
the packages that it needs.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from slidedb.version import VERSION

if TYPE_CHECKING:
    from slidedb.analysis.audit.findings import Audit
    from slidedb.analysis.grading import Accuracy, Grade
    from slidedb.analysis.heuristic.admissibility import HeuristicReport
    from slidedb.api.answers import accuracy, grade, grade_many, sample, solve, solve_many
    from slidedb.api.audits import audit
    from slidedb.api.checking import Check, check, is_solvable
    from slidedb.api.dataset import Dataset
    from slidedb.api.datasets import build, count, list_datasets, open, verify
    from slidedb.api.dealing import shuffle, shuffles
    from slidedb.api.heuristics import heuristic
    from slidedb.api.plots import plot
    from slidedb.api.solution import Solution
    from slidedb.dataset.verify.verification import Fault, Verification
    from slidedb.errors import (
        BeyondDepthError,
        DamagedDatasetError,
        DatasetError,
        InputError,
        MalformedBoardError,
        MissingDatasetError,
        MissingExtraError,
        NoRoomError,
        QueryError,
        SlideDBError,
        SolveTimeoutError,
        UnreachableBoardError,
    )
    from slidedb.notation.one_board import parse_board
    from slidedb.puzzle.board import Board, Size

__version__ = VERSION

__all__ = [
    "Accuracy",
    "Audit",
    "BeyondDepthError",
    "Board",
    "Check",
    "DamagedDatasetError",
    "Dataset",
    "DatasetError",
    "Fault",
    "Grade",
    "HeuristicReport",
    "InputError",
    "MalformedBoardError",
    "MissingDatasetError",
    "MissingExtraError",
    "NoRoomError",
    "QueryError",
    "Size",
    "SlideDBError",
    "Solution",
    "SolveTimeoutError",
    "UnreachableBoardError",
    "Verification",
    "accuracy",
    "audit",
    "build",
    "check",
    "count",
    "grade",
    "grade_many",
    "heuristic",
    "is_solvable",
    "list_datasets",
    "open",
    "parse_board",
    "plot",
    "sample",
    "shuffle",
    "shuffles",
    "solve",
    "solve_many",
    "verify",
]

_HOMES = {
    "analysis.audit.findings": ("Audit",),
    "analysis.grading": ("Accuracy", "Grade"),
    "analysis.heuristic.admissibility": ("HeuristicReport",),
    "api.answers": ("accuracy", "grade", "grade_many", "sample", "solve", "solve_many"),
    "api.audits": ("audit",),
    "api.checking": ("Check", "check", "is_solvable"),
    "api.dataset": ("Dataset",),
    "api.datasets": ("build", "count", "list_datasets", "open", "verify"),
    "api.dealing": ("shuffle", "shuffles"),
    "api.heuristics": ("heuristic",),
    "api.plots": ("plot",),
    "api.solution": ("Solution",),
    "dataset.verify.verification": ("Fault", "Verification"),
    "errors": (
        "BeyondDepthError",
        "DamagedDatasetError",
        "DatasetError",
        "InputError",
        "MalformedBoardError",
        "MissingDatasetError",
        "MissingExtraError",
        "NoRoomError",
        "QueryError",
        "SlideDBError",
        "SolveTimeoutError",
        "UnreachableBoardError",
    ),
    "puzzle.board": ("Board", "Size"),
    "notation.one_board": ("parse_board",),
}

if not TYPE_CHECKING:  # or else a type checker would accept any name

    def __getattr__(name: str) -> object:
        for home, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f"slidedb.{home}"), name)
        raise AttributeError(f"module 'slidedb' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
