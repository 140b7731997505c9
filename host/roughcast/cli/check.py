"""`roughcast check`"""

import textwrap
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli.options import TIMEOUT_S, Json, Port, Timeout
from roughcast.cli.output import note, print_json, print_table, say
from roughcast_codegen.errors import DeviceError

if TYPE_CHECKING:
    from roughcast.experiment.health import Channel, Health


def command(
    port: Port,
    seconds: Annotated[int, typer.Option(min=2, max=60, metavar="N", help="How long to listen.")] = 3,
    timeout: Timeout = TIMEOUT_S,
    json: Json = False,
) -> None:
    """Test the sensor, its wiring and the sample rate. Keep the tool clear of the part."""
    from roughcast.device.client import Board
    from roughcast.experiment.health import check_health

    with Board(port, timeout) as board:
        note(f"Listening for {seconds} s. Keep the tool clear of the part.")
        health = check_health(board, seconds)
    if json:
        print_json(health.to_json())
    else:
        _print_health(health)
    if health.faults:
        raise DeviceError(f"the check failed: {', '.join(health.faults)}")


def _print_health(health: "Health") -> None:
    info, sample = health.info, health.sample
    say(f"Board        {info.board}, front end {info.frontend}")
    say(f"Model        {info.model or 'none'}\nCalibration  {info.calibration or 'none'}")
    say(f"Sample rate  {sample.rate or 0:.0f} Hz measured, {info.rate} Hz set")
    say(f"Lost frames  {sample.lost}\n")
    header = ("Channel", "Axis", "Range", "Offset", "Drift a minute", "Noise", "Mains hum")
    print_table(header, (_row(channel, info.volts_per_count) for channel in health.channels))
    for problem in health.problems:
        title = "FAULT  " if problem.fatal else "Note   "
        say("\n" + textwrap.fill(problem.advice, 80, initial_indent=title, subsequent_indent=" " * 7))
    if not health.problems:
        say("\nAll is well.")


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
