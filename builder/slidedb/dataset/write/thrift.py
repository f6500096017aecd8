"""As much of Thrift's compact protocol as Parquet's page headers and footer need.

https://github.com/apache/thrift/blob/master/doc/specs/thrift-compact-protocol.md
"""

from functools import lru_cache
from typing import Any

_TRUE, _FALSE, _I8, _I32, _I64, _BINARY, _LIST, _STRUCT = 1, 2, 3, 5, 6, 8, 9, 12
_LONG_LIST = 15  # from here on, a list's length does not fit beside the type of its items


class Byte(int):
    """An i8."""


class Long(int):
    """An i64. A plain int is an i32."""


class Encoded(bytes):
    """A struct."""


class Struct:
    """A kind of struct, given by the id of each field. Call it with values to encode one.

    They come in the order of their ids: bools, ints, bytes, lists, structs, or None to leave out.
    """

    def __init__(self, **ids: int) -> None:
        self._ids = ids

    def __call__(self, **values: Any) -> Encoded:
        encoded, last = bytearray(), 0
        for name, value in values.items():
            if value is not None:
                number = self._ids[name]
                kind, content = _list(value) if type(value) is list else _typed(value)
                encoded.append(((number - last) << 4) | kind)  # no id here is 16 past the last
                encoded += content
                last = number
        encoded.append(0)
        return Encoded(encoded)


def varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    encoded = bytearray()
    while number > 127:
        encoded.append((number & 127) | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


def zigzag(number: int) -> bytes:
    """A signed number, as its place in 0, -1, 1, -2, 2 and so on."""
    return varint((number << 1) ^ (number >> 63))


# Most values come again and again, and other threads wait while this one runs Python.
@lru_cache(maxsize=1024, typed=True)
def _typed(value: int | bytes) -> tuple[int, bytes]:
    if isinstance(value, Encoded):
        return _STRUCT, value
    if isinstance(value, bytes):
        return _BINARY, varint(len(value)) + value
    if isinstance(value, bool):
        return (_TRUE if value else _FALSE), b""
    if isinstance(value, Byte):
        return _I8, value.to_bytes(signed=True)
    return (_I64 if isinstance(value, Long) else _I32), zigzag(value)


def _list(values: list[int | bytes]) -> tuple[int, bytes]:
    kinds, items = zip(*map(_typed, values), strict=True)
    header = bytes([(min(len(items), _LONG_LIST) << 4) | kinds[0]])
    if len(items) >= _LONG_LIST:
        header += varint(len(items))
    return _LIST, header + b"".join(items)
