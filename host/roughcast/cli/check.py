import textwrap
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli.options import TIMEOUT_S, Json, Port, Timeout
from roughcast.cli.output import note, print_json, print_table, say
from roughcast_codegen.errors import DeviceError

if TYPE_CHECKING:
    from roughcast.experiment.health import Channel


def command(
    port: Port,
    seconds: Annotated[int, typer.Option(min=2, max=60, metavar="N", help="How long to listen.")] = 3,
    timeout: Timeout = TIMEOUT_S,
    json: Json = False,
) -> None:
    """Test the sensor, its wiring and the sample rate. Keep the tool clear of the part."""
    from roughcast.device.client import Board
    from roughcast.experiment.health import describe_channels, find_problems
    from roughcast.experiment.sampling import take_sample

    with Board(port, timeout) as board:
        board.operate("hold")
        note(f"Listening for {seconds} s. Keep the tool clear of the part.")
        sample = take_sample(board, seconds)
        info = board.info
    channels = describe_channels(sample, info)
    problems = find_problems(sample, channels, info)
    faults = list(dict.fromkeys(problem.name for problem in problems if problem.fatal))

    if json:
        about = {key: getattr(info, key) for key in ("board", "frontend", "model", "calibration", "rate")}
        measured = {"measured_rate": sample.rate and round(sample.rate, 1), "lost_frames": sample.lost}
        findings = {"channels": list(map(asdict, channels)), "problems": list(map(asdict, problems))}
        print_json({"ok": not faults, **about, **measured, **findings})
    else:
        say(f"Board        {info.board}, front end {info.frontend}")
        say(f"Model        {info.model or 'none'}\nCalibration  {info.calibration or 'none'}")
        say(f"Sample rate  {sample.rate or 0:.0f} Hz measured, {info.rate} Hz set")
        say(f"Lost frames  {sample.lost}\n")
        header = ("Channel", "Axis", "Range", "Offset", "Drift a minute", "Noise", "Mains hum")
        print_table(header, (_row(channel, info.volts_per_count) for channel in channels))
        for problem in problems:
            title = "FAULT  " if problem.fatal else "Note   "
            say("\n" + textwrap.fill(problem.advice, 80, initial_indent=title, subsequent_indent=" " * 7))
        if not problems:
            say("\nAll is well.")
    if faults:
        raise DeviceError(f"the check failed: {', '.join(faults)}")


def _row(channel: "Channel", volts_per_count: float) -> list[object]:
    """In newtons once the channel is calibrated."""
    from roughcast.experiment.sampling import FULL_SCALE

    scale, unit = (
        (abs(channel.newtons_per_count), "N") if channel.newtons_per_count else (1e3 * volts_per_count, "mV")
    )

    def spell(counts: float) -> str:
        return f"{float(f'{counts * scale:.3g}'):g} {unit}"

    state = "clipped" if channel.clipped else "dead" if channel.dead else spell(channel.noise)
    hum = f"{spell(channel.hum)} at {channel.mains_hz} Hz" if channel.mains_hz else "none"
    levels = map(spell, (FULL_SCALE, channel.offset, channel.drift_per_minute))
    return [channel.channel, channel.axis or "-", *levels, state, hum]
