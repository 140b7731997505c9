"""`roughcast predict`: Ra as the board would give it."""

from pathlib import Path
from typing import Annotated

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
from roughcast.cli.output import print_json, print_table, progress


def command(
    model_file: ModelFile,
    table: Annotated[Path | None, typer.Argument(metavar="TABLE", help="Inputs, a row for each Ra.")] = None,
    settings: SetOption = None,
    normal: Normal = None,
    tangential: Tangential = None,
    axial: Axial = None,
    rate: Rate = None,
    scale: Scale = None,
    json: Json = False,
) -> None:
    """Give Ra for each row of a table, or for --set alone, exactly as a board would."""
    from roughcast.core.network import IntegerNetwork
    from roughcast.core.reading import format_ra
    from roughcast.data.channels import Roles
    from roughcast.data.job_values import limits_of
    from roughcast.learn.dataset.queries import values_for
    from roughcast_codegen.model_file import load_model

    model, given = load_model(model_file), parse_set_options(settings)
    job = limits_of(model, given)
    with progress("Reading") as advance:
        queries = values_for(model, table, given, Roles(normal, tangential, axial), rate, scale, advance)
    results = IntegerNetwork(model).judge(queries.values, queries.flags, job)
    lines = [{"line": int(line)} for line in queries.lines] or [{}]
    if json:
        for line, result in zip(lines, results, strict=True):
            print_json(line | result._asdict())
        return
    print_table(
        [*lines[0], "ra_um", "low_um", "high_um", "verdict", "flags"],
        (
            [*line.values(), *map(format_ra, result[:3]), result.verdict, " ".join(result.flags)]
            for line, result in zip(lines, results, strict=True)
        ),
    )
