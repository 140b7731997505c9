"""`roughcast report`: one page on production, from the logs of `monitor`."""

from pathlib import Path
from typing import Annotated

import typer

from roughcast.cli.options import Json
from roughcast.cli.output import print_json, print_table, say


def command(
    logs: Annotated[list[Path], typer.Argument(metavar="LOG...", help="Logs from `monitor`.")],
    output: Annotated[
        Path | None, typer.Option("--output", "-o", metavar="PAGE", help="Write the report here, as HTML.")
    ] = None,
    machine: Annotated[str | None, typer.Option(metavar="NAME", help="Only this machine.")] = None,
    recipe: Annotated[str | None, typer.Option(metavar="NAME", help="Only this recipe.")] = None,
    since: Annotated[str | None, typer.Option(metavar="DATE", help="From this date or time.")] = None,
    until: Annotated[str | None, typer.Option(metavar="DATE", help="To the end of this one.")] = None,
    period: Annotated[
        str | None, typer.Option(metavar="hour|day|week|month", help="Count the passes by this.")
    ] = None,
    unit: Annotated[str, typer.Option(metavar="um|uin", help="Micrometres or microinches.")] = "um",
    json: Json = False,
) -> None:
    """Report on production: verdicts, Cpk, checks, and the parts that await measuring."""
    from roughcast.api.production_report import production_report

    result = production_report(
        logs,
        machine=machine,
        recipe=recipe,
        since=since,
        until=until,
        period=period,
        unit=unit,
        output=output,
    )
    if json:
        print_json(result.to_json())
        return
    counted = ("passes", "ok", "measure", "high", "low", "none", "measured", "awaiting")
    print_table(
        ("machine", "recipe", *counted, "Cpk"),
        (
            (
                job["machine"],
                job["recipe"] or "-",
                *(job[name] for name in counted),
                f"{job['capability']['cpk']:.2f}" if job["capability"] else "-",
            )
            for job in result.jobs
        ),
    )
    if result.damaged_lines:
        say(f"{result.damaged_lines} damaged line(s) were left out.")
    if output:
        say(f"The report is in {output}")
