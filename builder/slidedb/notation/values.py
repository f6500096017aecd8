"""Any Python value as JSON, or as the text of one cell."""

import json
import math
from collections.abc import Callable
from contextlib import suppress
from decimal import Decimal
from typing import Any

import numpy as np


def to_json(value: object) -> str:
    """Strict JSON: what is not finite becomes null, and what JSON lacks becomes text."""
    with suppress(ValueError, TypeError, RecursionError):
        return _encode(value)
    try:
        return _encode(json.loads(json.dumps(value, default=_plain), parse_constant=lambda _: None))
    except (ValueError, TypeError, RecursionError):
        return f'"(a {type(value).__name__} that JSON cannot hold)"'


def to_text(value: object) -> str:
    """A value as the content of one cell."""
    if value is None:
        return ""
    if isinstance(value, int | list | tuple | dict):
        return to_json(value)
    return str(_plain(value) if isinstance(value, bytes) else value)


def is_missing(value: object) -> bool:
    """Whether it is None or NaN, which is how data frames leave a cell empty."""
    return value is None or (isinstance(value, float) and math.isnan(value))


def from_tensor(value: Any) -> Any:
    """Another library's array as numpy's. Anything else, data frames included, stays as it is."""
    if not hasattr(value, "__array__") or isinstance(value, np.ndarray | np.generic):
        return value
    if any(hasattr(value, name) for name in ("iloc", "__arrow_c_stream__", "__arrow_c_array__")):
        return value
    # torch lends numpy no tensor that has a gradient, lies on a GPU or holds bfloat16.
    return np.array(value.tolist()) if hasattr(value, "detach") else np.asarray(value)


def _plain(value: object) -> object:
    if isinstance(value, Decimal):
        return int(value) if math.isfinite(value) and value == int(value) else float(value)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    return value.tolist() if hasattr(value, "tolist") else str(value)


_encode: Callable[[object], str] = json.JSONEncoder(allow_nan=False, default=_plain).encode
