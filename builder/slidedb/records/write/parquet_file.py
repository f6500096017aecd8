"""The Parquet writer."""

import shutil
import tempfile
from collections.abc import Iterable
from contextlib import ExitStack
from itertools import chain, groupby
from typing import IO

import pyarrow as pa
import pyarrow.parquet as pq

from slidedb.errors import InputError
from slidedb.records.write.changing import common_schema, fitted
from slidedb.runtime.columns import BATCH_BYTES


def write_parquet(batches: Iterable[pa.RecordBatch], schema: pa.Schema, file: IO[bytes]) -> None:
    schema, held = pa.schema([field.remove_metadata() for field in schema]), []
    try:
        with pq.ParquetWriter(file, schema) as writer:
            for batch in batches:
                held.append(fitted(batch, schema))
                if len(held) > 1000 or sum(piece.nbytes for piece in held) > BATCH_BYTES:
                    writer.write_table(pa.Table.from_batches(held))
                    held = []
            writer.write_table(pa.Table.from_batches(held, schema))
    except pa.ArrowNotImplementedError as error:
        raise InputError(f"Parquet cannot hold a column, so cast it to VARCHAR: {error}") from None


def write_changing(batches: Iterable[pa.RecordBatch], file: IO[bytes]) -> None:
    """For batches that may bring a new column or type, as those of JSON do."""
    with ExitStack() as stack:
        runs, schemas = [], []
        for schema, run in groupby(batches, lambda batch: batch.schema):
            runs.append(stack.enter_context(tempfile.SpooledTemporaryFile(1 << 20)))
            schemas.append(schema)
            write_parquet(run, common_schema([schema]), runs[-1])
        if len(runs) == 1:
            runs[0].seek(0)
            shutil.copyfileobj(runs[0], file)
        else:
            again = chain.from_iterable(pq.ParquetFile(run).iter_batches() for run in runs)
            write_parquet(again, common_schema(schemas), file)
