"""Writing the parts of a finished search. Each depends on no other."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

import pyarrow as pa

from slidedb.dataset.manifest import Encoding, Part, part_file
from slidedb.dataset.seals import SealingFile
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.block_file import write_blocks
from slidedb.dataset.write.pages import PageMaker
from slidedb.dataset.write.parts import to_table, write_tables
from slidedb.search.assemble import Block, DenseResult
from slidedb.search.rows import SearchResult


class PartWriter:
    def __init__(self, folder: Path, spec: Spec, encoding: Encoding) -> None:
        self._folder, self._spec, self._encoding = folder, spec, encoding
        self._pages = PageMaker(spec.puzzle)

    def write(self, result: SearchResult, number: int, on_rows: Callable[[int], None]) -> Part:
        path = self._folder / part_file(number)
        written: list[tuple[int, bytes, bytes]] = []  # each group's rows, first key and last

        def tables() -> Iterator[pa.Table]:
            for rows in result.groups(number):
                yield to_table(rows, self._spec.puzzle)
                written.append((len(rows.keys), rows.keys[0], rows.keys[-1]))
                on_rows(len(rows.keys))

        def blocks(dense: DenseResult) -> Iterator[Block]:
            for block in dense.blocks(number):
                yield block
                written.append((len(block.distances), block.key(0), block.key(-1)))
                on_rows(len(block.distances))

        try:
            with path.open("wb") as file:
                sealing = SealingFile(file)
                if isinstance(result, DenseResult) and self._encoding == "compact":
                    write_blocks(sealing, blocks(result), self._spec, self._pages)
                else:
                    write_tables(sealing, tables(), self._spec, self._encoding)
                checksums = sealing.finish()
                file.flush()
                os.fsync(file.fileno())
        except BaseException:
            path.unlink(missing_ok=True)
            raise
        counts, firsts, lasts = zip(*written, strict=True)
        keys = firsts[0].decode(), lasts[-1].decode()
        return Part(part_file(number), sum(counts), path.stat().st_size, *keys, *checksums)
