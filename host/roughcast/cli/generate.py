"""`roughcast generate`: files for a board."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from roughcast.cli.options import Json, ModelFile
from roughcast.cli.output import print_json, say


def command(
    model_file: ModelFile,
    target: Annotated[
        Literal["c", "arduino", "micropython", "pico"],
        typer.Option(help="C for your own firmware, an Arduino library, MicroPython, or a Pico's UF2."),
    ],
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    rate: Annotated[int | None, typer.Option(metavar="HZ", help="The board's sample rate.")] = None,
    frontend: Annotated[str | None, typer.Option(metavar="NAME", help="The Pico's converter.")] = None,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="The model's name in C, so that several share a core."),
    ] = None,
    json: Json = False,
) -> None:
    """Write a model's fixed-point weights and the core as files for a board."""
    from roughcast.api.generate import generate

    made = generate(model_file, target, output, rate=rate, frontend=frontend, name=name)
    if json:
        print_json({"model": made.model, "target": target, "files": [str(path) for path in made.files]})
    else:
        entries = dict.fromkeys(path.relative_to(output).parts[0] for path in made.files)
        say(f"Wrote model {made.model} to {output}: {', '.join(entries)}")
