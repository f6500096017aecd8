"""As much of Thrift's compact protocol as Parquet's page headers and footer need.

https://github.com/apache/thrift/blob/master/doc/specs/thrift-compact-protocol.md
"""

from functools import lru_cache
from typing import Any

_TRUE, _FALSE, _I32, _I64, _BINARY, _LIST, _STRUCT = 1, 2, 5, 6, 8, 9, 12


class Long(int):
    """An i64. A plain int is an i32."""


def struct(fields: dict[int, Any]) -> bytes:
    """From rising field ids to values: None, bools, ints, bytes, lists, and dicts for structs."""
    encoded, last = bytearray(), 0
    for number, value in fields.items():
        if value is not None:
            kind, content = _typed(value)
            encoded.append((number - last) << 4 | kind)  # no id here is 16 past the last
            encoded += content
            last = number
    return bytes(encoded + b"\0")


def varint(number: int) -> bytes:
    """Seven bits to a byte, lowest first. The top bit says that more follow."""
    encoded = bytearray()
    while number > 127:
        encoded.append(number & 127 | 128)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


@lru_cache(maxsize=1024)
def zigzag(number: int) -> bytes:
    return varint(number << 1 ^ number >> 63)


def _typed(value: Any) -> tuple[int, bytes]:
    if isinstance(value, bool):
        return _TRUE if value else _FALSE, b""
    if isinstance(value, int):
        return _I64 if isinstance(value, Long) else _I32, zigzag(value)
    if isinstance(value, bytes):
        return _BINARY, varint(len(value)) + value
    if isinstance(value, dict):
        return _STRUCT, struct(value)
    kinds, items = zip(*map(_typed, value), strict=True)
    length = varint(len(items)) if len(items) >= 15 else b""
    return _LIST, bytes([min(len(items), 15) << 4 | kinds[0]]) + length + b"".join(items)
