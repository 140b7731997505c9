"""`roughcast simulate`"""

import shlex
import signal
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from roughcast.cli import options
from roughcast.cli.output import note, print_json, say
from roughcast_codegen.errors import InputError


def command(
    model_file: Annotated[
        Path | None,
        typer.Argument(
            metavar="MODEL", help="A model file. With none, or -, the board is new and uncalibrated."
        ),
    ] = None,
    recordings: Annotated[
        list[Path] | None, typer.Argument(metavar="RECORDING", help="Repeat these in place of grinding.")
    ] = None,
    normal: options.Normal = None,
    tangential: options.Tangential = None,
    axial: options.Axial = None,
    rate: options.Rate = None,
    scale: options.Scale = None,
    settings: options.SetOption = None,
    listen: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Use a socket, not a pty. Port 0 is any free one.")
    ] = None,
    modbus: Annotated[bool, typer.Option("--modbus", help="Serve Modbus RTU on a second port.")] = False,
    speed: Annotated[float, typer.Option(metavar="TIMES", help="Times real time; inf is flat out.")] = 1.0,
    board_rate: Annotated[
        int | None,
        typer.Option(metavar="HZ", help="The board's sample rate. [default: 10000, or the recording's]"),
    ] = None,
    reciprocate: Annotated[
        bool, typer.Option("--reciprocate", help="Grind each part in strokes, with spark-out.")
    ] = False,
    coolant: Annotated[bool, typer.Option("--coolant", help="Coolant comes on before each part.")] = False,
    dress_on_table: Annotated[
        bool, typer.Option("--dress-on-table", help="The sensor feels the dresser, too.")
    ] = False,
    faults: Annotated[
        list[str] | None,
        typer.Option("--fault", metavar="NAME", help="hum, noise, dead, offset or clipping."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Fixes the simulated parts.")] = 0,
    as_json: options.Json = False,
) -> None:
    """Run a simulated board until stopped. The first line of output is its PORT."""
    from roughcast.data.recordings import Roles, open_recording
    from roughcast.device.simulator import SimulatedBoard, usual_cycle
    from roughcast.processes.sensor import FAULTS
    from roughcast_codegen.image import check_rate
    from roughcast_codegen.model_file import load_model

    if recordings and (reciprocate or coolant or dress_on_table or faults):
        raise InputError("--reciprocate, --coolant, --dress-on-table and --fault do not apply to recordings")
    if unknown := set(faults or ()) - set(FAULTS):
        raise InputError(f"--fault {unknown.pop()}: choose from {', '.join(FAULTS)}")
    if board_rate is not None:
        check_rate(board_rate)
    model = None if model_file is None or str(model_file) == "-" else load_model(model_file)
    counts = []
    for path in recordings or ():
        recording = open_recording(path, Roles(normal, tangential, axial), rate, scale)
        if model:
            recording.check_rate(model.chain, model.features)
        counts.append(recording.counts(board_rate))
        board_rate = counts[0].rate
    board = SimulatedBoard(
        model,
        counts,
        settings=options.parse_set_options(settings),
        speed=speed,
        listen=listen,
        modbus=modbus,
        seed=seed,
        rate=board_rate,
        calibrated=bool(model or recordings),
        cycle=replace(usual_cycle(model, reciprocate), coolant=coolant),
        dress_on_table=dress_on_table,
    )
    if faults:
        board.grinder.sensor.faults = set(faults)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(KeyboardInterrupt), board:
        if as_json:
            print_json({"port": board.port, "modbus_port": board.modbus_port})
        else:
            say(f"{board.port}\n{board.modbus_port}" if modbus else board.port)
        unset = [item for item in model.inputs if item.settable] if model and not settings else []
        examples = (f"{item.name}={(item.levels or item.trained)[0]}" for item in unset)
        hint = ["monitor" if model else "check", board.port, *(f"--set={example}" for example in examples)]
        note(f"A simulated board is running. Try: roughcast {shlex.join(hint)}")
        board.join()
