"""`roughcast train`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli import chain_options, options, table_options
from roughcast.cli.output import note, print_json, progress, say

if TYPE_CHECKING:
    from roughcast.api.train import Trained


def command(
    table: table_options.TableFile,
    output: Annotated[
        Path,
        typer.Option("--output", "-o", metavar="MODEL", help="The model file. Its report goes beside it."),
    ],
    sheet: table_options.Sheet = None,
    target: table_options.Target = None,
    inputs: table_options.Inputs = None,
    signals: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns that something other than the board measures.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="Rows that agree in this column share a fold.")
    ] = None,
    order: Annotated[
        str | None, typer.Option(metavar="COL", help="The column that gives the run order.")
    ] = None,
    skip_bad_rows: table_options.SkipBadRows = False,
    normal: options.Normal = None,
    tangential: options.Tangential = None,
    axial: options.Axial = None,
    trainer: Annotated[
        str, typer.Option(metavar="NAME", help="taught, standard, adaptive, momentum or linear.")
    ] = "taught",
    hidden: Annotated[int | None, typer.Option(metavar="N", help="Hidden units.")] = None,
    iterations: Annotated[
        int | None, typer.Option(metavar="N", help="Epochs; for momentum, single-sample updates.")
    ] = None,
    learning_rate: Annotated[float | None, typer.Option(metavar="X", help="The step of training.")] = None,
    inertia: Annotated[
        float | None, typer.Option(metavar="X", help="The momentum term, 0 to below 1.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="The same seed gives the same file.")] = 0,
    rate: options.Rate = None,
    scale: options.Scale = None,
    cutoff: chain_options.Cutoff = None,
    band: chain_options.Band = None,
    strokes: chain_options.Strokes = None,
    part_gap: chain_options.PartGap = None,
    json: options.Json = False,
) -> None:
    """Train a model on a table or a run sheet, and write its report."""
    from roughcast.api.train import train

    with progress("Training") as advance:
        trained = train(
            table, output, sheet=sheet, target=target, inputs=inputs, signals=signals, normal=normal,
            tangential=tangential, axial=axial, group=group, order=order, skip_bad_rows=skip_bad_rows,
            trainer=trainer, hidden=hidden, iterations=iterations, learning_rate=learning_rate,
            inertia=inertia, seed=seed, rate=rate, scale=scale, cutoff=cutoff, band=band, strokes=strokes,
            part_gap=part_gap, progress=advance,
        )  # fmt: skip
    print_outcome(trained, json)


def print_outcome(trained: "Trained", json: bool = False) -> None:
    """With `json`, the account goes to standard error."""
    from roughcast.report import account

    tell, dataset = note if json else say, trained.dataset
    lines = [
        *account.reading_of(dataset),
        *account.validation_of(dataset),
        ("To change", account.HOW_TO_CHANGE),
    ]
    tell(table_options.headed(lines))
    for remark in dataset.remarks:
        note(f"Note: {remark}")
    tell("\n".join(["", account.verdict(trained.fit), *account.findings(trained.fit, dataset), ""]))
    tell(f"Wrote {trained.path} and its report, {trained.report}")
    if json:
        print_json(trained.summary())
