"""Long files that a program wrote, read a block at a time for as long as they need no care."""

import re
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from slidedb.notation.board_text import MAX_TEXT
from slidedb.notation.one_board import is_board
from slidedb.puzzle.board import Size
from slidedb.records.read.entries import ColumnRoles, Entries
from slidedb.records.read.header import Header
from slidedb.runtime.columns import from_numpy, from_texts, text_bytes, to_numpy

# Quotes, comments, captions, formula guards and undecodable bytes are for the general reader.
_NEEDS_CARE = re.compile(r"""["'#`|\ufeff\ufffd]""")
_NO_PLAIN_BOARD = re.compile(r"[^0-9a-z ,/\n]")
_FEWEST_CHARACTERS = 9  # on a line, or it may be the row of a grid


@dataclass(frozen=True)
class RegularText:
    """A table below `header`, or with none, boards on lines of one length."""

    header: Header | None
    stated: Mapping[str, object]
    size: Size | None

    def read(
        self, blocks: Iterator[str], line: int
    ) -> Generator[Entries, None, tuple[Iterator[str], int]]:
        """The entries from this line on. Returns the text that is left, and its line."""
        text = next(blocks, "")
        for block in blocks:
            # The last whole line waits, since a goal may follow it.
            end = text.rfind("\n", 0, text.rfind("\n"))
            if not 0 < end < MAX_TEXT or not (columns := self._columns(text[:end])):
                return chain([text, block], blocks), line
            count = len(next(iter(columns.values())))
            settings = {name: [value] * count for name, value in self.stated.items()}
            yield ColumnRoles(list(columns)).entries(np.arange(count) + line, columns, settings, {})
            text, line = text[end + 1 :] + block, line + count
        return iter([text]), line

    def _columns(self, text: str) -> dict[str, pa.Array] | None:
        if (_NEEDS_CARE if self.header else _NO_PLAIN_BOARD).search(text):
            return None
        lines = pc.split_pattern(from_texts([text]), "\n").flatten()
        if not self.header:
            lengths = np.diff(text_bytes(lines)[1])
            is_even = _FEWEST_CHARACTERS <= lengths.min() == lengths.max()
            are_boards = is_even and all(
                is_board(line, self.size) for line in lines[:3].to_pylist()
            )
            return {"board": lines} if are_boards else None
        names, rows = self.header.names, pc.split_pattern(lines, self.header.delimiter)
        if (to_numpy(rows.value_lengths()) != len(names)).any():
            return None
        cells = pc.utf8_trim_whitespace(rows.flatten())
        is_empty = np.diff(text_bytes(cells)[1]).reshape(-1, len(names)).sum(axis=1) == 0
        if is_empty.any() or f"\n{self.header.text}\n" in f"\n{text}\n":
            return None
        rows = pa.FixedSizeListArray.from_arrays(cells, len(names))
        return {
            name: pc.list_element(rows, from_numpy(np.array([at]))[0])
            for at, name in enumerate(names)
        }
