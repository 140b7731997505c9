"""`roughcast replay`: a recording through the core, here or on a board."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli import options
from roughcast.cli.output import note, print_json, progress, say
from roughcast_codegen.errors import InputError

if TYPE_CHECKING:
    from roughcast.core.reading import Reading
    from roughcast.data.recordings import Recording, Span
    from roughcast_codegen.model import Model


def command(
    model_file: options.ModelFile,
    path: Annotated[Path, typer.Argument(metavar="RECORDING", help="A force recording.")],
    normal: options.Normal = None,
    tangential: options.Tangential = None,
    axial: options.Axial = None,
    rate: options.Rate = None,
    scale: options.Scale = None,
    span: options.Span = None,
    settings: options.SetOption = None,
    port: Annotated[str | None, typer.Option("--port", metavar="PORT", help="Play it on this board.")] = None,
    timeout: options.Timeout = options.TIMEOUT_S,
    json: options.Json = False,
) -> None:
    """Run a recording through the core, and print the readings that a board would give."""
    from roughcast.data.job_values import job_of, with_recorded
    from roughcast.data.passes import parse_span
    from roughcast.data.recordings import Roles, open_recording
    from roughcast_codegen.image import check_deployable
    from roughcast_codegen.model_file import load_model

    model, given = load_model(model_file), options.parse_set_options(settings)
    check_deployable(model)
    job_of(model, given)  # refuse a bad setting before a long read
    stretch = None if span is None else parse_span(span)
    with progress(f"Reading {path.name}") as advance:
        recording = open_recording(path, Roles(normal, tangential, axial), rate, scale, advance)
    recording.check_rate(model.chain, model.features)
    given = with_recorded(model, given, recording.parameters)

    if port is None:
        readings = _here(model, recording, stretch, given)
    else:
        readings = _on_board(port, timeout, model, recording, stretch, given)
    if not readings:
        note(f"{path}: no pass found; if it is all cut, give --span 0:{recording.seconds:g}")
    offset = recording.stretch(stretch).start / recording.rate
    for reading in readings:
        timed = replace(
            reading, start_s=round(reading.start_s + offset, 6), end_s=round(reading.end_s + offset, 6)
        )
        if json:
            print_json(timed.to_json())
        else:
            say(f"{timed.start_s:.2f}-{timed.end_s:.2f} s  {timed}")


def _here(
    model: "Model", recording: "Recording", span: "Span | None", given: dict[str, str]
) -> list["Reading"]:
    from roughcast.core.gauge import Gauge
    from roughcast.data.job_values import job_of

    rate, calibration, blocks = recording.stream(span=span)
    gauge = Gauge(model, rate, calibration, job_of(model, given))
    readings = gauge.control("span") if span else []
    for frames in blocks:
        readings += gauge.push(frames)
    return readings + gauge.control("finish")


def _on_board(
    port: str,
    timeout: float,
    model: "Model",
    recording: "Recording",
    span: "Span | None",
    given: dict[str, str],
) -> list["Reading"]:
    from roughcast.device.client import Board
    from roughcast_codegen.model_file import model_id

    with Board(port, timeout=timeout) as board, progress("Playing") as advance:
        if board.info.model != f"{model_id(model):08x}":
            raise InputError(
                f"the board at {port} holds another model; `roughcast flash` puts this one on it"
            )
        counts = recording.counts(board.info.rate, span)
        return board.play(counts.frames, counts.calibration, given, span=span is not None, progress=advance)
