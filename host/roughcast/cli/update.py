"""`roughcast update`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli.options import (
    Axial,
    Json,
    ModelFile,
    Normal,
    Rate,
    Scale,
    SetOption,
    Tangential,
    parse_set_options,
)
from roughcast.cli.output import note, print_json, print_table, progress, say
from roughcast.cli.table_options import Sheet, Target

if TYPE_CHECKING:
    from roughcast.api.update import Updated

_NAMED_OUTLIERS = 10


def command(
    model_file: ModelFile,
    checks: Annotated[
        list[Path],
        typer.Argument(metavar="LOG_OR_TABLE...", help="The monitor's logs, or tables of measured passes."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="NEW", help="The model file to write.")],
    table: Annotated[
        Path | None, typer.Option("--table", metavar="TABLE", help="What a version 1 model was trained on.")
    ] = None,
    machine: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Use only the checks of this machine.")
    ] = None,
    lot: Annotated[
        str | None, typer.Option("--lot", metavar="LOT", help="Use only the checks of this lot.")
    ] = None,
    settings: SetOption = None,
    target: Target = None,
    sheet: Sheet = None,
    normal: Normal = None,
    tangential: Tangential = None,
    axial: Axial = None,
    rate: Rate = None,
    scale: Scale = None,
    json: Json = False,
) -> None:
    """Make a new model from an old one and profilometer checks, or keep the old if that is no better."""
    from roughcast.api.update import update

    with progress("Reading") as advance:
        result = update(
            model_file, checks, output, table=table, machine=machine, lot=lot,
            settings=parse_set_options(settings), target=target, sheet=sheet, normal=normal,
            tangential=tangential, axial=axial, rate=rate, scale=scale, progress=advance,
        )  # fmt: skip
    if json:
        print_json(result.summary())
    else:
        _print_evidence(result)
        say(f"\n{_conclusion(result)}")
    if result.change:
        note(
            f"{result.quantity} moved to a new level from {result.change} on, "
            f"so the {result.before_change} checks before that were left out."
        )
    if result.already_learnt:
        note(f"Left out {result.already_learnt} measured passes that the model had learnt from already.")
    if result.outliers:
        names = ", ".join(result.outliers[:_NAMED_OUTLIERS]) + ", ..." * (
            len(result.outliers) > _NAMED_OUTLIERS
        )
        note(f"The other checks contradict these, so they count for little; are they mistyped? {names}")


def _print_evidence(result: "Updated") -> None:
    scored = result.checks - len(result.outliers)
    side = "above" if result.bias_before > 0 else "below"
    say(
        f"On {scored} measured passes, model {result.parent} put {result.quantity} "
        f"{100 * abs(result.bias_before):.1f} % {side} what was measured.\n"
    )
    rows = {
        "old model": (result.error_before, result.coverage_before),
        "corrected, on held-out checks": (result.error_after, result.coverage_after),
    }
    print_table(
        ["", "error", "inside the 90 % interval"],
        [(name, f"{100 * error:.1f} %", f"{100 * inside:.0f} %") for name, (error, inside) in rows.items()],
    )


def _conclusion(result: "Updated") -> str:
    if not result.updated:
        return f"The correction is no better, so the old model is kept: {result.path} is a copy of it."
    if result.corrected:
        what = "has the corrected estimates"
    elif result.widened:
        what = "keeps the old estimates, which no correction bettered, in a wider interval"
    else:
        what = "keeps the old estimates, and changes only which settings count as rough"
    return (
        f"Wrote {result.path}: model {result.id}, which {what}. Give it to the board with `roughcast flash`."
    )
