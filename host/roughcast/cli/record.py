from pathlib import Path
from typing import Annotated

import typer

from roughcast.cli.chain_options import PartGap, Strokes, make_chain
from roughcast.cli.options import TIMEOUT_S, Json, Port, Timeout


def command(
    port: Port,
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="A run sheet from `plan`.")],
    count: Annotated[int | None, typer.Option(min=1, metavar="N", help="Stop after this many runs.")] = None,
    run: Annotated[
        list[int] | None,
        typer.Option(metavar="N", help="Record only this run, even again: its earlier recording is kept."),
    ] = None,
    since_dressing: Annotated[
        int | None,
        typer.Option(min=0, metavar="N", help="Passes on the wheel so far; 0 for just dressed or changed."),
    ] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Ask nothing: take the passes as they come.")
    ] = False,
    strokes: Strokes = None,
    part_gap: PartGap = None,
    timeout: Timeout = TIMEOUT_S,
    json: Json = False,
) -> None:
    """Record the passes of a run sheet. Run it again to go on where it stopped."""
    from roughcast.cli.prompts import can_ask
    from roughcast.cli.record_session import Session
    from roughcast.device.client import Board
    from roughcast.experiment.run_sheet import RunSheet

    chain = make_chain(strokes=strokes, part_gap=part_gap)
    session = Session(
        RunSheet(sheet), chain, run or [], since_dressing, asking=can_ask() and not yes, json=json
    )
    try:
        if session.next_run():
            with Board(port, timeout) as board:
                session.record(board, count)
    except KeyboardInterrupt:
        session.sum_up()
        raise
    session.sum_up()
