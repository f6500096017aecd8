"""`verify`."""

from typing import Annotated

import typer

import slidedb
from slidedb.cli import options
from slidedb.cli.dataset_names import DatasetArgument, coverage, dataset_named
from slidedb.cli.reports import Kind, write_report
from slidedb.dataset.verify.verification import LITTER
from slidedb.records.write.destination import Destination

_VERIFY_COLUMNS: dict[str, Kind] = {
    "path": "string",
    "ok": "bool",
    "quick": "bool",
    "states": "int64",
    "depth_limit": "int64",
    "faults": "strings",
    "sample": "int64",
}


def verify(
    dataset: DatasetArgument = None,
    quick: Annotated[bool, typer.Option("--quick", help="Check only the checksums.")] = False,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Prove only N states, which is quick.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="Picks the states of --sample.")] = 0,
    goal: options.Goal = None,
    metric: options.Metric = None,
    threads: options.Threads = None,
    memory: options.Memory = None,
    scheduler: options.Scheduler = None,
    data: options.Data = None,
    format: options.Format = None,
    output: options.Output = None,
) -> None:
    """Prove every row of a dataset right. The default is 3x3.

    \b
    Example:
      slidedb verify 3x3
    """
    destination, name = Destination(format, output), dataset_named(dataset, goal, metric)
    progress = options.wants_progress()
    result = slidedb.verify(
        name, quick=quick, threads=threads, data=data, progress=progress, sample=sample, seed=seed,
        memory=memory, scheduler=scheduler,
    )  # fmt: skip
    faults = [str(fault) for fault in result.faults]
    if faults:
        lines = [f"{result.path}: FAILED", *faults]
        if any(fault.message != LITTER for fault in result.faults):
            lines.append(f"Rebuild it with: {result.rebuild}")
    else:
        found = "every checksum matches" if quick else f"states proven: {result.states:,}"
        if result.sample:
            found = f"a partial proof of {result.sample:,} of the {result.states:,} states"
        lines = [f"{result.path}: ok, {found}."]
        if result.depth_limit is not None:
            lines.append(coverage(result.depth_limit))
    record = {**vars(result), "ok": result.ok, "faults": faults}
    write_report([record], _VERIFY_COLUMNS, destination, lines)
    raise typer.Exit(0 if result.ok else 1)
