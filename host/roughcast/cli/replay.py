"""`roughcast replay`."""

from pathlib import Path
from typing import Annotated

import typer

from roughcast.cli import options
from roughcast.cli.output import print_json, progress, say
from roughcast.cli.table_options import Sheet


def command(
    model_file: options.ModelFile,
    path: Annotated[Path, typer.Argument(metavar="RECORDING", help="A force recording.")],
    normal: options.Normal = None,
    tangential: options.Tangential = None,
    axial: options.Axial = None,
    rate: options.Rate = None,
    scale: options.Scale = None,
    sheet: Sheet = None,
    span: options.Span = None,
    settings: options.SetOption = None,
    port: Annotated[str | None, typer.Option("--port", metavar="PORT", help="Play it on this board.")] = None,
    timeout: options.Timeout = options.TIMEOUT_S,
    json: options.Json = False,
) -> None:
    """Run a recording through the core, and print the readings that a board would give."""
    from roughcast.api.replay import replay

    with progress(f"Playing {path.name}") as advance:
        readings = replay(
            model_file,
            path,
            settings=options.parse_set_options(settings),
            normal=normal,
            tangential=tangential,
            axial=axial,
            rate=rate,
            scale=scale,
            sheet=sheet,
            span=span,
            port=port,
            timeout=timeout,
            progress=advance,
        )
    for reading in readings:
        if json:
            print_json(reading.to_json())
        else:
            say(f"{reading.start_s:.2f}-{reading.end_s:.2f} s  {reading}")
