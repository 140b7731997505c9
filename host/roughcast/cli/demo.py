"""`roughcast demo`: the whole job on built-in data."""

from itertools import count
from pathlib import Path
from textwrap import indent
from typing import Annotated

import typer

from roughcast.cli.options import Json
from roughcast.cli.output import note, print_json, progress, say


def command(
    directory: Annotated[Path, typer.Argument(metavar="DIR", help="Where to leave its files.")] = Path(
        "roughcast-demo"
    ),
    process: Annotated[
        str, typer.Option(metavar="grinding|turning|milling", help="The simulated machine.")
    ] = "grinding",
    json: Json = False,
) -> None:
    """Do the whole job on a simulated machine, and train on a real milling table."""
    from roughcast.api.demo import Demo, Step

    demo = Demo(directory, process, progress)
    tell, numbers = note if json else say, count(1)
    for item in demo.run():
        if isinstance(item, Step):
            tell("\n".join([f"\n{next(numbers)}. {item.title}", *(f"   $ {line}" for line in item.commands)]))
        else:
            tell(indent(item.text, "   "))
            if json and item.record:
                print_json(item.record)
    tell(f"\nThe files are in {demo.folder}; steps.txt has the commands above, to run there.")
    tell(f"Open {demo.report} for the model's report.")
