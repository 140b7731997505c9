"""`roughcast predict`: Ra as the board would give it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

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
from roughcast.cli.output import note, print_json, print_table, progress
from roughcast.cli.table_options import Sheet, Target

if TYPE_CHECKING:
    import pandas as pd

_POOR_COVERAGE = 0.75  # of a 90 % interval, which ten rows or more seldom show by chance
_MIN_ROWS_TO_JUDGE = 10


def command(
    model_file: ModelFile,
    table: Annotated[
        Path | None, typer.Argument(metavar="TABLE", help="A table of inputs, or a log.")
    ] = None,
    settings: SetOption = None,
    target: Target = None,
    sheet: Sheet = None,
    normal: Normal = None,
    tangential: Tangential = None,
    axial: Axial = None,
    rate: Rate = None,
    scale: Scale = None,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Draw estimates against measurements: .png, .svg, .pdf or .html."),
    ] = None,
    json: Json = False,
) -> None:
    """Estimate each row of a table or a log, or --set alone; compare with any measured values."""
    from roughcast_codegen.model_file import load_model

    given = parse_set_options(settings)
    if table is None and plot is None:  # this starts in half the time without pandas
        from roughcast.learn.single_pass import judge_settings

        model = load_model(model_file)
        _print_rows([judge_settings(model, given)._asdict()], model.quantity, json)
        return

    from roughcast.api.predict import predict

    with progress("Reading") as advance:
        result = predict(
            model_file, table, settings=given, target=target, sheet=sheet, normal=normal,
            tangential=tangential, axial=axial, rate=rate, scale=scale, plot=plot, progress=advance,
        )  # fmt: skip
    _print_rows(_rows(result), result.attrs["quantity"], json)
    if "measured_um" in result:
        _note_comparison(result.attrs)
    if plot:
        note(f"Wrote the plot to {plot}")


def _rows(result: "pd.DataFrame") -> list[dict[Any, Any]]:
    """Each with its line or pass number first, and with None for a missing number."""
    frame = result.reset_index()
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def _print_rows(rows: list[dict[str, Any]], quantity: str, json: bool) -> None:
    from roughcast.core.reading import format_ra

    if json:
        for row in rows:
            print_json(row | {"quantity": quantity})
        return

    def cell(name: str, value: Any) -> object:
        return format_ra(value) if name.endswith("_um") else " ".join(value) if name == "flags" else value

    names = sorted(rows[0], key=lambda name: name in ("verdict", "flags"))
    header = [f"{quantity.lower()}_um" if name == "ra_um" else name for name in names]
    print_table(header, ([cell(name, row[name]) for name in names] for row in rows))


def _note_comparison(figures: dict[Any, Any]) -> None:
    note(
        f"Against {figures['rows']} measured {figures['quantity']}: error {100 * figures['error']:.1f} %, "
        f"bias {100 * figures['bias']:+.1f} %, "
        f"coverage {100 * figures['coverage']:.0f} % of the 90 % interval."
    )
    if figures["rows"] >= _MIN_ROWS_TO_JUDGE and figures["coverage"] < _POOR_COVERAGE:
        note("The model does not hold for these passes. `roughcast update` can correct it with them.")
