from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli.options import Json
from roughcast.cli.output import note, print_json, print_table
from roughcast.cli.prompts import ask, can_ask
from roughcast_codegen.errors import InputError

if TYPE_CHECKING:
    from roughcast.experiment.design import Factor

FEW_RUNS = 20


def command(
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="The CSV file to create.")],
    factor: Annotated[
        list[str] | None,
        typer.Option("--factor", "-f", metavar="NAME=LEVELS", help="As in depth_um=50,100,150. Repeat it."),
    ] = None,
    replicates: Annotated[int, typer.Option(min=1, metavar="N", help="Runs of each combination.")] = 1,
    centre_points: Annotated[
        int,
        typer.Option("--centre-points", "--center-points", min=0, metavar="N", help="Runs at the centre."),
    ] = 3,
    traces: Annotated[int, typer.Option(min=1, max=20, metavar="N", help="Columns for measured Ra.")] = 1,
    microinches: Annotated[bool, typer.Option("--microinches", help="Ra will be typed in µin.")] = False,
    semicolons: Annotated[bool, typer.Option("--semicolons", help="Write 1,5;2 in place of 1.5,2.")] = False,
    seed: Annotated[int, typer.Option(min=0, metavar="N", help="Another seed gives another order.")] = 0,
    json: Json = False,
) -> None:
    """Write a randomised run sheet for `record`."""
    from roughcast.experiment.design import plan_runs, spell_level
    from roughcast.experiment.sheet import check_is_new, create_sheet, recording_name

    check_is_new(sheet)
    factors = [_factor(text) for text in factor] if factor else _ask_factors()
    names = [item.name for item in factors]
    runs = plan_runs(factors, replicates, centre_points, seed)
    unit = "uin" if microinches else "um"
    ra_columns = [f"Ra{trace + 1 if traces > 1 else ''}_{unit}" for trace in range(traces)]
    create_sheet(sheet, names, runs, ra_columns, ";" if semicolons else ",")

    if json:
        for run, levels in enumerate(runs, 1):
            parameters = dict(zip(names, levels, strict=True))
            print_json({"run": run, "parameters": parameters, "recording": recording_name(sheet, run)})
    else:
        print_table(["run", *names], ([run, *map(spell_level, row)] for run, row in enumerate(runs, 1)))
    note(f"Wrote {len(runs)} runs to {sheet}. Grind them in this order with `roughcast record PORT SHEET`.")
    if len(runs) < FEW_RUNS:
        note(f"Fewer than {FEW_RUNS} runs seldom make a useful model: consider more levels or --replicates.")


def _factor(text: str) -> "Factor":
    from roughcast.experiment.design import parse_factor
    from roughcast.learn.dataset.names import role_of

    factor = parse_factor(text)
    if role := role_of(factor.name):
        raise InputError(f"rename the factor {factor.name!r}: `train` would leave it out ({role.value})")
    return factor


def _ask_factors() -> list["Factor"]:
    if not can_ask():
        raise InputError("name the factors and their levels, as in --factor depth_um=50,100,150")
    note("Type each factor with its levels, as in depth_um=50,100,150. An empty line ends the list.")
    factors = [ask("Factor 1:", _factor)]
    while factor := ask(f"Factor {len(factors) + 1}:", lambda text: _factor(text) if text else None):
        factors.append(factor)
    return factors
