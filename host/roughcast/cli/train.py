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
    target: table_options.Target = None,
    inputs: table_options.Inputs = None,
    signals: Annotated[
        str | None, typer.Option(metavar="A,B", help="Columns that something other than the board measures.")
    ] = None,
    group: Annotated[
        str | None, typer.Option(metavar="COL", help="Rows that agree in this column share a fold.")
    ] = None,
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
    from roughcast.api.train import train_and_report
    from roughcast.data.recordings import Roles
    from roughcast.learn.dataset.choices import Choices
    from roughcast.learn.problem import TrainerOptions

    chain = chain_options.make_chain(cutoff, band, strokes, part_gap)
    choices = Choices(target, inputs, signals, group, Roles(normal, tangential, axial), rate, scale, chain)
    with progress("Training") as advance:
        settings = TrainerOptions(trainer, hidden, iterations, learning_rate, inertia, seed)
        trained = train_and_report(table, output, choices, settings, advance)
    print_outcome(trained, json)


def print_outcome(trained: "Trained", json: bool = False) -> None:
    """With `json`, the account goes to standard error."""
    from roughcast.report import account

    tell, dataset = note if json else say, trained.dataset
    tell(table_options.headed(account.reading_of(dataset) + account.validation_of(dataset)))
    for remark in dataset.remarks:
        note(f"Note: {remark}")
    tell("\n".join(["", account.verdict(trained.fit), *account.findings(trained.fit, dataset), ""]))
    tell(f"Wrote {trained.path} and its report, {trained.report}")
    if json:
        print_json(trained.summary())
