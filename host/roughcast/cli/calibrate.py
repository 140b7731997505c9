"""`roughcast calibrate`"""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli.options import TIMEOUT_S, Json, Port, Timeout
from roughcast.cli.output import note, print_json, print_table, say
from roughcast.cli.prompts import ask, can_ask, choose
from roughcast_codegen.errors import DeviceError, InputError

if TYPE_CHECKING:
    from roughcast.experiment.calibration import Outcome


def _each_axis(flag: str, value: str, meaning: str) -> typer.models.OptionInfo:
    return typer.Option(flag, metavar=f"[AXIS=]{value}", help=meaning)


Channel = Annotated[
    int | None, typer.Option(metavar="CHANNEL", help="This axis's channel, from 1; negative turns its sign.")
]
Values = list[str] | None


def command(
    port: Port,
    newtons_per_volt: Annotated[
        Values, _each_axis("--newtons-per-volt", "N", "An amplifier's scale.")
    ] = None,
    mv_per_v: Annotated[Values, _each_axis("--mv-per-v", "N", "A bridge's output at its capacity.")] = None,
    capacity: Annotated[Values, _each_axis("--capacity", "LOAD", "The bridge's, as in 500N or 50kg.")] = None,
    excitation: Annotated[str | None, typer.Option(metavar="VOLTS", help="Across the bridge.")] = None,
    weight: Annotated[Values, _each_axis("--weight", "LOAD", "A known weight, as in 2kg. Repeat it.")] = None,
    normal: Channel = None,
    tangential: Channel = None,
    axial: Channel = None,
    test: Annotated[Values, _each_axis("--test", "LOAD", "Test with this load before storing.")] = None,
    wait: Annotated[
        int | None,
        typer.Option(min=0, max=3600, metavar="SECONDS", help="Wait so long for a load; do not ask."),
    ] = None,
    timeout: Timeout = TIMEOUT_S,
    json: Json = False,
) -> None:
    """Store on the board each axis's channel, sign and scale. With no options, it asks.

    Name no channels, and it finds them by asking for a push along each axis. --test alone tests the stored
    calibration.
    """
    from roughcast.cli.calibrate_request import ask_for_the_rest, from_options
    from roughcast.device.client import Board
    from roughcast.experiment.calibration import calibrate
    from roughcast.experiment.operator import take_over

    channels = {"normal": normal, "tangential": tangential, "axial": axial}
    request = from_options(newtons_per_volt, mv_per_v, capacity, excitation, weight, channels, test)
    with Board(port, timeout) as board:
        operator = take_over(board, note, lambda task: _await_task(task, wait))
        outcome = calibrate(board, operator, ask_for_the_rest(request, board.info.channels), _try_again)

    if json:
        print_json(outcome.to_json())
    else:
        _print_outcome(outcome)
    if outcome.failure:
        raise DeviceError(outcome.failure)
    if not outcome.tests:
        note("It is untested. With a known weight, run `roughcast calibrate PORT --test 2kg`.")


def _await_task(task: str, wait_s: int | None) -> None:
    if wait_s is not None:
        note(f"{task}, within {wait_s} s.")
        time.sleep(wait_s)
    elif can_ask():
        ask(f"{task}, then press Enter.", str)
    else:
        raise InputError("nobody can be asked for a load: give --wait, or name the channels (--normal 1 ...)")


def _try_again(error: DeviceError) -> bool:
    return can_ask() and choose(f"{error}\nTake any load off. Try again?", "yes", "no") == "yes"


def _print_outcome(outcome: "Outcome") -> None:
    from roughcast.experiment.sampling import FULL_SCALE

    rows = []
    for name, axis in outcome.axes.items():
        scale = axis.newtons_per_count
        residuals = " ".join(f"{residual:+z.3f}" for residual in axis.residuals_n) or "-"
        rows.append((name, axis.channel + 1, f"{scale:+.5g}", f"{abs(scale) * FULL_SCALE:.0f} N", residuals))
    print_table(("Axis", "Channel", "N per count", "Range", "Residuals (N)"), rows)
    for test in outcome.tests:
        say(f"Test: {test.load_n:.4g} N {test.axis} read as {test.measured_n:.4g} N ({test.error:+z.1%})")
    if outcome.stored:
        say(f"Stored on the board as calibration {outcome.calibration}.")
