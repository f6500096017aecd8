"""Writing the parts of a finished search. Each depends on no other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pyarrow as pa

from slidedb.dataset.manifest import Encoding, Part, part_file
from slidedb.dataset.seals import SealingFile
from slidedb.dataset.spec import Spec
from slidedb.dataset.write.block_file import write_blocks
from slidedb.dataset.write.parts import to_table, write_tables
from slidedb.dataset.write.staging import Staging
from slidedb.puzzle.arrays import Array
from slidedb.runtime.atomic import atomic_write
from slidedb.search.assemble import Block, DenseResult
from slidedb.search.rows import SearchResult


@dataclass(frozen=True)
class PartWriter:
    staging: Staging
    spec: Spec
    encoding: Encoding

    def write_all(
        self, result: SearchResult, on_rows: Callable[[int], None] | None, numbers: list[int]
    ) -> list[Part]:
        """The parts, of which those that an earlier run finished are kept."""
        parts, report = [], on_rows or (lambda rows: None)
        for number in numbers:
            if part := self.staging.finished_part(number):
                report(part.rows)
            else:
                self.staging.record(number, part := self._write(result, number, report))
            parts.append(part)
        return parts

    def _write(self, result: SearchResult, number: int, on_rows: Callable[[int], None]) -> Part:
        path = self.staging.new / part_file(number)
        written: list[tuple[int, bytes, bytes, int]] = []  # by group: rows, end keys, top distance

        def note(first_key: bytes, last_key: bytes, distances: Array) -> None:
            written.append((len(distances), first_key, last_key, int(distances.max())))
            on_rows(len(distances))

        def tables() -> Iterator[pa.Table]:
            for rows in result.groups(number):
                yield to_table(rows, self.spec.puzzle)
                note(rows.keys[0], rows.keys[-1], rows.distances)

        def blocks(dense: DenseResult) -> Iterator[Block]:
            for block in dense.blocks(number):
                yield block
                note(block.key(0), block.key(-1), block.distances)

        with atomic_write(path) as file:
            sealing = SealingFile(file)
            if isinstance(result, DenseResult) and self.encoding == "compact":
                write_blocks(sealing, blocks(result), self.spec)
            else:
                write_tables(sealing, tables(), self.spec, self.encoding)
            sha256, footer = sealing.finish()
        counts, firsts, lasts, deepest = zip(*written, strict=True)
        keys = firsts[0].decode(), lasts[-1].decode()
        return Part(
            part_file(number), sum(counts), sealing.tell(), *keys, sha256, footer, max(deepest)
        )
