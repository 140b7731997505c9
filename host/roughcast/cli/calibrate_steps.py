"""What `calibrate` must know, from its options or else from the person at the machine."""

import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from roughcast.cli.output import note, print_table, say
from roughcast.cli.prompts import ask, can_ask, choose
from roughcast.data.cells import parse_number
from roughcast.device.client import SIMULATOR
from roughcast.device.messages import Info
from roughcast.experiment.calibration import Axis, Bench, Loader, LoadTest, parse_load
from roughcast.experiment.sampling import FULL_SCALE, stored_calibration
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.tables.features import AXES

DIRECTIONS = {
    "normal": "into the ground surface",
    "tangential": "along the table's travel",
    "axial": "across the table's travel",
}
METHODS = "--newtons-per-volt, --mv-per-v (with --capacity and --excitation) or --weight"

ByAxis = dict[str, list[float]]  # "" stands for every axis that is not named


@dataclass(frozen=True)
class Request:
    newtons_per_volt: ByAxis
    weights: ByAxis
    channels: dict[str, int]  # from 1, signed
    tests: ByAxis

    @classmethod
    def parse(
        cls,
        amplifier: list[str] | None,
        bridge: list[str] | None,
        capacity: list[str] | None,
        excitation: str | None,
        weights: list[str] | None,
        channels: Mapping[str, int | None],
        tests: list[str] | None,
    ) -> "Request":
        if sum(map(bool, (amplifier, bridge, weights))) > 1:
            raise InputError(f"give only one of {METHODS}")
        if not bool(bridge) == bool(capacity) == bool(excitation):
            raise InputError("a bridge needs all of --mv-per-v, --capacity and --excitation")
        scales = _by_axis(amplifier, _positive)
        outputs, capacities = _by_axis(bridge, _positive), _by_axis(capacity, parse_load)
        for axis in {*outputs, *capacities}:
            output, full = _for(axis, outputs), _for(axis, capacities)
            if output and full and excitation:
                scales[axis] = [_bridge_scale(output[-1], full[-1], _positive(excitation))]
        given = {axis: channel for axis, channel in channels.items() if channel is not None}
        request = cls(scales, _by_axis(weights, parse_load), given, _by_axis(tests, parse_load))
        if not (request.has_method or request.only_tests or can_ask()):
            raise InputError(f"give the sensor's scale with {METHODS}")
        return request

    @property
    def has_method(self) -> bool:
        return bool(self.newtons_per_volt or self.weights)

    @property
    def only_tests(self) -> bool:
        return bool(self.tests) and not self.has_method and not self.channels


def _bridge_scale(mv_per_v: float, capacity_n: float, excitation_v: float) -> float:
    return capacity_n / (mv_per_v / 1000 * excitation_v)


def _positive(text: str) -> float:
    number = parse_number(text.strip())
    value = number.value("." if "," not in text else None) if number and not number.unit else None
    if not value or value < 0:
        raise InputError(f"{text!r} must be a plain number above 0")
    return value


def _by_axis(texts: list[str] | None, parse: Callable[[str], float]) -> ByAxis:
    values: ByAxis = {}
    for text in texts or []:
        axis, _, value = text.rpartition("=")
        if axis and axis not in AXES:
            raise InputError(f"{text!r}: the axis must be one of {', '.join(AXES)}")
        values.setdefault(axis, []).append(parse(value))
    return values


def _for(axis: str, values: ByAxis) -> list[float]:
    return values.get(axis) or values.get("", [])


def loader_for(info: Info, wait: int | None) -> Loader:
    def load(axis: str | None, newtons: float | None) -> None:
        if axis is None:
            task = "Take the load off"
        elif newtons is None:
            task = f"Push the fixture {DIRECTIONS[axis]} ({axis}) and hold it"
        else:
            task = f"Load it with {newtons:.4g} N ({newtons / parse_load('1kg'):.4g} kg) {DIRECTIONS[axis]}"
        if info.board == SIMULATOR:
            note(f"{task}: done by the simulator.")
        elif wait is not None:
            note(f"{task}, within {wait} s.")
            time.sleep(wait)
        elif can_ask():
            ask(f"{task}, then press Enter.", str)
        else:
            raise InputError(
                "nobody can be asked for a load: give --wait, or name the channels (--normal 1 ...)"
            )

    return load


def calibrate_axes(bench: Bench, request: Request) -> dict[str, Axis]:
    info = bench.board.info
    if request.only_tests:
        stored_calibration(info)
        return {name: Axis(*axis) for name, axis in info.axes.items()}
    method = None if request.has_method else choose("Calibrate from what?", "amplifier", "bridge", "weights")
    axes: dict[str, Axis] = {}
    for name in _wanted(request, info.channels):
        if (
            method
            and not request.channels
            and name != "normal"
            and choose(f"Is {name} wired?", "yes", "no") == "no"
        ):
            continue
        scales, weights = (
            _ask(method, name)
            if method
            else (_for(name, request.newtons_per_volt), _for(name, request.weights))
        )
        if not scales and not weights:
            raise InputError(f"the {name} axis has no scale: give one as {name}=VALUE")
        axis = _measure_until_done(bench, name, request.channels.get(name), scales, weights)
        for other in (other for other in axes if axes[other].channel == axis.channel):
            raise DeviceError(
                f"the {other} and {name} loads both moved channel {axis.channel + 1}; nothing was stored"
            )
        axes[name] = axis
    return axes


def _wanted(request: Request, channels: int) -> list[str]:
    """The axes with a channel; or else with a scale; or else as many as the board has channels."""
    numbers = [abs(channel) for channel in request.channels.values()]
    if len(set(numbers)) < len(numbers) or not all(1 <= number <= channels for number in numbers):
        raise InputError(f"each axis needs a channel of its own, from 1 to {channels}")
    scaled = {*request.newtons_per_volt, *request.weights}
    if "" in scaled or not scaled:
        scaled = {*scaled, *AXES[:channels]}
    wanted = [axis for axis in AXES if axis in (request.channels or scaled)]
    if "normal" not in wanted:
        raise InputError("every calibration needs the normal axis: passes are found from it")
    for axis in {*request.tests, *request.newtons_per_volt, *request.weights} - {"", *wanted}:
        raise InputError(f"a value is given for {axis}, which has no channel or no scale")
    return wanted


def _ask(method: str, axis: str) -> tuple[list[float], list[float]]:
    """Newtons per volt, or weights."""
    if method == "amplifier":
        return [ask(f"The amplifier's scale for {axis}, in N/V:", _positive)], []
    if method == "bridge":
        output = ask(f"The {axis} bridge's output at capacity, in mV/V:", _positive)
        capacity = ask("Its capacity, as in 500N or 50kg:", parse_load)
        return [_bridge_scale(output, capacity, ask("Its excitation, in volts:", _positive))], []
    weights = [ask(f"A weight for {axis}, as in 2kg:", parse_load)]
    while weight := ask("Another, or Enter for no more:", _optional_load):
        weights.append(weight)
    return [], weights


def _optional_load(text: str) -> float | None:
    return parse_load(text) if text else None


def _measure_until_done(
    bench: Bench, name: str, given: int | None, scales: list[float], weights: list[float]
) -> Axis:
    """A push that was too weak should not cost the axes that are done."""
    while True:
        try:
            return _measure(bench, name, given, scales, weights)
        except DeviceError as error:
            if not can_ask() or choose(f"{error}\nTake any load off. Try again?", "yes", "no") == "no":
                raise


def _measure(bench: Bench, name: str, given: int | None, scales: list[float], weights: list[float]) -> Axis:
    if weights:
        axis = bench.weigh(name, weights)
        if given and abs(given) != axis.channel + 1:
            raise DeviceError(
                f"the {name} weights moved channel {axis.channel + 1}, not channel {abs(given)}"
            )
        return axis
    channel, sign = (abs(given) - 1, given // abs(given)) if given else bench.identify(name)
    return Axis(channel, sign * scales[-1] * bench.board.info.volts_per_count)


def loads_to_test(request: Request, axes: Mapping[str, Axis]) -> list[tuple[str, float]]:
    """A load that names no axis is a weight on the table, so normal."""
    loads = [(axis or "normal", load) for axis, listed in request.tests.items() for load in listed]
    if not loads and not request.has_method:
        load = ask(
            "A known load to test the normal axis with, as in 2kg (Enter for no test):", _optional_load
        )
        loads = [("normal", load)] if load else []
    for axis in {axis for axis, _ in loads} - {*axes}:
        raise InputError(f"the {axis} axis is not calibrated, so it cannot be tested")
    return loads


def print_results(axes: Mapping[str, Axis], tests: list[LoadTest]) -> None:
    rows = []
    for name, axis in axes.items():
        scale, residuals = axis.newtons_per_count, " ".join(f"{miss:+z.3f}" for miss in axis.residuals_n)
        rows.append(
            (name, axis.channel + 1, f"{scale:+.5g}", f"{abs(scale) * FULL_SCALE:.0f} N", residuals or "-")
        )
    print_table(("Axis", "Channel", "N per count", "Range", "Residuals (N)"), rows)
    for test in tests:
        say(f"Test: {test.load_n:.4g} N {test.axis} read as {test.measured_n:.4g} N ({test.error:+z.1%})")
