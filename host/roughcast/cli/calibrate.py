from dataclasses import asdict
from typing import Annotated

import typer

from roughcast.cli.options import TIMEOUT_S, Json, Port, Timeout
from roughcast.cli.output import note, print_json, say
from roughcast_codegen.errors import DeviceError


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
    from roughcast.cli.calibrate_steps import (
        Request,
        calibrate_axes,
        loader_for,
        loads_to_test,
        print_results,
    )
    from roughcast.device.client import Board
    from roughcast.experiment.calibration import MAX_TEST_ERROR, Bench

    channels = {"normal": normal, "tangential": tangential, "axial": axial}
    request = Request.parse(newtons_per_volt, mv_per_v, capacity, excitation, weight, channels, test)
    with Board(port, timeout) as board:
        board.operate("hold")
        bench = Bench(board, loader_for(board.info, wait))
        axes = calibrate_axes(bench, request)
        tests = [bench.test(axis, axes[axis], load) for axis, load in loads_to_test(request, axes)]
        failed = [result for result in tests if not result.passed]
        storing = not failed and not request.only_tests
        if storing:
            board.calibrate({name: (axis.channel, axis.newtons_per_count) for name, axis in axes.items()})
            board.save()
        identity = board.info.calibration if storing or request.only_tests else None

    if json:
        found = {name: asdict(axis) | {"channel": axis.channel + 1} for name, axis in axes.items()}
        results = [asdict(result) | {"error": result.error, "passed": result.passed} for result in tests]
        print_json({"calibration": identity, "stored": storing, "axes": found, "tests": results})
    else:
        print_results(axes, tests)
        if storing:
            say(f"Stored on the board as calibration {identity}.")
    if failed:
        advice = (
            "its sign is wrong" if failed[0].measured_n < 0 else "check the scale, the channel and the load"
        )
        kept = "" if request.only_tests else ", so nothing was stored"
        raise DeviceError(f"the {failed[0].axis} test is more than {MAX_TEST_ERROR:.0%} out{kept}: {advice}")
    if not tests:
        note("It is untested. With a known weight, run `roughcast calibrate PORT --test 2kg`.")
