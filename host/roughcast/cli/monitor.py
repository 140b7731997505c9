"""`roughcast monitor`: live readings."""

import signal
import sys
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Annotated

import typer

from roughcast.cli.options import TIMEOUT_S, Json, Port, SetOption, Timeout, parse_set_options
from roughcast.cli.output import note, print_json, say
from roughcast_codegen.errors import InputError

LOOPBACK = "127.0.0.1:8080"


def command(
    port: Port,
    settings: SetOption = None,
    count: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Stop after N finished passes.")
    ] = None,
    dressed: Annotated[
        bool, typer.Option("--dressed", help="The wheel was just dressed, or the tool changed.")
    ] = False,
    log: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Append to a .csv, or to JSON lines.")
    ] = None,
    web: Annotated[bool, typer.Option("--web", help=f"Serve the operator's page on {LOOPBACK}.")] = False,
    web_listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Serve it here instead.")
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
    """Show a board's readings as they come, and pass them on."""
    from roughcast.production.state import Entry, Outlet
    from roughcast.production.watcher import Watcher

    job = parse_set_options(settings)
    if mqtt_ca and not mqtt:
        raise InputError("--mqtt-ca needs --mqtt")
    live = sys.stdout.isatty() and not json
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        outlets: list[Outlet] = []

        def add(outlet: Outlet) -> None:
            outlets.append(stack.enter_context(closing(outlet)))

        resume = None
        if log:
            from roughcast.production.log import Log

            add(logger := Log(log))
            resume = logger.resume
        if web or web_listen:
            from roughcast.production.web import OperatorPage

            add(page := OperatorPage(web_listen or LOOPBACK))
            note(f"The operator's page is at {page.url}")
        if mqtt:
            from roughcast.production.mqtt import Publisher

            add(publisher := Publisher(mqtt, mqtt_ca, port, note))
            note(f"Publishing to {publisher.topic}/reading and {publisher.topic}/status")
        if live:
            from roughcast.cli.live_view import LiveView

            add(LiveView())

        finished = 0
        watcher = Watcher(port, job, dressed, resume, timeout, note)
        for event in stack.enter_context(closing(watcher.events())):
            if not isinstance(event, Entry):
                for outlet in outlets:
                    outlet.show(event)
                continue
            for outlet in outlets:
                outlet.publish(event)
            if json:
                print_json(event.to_json())
            elif event.reading.final or not live:
                say(f"{event.time[11:19]}  {event.reading}{'  (fetched late)' if event.late else ''}")
            finished += event.reading.final
            if finished == count:
                return
