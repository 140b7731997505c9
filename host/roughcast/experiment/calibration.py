"""A calibration from start to finish: what is known of the sensor, the loads, the tests and the storing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field

from roughcast.device.client import Board
from roughcast.experiment.bench import MAX_TEST_ERROR, Axis, Bench, LoadTest
from roughcast.experiment.operator import Operator
from roughcast.experiment.sampling import stored_calibration
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.tables.features import AXES

ANY_AXIS = ""  # as a key: every axis that is not named. A test load with no axis is normal.


def bridge_newtons_per_volt(mv_per_v: float, capacity_n: float, excitation_v: float) -> float:
    """The scale of a strain-gauge bridge that gives `mv_per_v` at its capacity."""
    return capacity_n / (mv_per_v / 1000 * excitation_v)


@dataclass(frozen=True)
class Request:
    """What is known of the sensor, each by axis. An axis's scale is given, or else found with weights."""

    newtons_per_volt: Mapping[str, float] = field(default_factory=dict)
    weights_n: Mapping[str, Sequence[float]] = field(default_factory=dict)
    channels: Mapping[str, int] = field(default_factory=dict)  # from 1; a minus turns the sign
    tests_n: Mapping[str, Sequence[float]] = field(default_factory=dict)

    @property
    def has_scales(self) -> bool:
        return bool(self.newtons_per_volt or self.weights_n)

    @property
    def only_tests(self) -> bool:
        """Whether it asks only for a test of the stored calibration."""
        return bool(self.tests_n) and not self.has_scales and not self.channels

    def axes(self, channel_count: int) -> list[str]:
        """The axes with a channel; or else with a scale; or else as many as the board has channels."""
        numbers = [abs(channel) for channel in self.channels.values()]
        if len(set(numbers)) < len(numbers) or not all(1 <= number <= channel_count for number in numbers):
            raise InputError(f"each axis needs a channel of its own, from 1 to {channel_count}")
        scaled = {*self.newtons_per_volt, *self.weights_n}
        if ANY_AXIS in scaled or not scaled:
            scaled = {*scaled, *AXES[:channel_count]}
        axes = [axis for axis in AXES if axis in (self.channels or scaled)]
        if "normal" not in axes:
            raise InputError("every calibration needs the normal axis: passes are found from it")
        if stray := {*self.tests_n, *self.newtons_per_volt, *self.weights_n} - {ANY_AXIS, *axes}:
            raise InputError(f"a value is given for {min(stray)}, which has no channel or no scale")
        return axes


@dataclass(frozen=True)
class Outcome:
    axes: dict[str, Axis]
    tests: list[LoadTest]
    stored: bool
    calibration: str | None  # the id of `axes` on the board; None if they failed, and are not there

    @property
    def failure(self) -> str | None:
        """What the first failed test says, if one failed."""
        test = next((test for test in self.tests if not test.passed), None)
        if not test:
            return None
        kept = "" if self.calibration else ", so nothing was stored"
        advice = "its sign is wrong" if test.measured_n < 0 else "check the scale, the channel and the load"
        return f"the {test.axis} test is more than {MAX_TEST_ERROR:.0%} out{kept}: {advice}"

    def to_json(self) -> dict[str, object]:
        """With channels counted from 1."""
        axes = {name: asdict(axis) | {"channel": axis.channel + 1} for name, axis in self.axes.items()}
        tests = [asdict(test) | {"error": test.error, "passed": test.passed} for test in self.tests]
        return {"calibration": self.calibration, "stored": self.stored, "axes": axes, "tests": tests}


def calibrate(
    board: Board,
    operator: Operator,
    request: Request,
    try_again: Callable[[DeviceError], bool] = lambda error: False,
) -> Outcome:
    """Measure and test each axis, and store the calibration on the board if every test passes.

    `try_again` is asked when an axis fails, so that one weak push need not cost the axes that are done.
    """
    bench = Bench(board, operator)
    if request.only_tests:
        stored_calibration(board.info)
        axes = {name: Axis(*axis) for name, axis in board.info.axes.items()}
    else:
        axes = _measure_axes(bench, request, try_again)
    loads = [(axis or "normal", load) for axis, listed in request.tests_n.items() for load in listed]
    if missing := {axis for axis, _ in loads} - {*axes}:
        raise InputError(f"the {min(missing)} axis is not calibrated, so it cannot be tested")
    tests = [bench.test(axis, axes[axis], load) for axis, load in loads]

    storing = not request.only_tests and all(test.passed for test in tests)
    if storing:
        board.calibrate({name: (axis.channel, axis.newtons_per_count) for name, axis in axes.items()})
        board.save()
    return Outcome(axes, tests, storing, board.info.calibration if storing or request.only_tests else None)


def _measure_axes(
    bench: Bench, request: Request, try_again: Callable[[DeviceError], bool]
) -> dict[str, Axis]:
    axes: dict[str, Axis] = {}
    for name in request.axes(bench.board.info.channels):
        while name not in axes:
            try:
                axes[name] = _measure_axis(bench, request, name)
            except DeviceError as error:
                if not try_again(error):
                    raise
        first = next(other for other in axes if axes[other].channel == axes[name].channel)
        if first != name:
            channel = axes[name].channel + 1
            raise DeviceError(
                f"the {first} and {name} loads both moved channel {channel}; nothing was stored"
            )
    return axes


def _measure_axis(bench: Bench, request: Request, name: str) -> Axis:
    given = request.channels.get(name)
    if weights := request.weights_n.get(name) or request.weights_n.get(ANY_AXIS):
        axis = bench.weigh(name, weights)
        if given and abs(given) != axis.channel + 1:
            raise DeviceError(
                f"the {name} weights moved channel {axis.channel + 1}, not channel {abs(given)}"
            )
        return axis
    scale = request.newtons_per_volt.get(name) or request.newtons_per_volt.get(ANY_AXIS)
    if not scale:
        raise InputError(f"the {name} axis has no scale: give one as {name}=VALUE")
    channel, sign = (abs(given) - 1, given // abs(given)) if given else bench.identify(name)
    return Axis(channel, sign * scale * bench.board.info.volts_per_count)
