"""`roughcast monitor`: live readings."""

import os
import signal
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli.options import TIMEOUT_S, Json, SetOption, Timeout, parse_set_options
from roughcast.cli.output import note, print_json, say
from roughcast_codegen.errors import InputError

if TYPE_CHECKING:
    from roughcast.production.state import PassEntry

LOOPBACK = "127.0.0.1:8080"


def _line(entry: "PassEntry", unit: str, named: bool) -> str:
    words = [(entry.cut_time or entry.time)[11:19], *[entry.machine] * named, entry.reading.describe(unit)]
    return "  ".join(words + ["(fetched late)"] * entry.late)


def command(
    ports: Annotated[
        list[str],
        typer.Argument(metavar="PORT...", help="A device name or any pyserial URL, for each board."),
    ],
    machine: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="The machine's name; once for each port.")
    ] = None,
    settings: SetOption = None,
    count: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after N finished passes.")
    ] = None,
    dressed: Annotated[
        bool, typer.Option("--dressed", help="The wheel was just dressed, or the tool changed.")
    ] = False,
    unit: Annotated[
        str | None, typer.Option(metavar="um|uin", help="The screens' unit; by default, that of the limit.")
    ] = None,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append to a .csv, or to JSON lines.")
    ] = None,
    web: Annotated[bool, typer.Option("--web", help=f"Serve the operator's page on {LOOPBACK}.")] = False,
    web_listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Serve it here instead.")
    ] = None,
    web_name: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Another DNS name that the page is opened by.")
    ] = None,
    mqtt: Annotated[
        str | None, typer.Option(metavar="URL", help="Publish to mqtt[s]://[USER@]HOST[:PORT][/TOPIC].")
    ] = None,
    mqtt_ca: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The broker's certificate authority.")
    ] = None,
    timeout: Timeout = TIMEOUT_S,
    json: Json = False,
) -> None:
    """Show the readings of one or more boards as they come, and pass them on."""
    from roughcast.production.display import describe_check, shown_unit
    from roughcast.production.monitor import Monitor
    from roughcast.production.state import CheckEntry
    from roughcast.production.units import unit_named

    job, chosen_unit = parse_set_options(settings), unit_named(unit) if unit else None
    if mqtt_ca and not mqtt:
        raise InputError("--mqtt-ca needs --mqtt")
    live = sys.stdout.isatty() and not json
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        monitor = stack.enter_context(
            Monitor(ports, note, names=machine or (), settings=job, dressed=dressed, log=log, timeout=timeout)
        )
        if web or web_listen or web_name:
            from roughcast.production.web import OperatorPage
            from roughcast.production.web_access import SECRET_VARIABLE

            secret = os.environ.get(SECRET_VARIABLE)
            page = OperatorPage(web_listen or LOOPBACK, monitor.machines, chosen_unit, web_name or (), secret)
            stack.callback(page.close)
            note(f"The operator's page is at {page.url}")
            if page.access.read_only:
                note(f"It only shows. To work it from beyond this computer, set {SECRET_VARIABLE}.")
        if mqtt:
            from roughcast.production.mqtt import publish_to_broker

            publish_to_broker(monitor, mqtt, mqtt_ca)
        if live:
            from roughcast.cli.live_view import live_view

            stack.enter_context(live_view(monitor.machines, chosen_unit))

        finished = 0
        for source, entry in stack.enter_context(closing(monitor.entries())):
            entry_unit = shown_unit(source.screen.view, chosen_unit)
            if isinstance(entry, CheckEntry):
                source.note(describe_check(entry, entry_unit))
                continue
            if json:
                print_json(entry.to_json())
            elif entry.reading.final or not live:
                say(_line(entry, entry_unit.name, named=len(ports) > 1))
            finished += entry.reading.final
            if finished == count:
                return
