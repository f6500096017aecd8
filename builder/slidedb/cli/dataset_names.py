"""How commands name a dataset, and say what it covers."""

import re
from typing import Annotated

import typer

from slidedb.dataset.spec import Spec, location, spec_of_name
from slidedb.errors import InputError
from slidedb.notation.settings import Settings

DatasetArgument = Annotated[
    str | None,
    typer.Argument(
        metavar="DATASET", help="A name in the data folder, a path or a URL.", show_default=False
    ),
]


def dataset_named(dataset: str | None, goal: str | None, metric: str | None) -> str:
    """The dataset meant, where --goal and --metric may stand for the rest of its name."""
    dataset = re.sub(r"^(\d+)[X×*](\d+)", r"\1x\2", dataset or "3x3")
    if goal is None and metric is None:
        return dataset
    if not (spec := spec_of_name(dataset)):
        raise InputError(
            f"{location(dataset)} has its own goal and metric: drop --goal and --metric"
        )
    return Spec(Settings.of(None, goal, metric, default=spec.puzzle).puzzle(), spec.max_depth).name


def coverage(depth: int) -> str:
    return f"This covers only part of the puzzle: the states within {depth} moves of the goal."
