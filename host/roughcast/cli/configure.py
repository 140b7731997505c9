"""`roughcast configure`: what a board keeps over a power cut, besides its model and calibration."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli import options
from roughcast.cli.output import note, print_json, say
from roughcast_codegen.errors import InputError

if TYPE_CHECKING:
    from roughcast.device.client import Board


def command(
    port: options.Port,
    settings: Annotated[
        list[str] | None,
        typer.Option(
            "--set", metavar="NAME=VALUE", help="ra_min or ra_max (or none); with --recipe, any setting."
        ),
    ] = None,
    recipe: Annotated[
        int | None, typer.Option(metavar="N", help="Store the settings as this recipe.")
    ] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Delete that recipe.")] = False,
    aux: Annotated[
        str | None, typer.Option(metavar="modbus|dprnt", help="What the second port speaks.")
    ] = None,
    baud: Annotated[int | None, typer.Option(metavar="RATE", help="Its baud rate.")] = None,
    parity: Annotated[str | None, typer.Option(metavar="none|even|odd", help="Its parity.")] = None,
    unit: Annotated[int | None, typer.Option(metavar="N", help="Its Modbus address.")] = None,
    timeout: options.Timeout = options.TIMEOUT_S,
    json: options.Json = False,
) -> None:
    """Store recipes, limits and the second port's set-up on a board. With no options, show them."""
    from roughcast.device.client import Board
    from roughcast.device.job_arguments import LIMITS

    given = options.parse_set_options(settings)
    if recipe is None and delete:
        raise InputError("--delete needs --recipe N")
    if recipe is not None and bool(given) == delete:
        raise InputError(f"--recipe {recipe}: give either --set NAME=VALUE, or --delete")
    if recipe is None and (others := [name for name in given if name.lower() not in LIMITS]):
        raise InputError(f"--set {others[0]}: only limits are stored on their own; add --recipe N")
    # A CNC's 7E1 is read as 8N1, so DPRNT must not inherit the parity of Modbus.
    wanted = {
        "protocol": aux,
        "baud": baud,
        "parity": parity or {"dprnt": "none"}.get(aux or ""),
        "unit": unit,
    }
    changes: dict = {name: value for name, value in wanted.items() if value is not None}

    with Board(port, timeout) as board:
        second_port = replace(board.info.aux, **changes)
        if delete and recipe not in board.recipes():
            raise InputError(f"the board has no recipe {recipe}")
        if recipe is not None:
            board.define_recipe(recipe, given)
        elif given:
            board.set(given)
        if changes:
            board.set_aux(second_port)
        if given or delete or changes:
            board.save()
            note("Saved.")
        _show(board, json)


def _show(board: "Board", json: bool) -> None:
    job, recipes, aux = board.job(), board.recipes(), board.info.aux
    limits = {"ra_min_um": job.ra_min_um, "ra_max_um": job.ra_max_um}
    if json:
        ids = {"model": board.info.model, "calibration": board.info.calibration}
        print_json({**ids, **limits, "aux": asdict(aux), "recipes": recipes})
        return
    spelled = [
        f"{name.removesuffix('_um')} {limit:g} um" for name, limit in limits.items() if limit is not None
    ]
    address = f", unit {aux.unit}" if aux.protocol == "modbus" else ""
    say(f"Limits       {', '.join(spelled) or 'none'}")
    say(f"Second port  {aux.protocol}, {aux.baud} baud, parity {aux.parity}{address}")
    for number, recipe in recipes.items():
        say(f"Recipe {number:<6}" + "  ".join(f"{name}={value}" for name, value in recipe.items()))
    if not recipes:
        say("Recipes      none")
