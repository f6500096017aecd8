"""Code that expects a list or an array may fail on a tuple, or quietly compare it wrongly."""

from contextlib import suppress

from slidedb.analysis.heuristic.estimators import Estimator
from slidedb.errors import InputError
from slidedb.puzzle.arrays import Array
from slidedb.wording import option

ROUNDING = 1e-9  # so that a sum of floats is not blamed for its last bit


def better_form(estimator: Estimator, boards: Array, distances: Array) -> str | None:
    """Advice, if the function fails or overestimates less on these boards in another form."""
    overestimates = {}
    for form, estimate in {"tuple": estimator.estimate, **estimator.other_forms}.items():
        with suppress(InputError):
            values = estimate(boards)
            if values.any() or form == "tuple":  # comparing rows with tiles may count nothing
                overestimates[form] = int((values - ROUNDING > distances).sum())
    best = min(overestimates, key=overestimates.__getitem__, default="tuple")
    if best == "tuple":
        return None
    return f"It was given a tuple, and does better with {option('form', best)}."
