"""Static loads on the sensor, which show each axis's channel, sign and newtons per count."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from roughcast.device.client import Board
from roughcast.experiment.operator import Operator
from roughcast.experiment.sampling import Sample, take_sample
from roughcast_codegen.errors import DeviceError

SAMPLE_S = 0.5  # for each load; whole periods of 50 Hz and of 60 Hz hum
MIN_COUNTS = 50  # of a load that can be told from drift
MAX_RESIDUAL = 0.02  # of the greatest weight; a sound sensor is more linear than this
MAX_TEST_ERROR = 0.03  # of the test load
MAX_CROSSTALK = 0.5  # of the loaded channel; beyond it, the load was not along one axis


@dataclass(frozen=True)
class Axis:
    channel: int  # from 0
    newtons_per_count: float  # signed
    residuals_n: tuple[float, ...] = ()  # at no load, then at each weight


@dataclass(frozen=True)
class LoadTest:
    axis: str
    load_n: float
    measured_n: float

    @property
    def error(self) -> float:
        return self.measured_n / self.load_n - 1

    @property
    def passed(self) -> bool:
        return abs(self.error) <= MAX_TEST_ERROR


class Bench:
    """A board whose sensor is loaded by `operator`."""

    def __init__(self, board: Board, operator: Operator) -> None:
        self.board, self.operator = board, operator

    def identify(self, axis: str) -> tuple[int, int]:
        """The channel that a push along `axis` moves, and 1 or -1 for the way that it moves."""
        [moved] = self._load(axis, [None])
        channel = _moved_channel(axis, moved)
        return channel, int(np.sign(moved[channel]))

    def weigh(self, axis: str, weights_n: Sequence[float]) -> Axis:
        """A straight line through no load and each weight."""
        weights_n = sorted(weights_n)
        moved = self._load(axis, weights_n)
        channel = _moved_channel(axis, moved[-1])
        counts, loads = np.append(0, moved[:, channel]), np.append(0, weights_n)
        scale, intercept = np.polyfit(counts, loads, 1)
        residuals = scale * counts + intercept - loads
        if np.abs(residuals).max() > MAX_RESIDUAL * loads[-1]:
            listed = ", ".join(
                f"{residual:+.3g} N at {load:.4g} N" for residual, load in zip(residuals, loads, strict=True)
            )
            raise DeviceError(
                f"the {axis} weights do not lie on a line ({listed}), so nothing was stored: "
                "check their values, and that nothing else touches the fixture"
            )
        return Axis(channel, float(scale), tuple(residuals.tolist()))

    def test(self, axis: str, calibrated: Axis, load_n: float) -> LoadTest:
        """What a calibrated axis reads for a known load."""
        [moved] = self._load(axis, [load_n])
        return LoadTest(axis, load_n, float(moved[calibrated.channel] * calibrated.newtons_per_count))

    def _load(self, axis: str, loads_n: Sequence[float | None]) -> np.ndarray:
        """The counts that each load adds. A zero before and one after take out a charge amplifier's drift."""
        before = self._sample()
        loaded = []
        for load in loads_n:
            self.operator.load(axis, load)
            loaded.append(self._sample())
        self.operator.unload()
        if any((one.clipped & ~before.clipped).any() for one in loaded):
            raise DeviceError(f"the {axis} load clips the converter: use a lighter one, or a wider range")
        after = self._sample()
        first, last = before.frames.mean(axis=0), after.frames.mean(axis=0)
        drift = (last - first) / (after.board_s - before.board_s)
        moved = np.array(
            [one.frames.mean(axis=0) - first - drift * (one.board_s - before.board_s) for one in loaded]
        )
        channel = np.abs(moved[-1]).argmax()
        if abs(last - first)[channel] > max(MIN_COUNTS, abs(moved[-1, channel]) / 2):
            raise DeviceError(
                f"the zero did not come back after the {axis} load: take all of it off when asked, "
                "and set a charge amplifier to its long time constant"
            )
        return moved

    def _sample(self) -> Sample:
        sample = take_sample(self.board, SAMPLE_S)
        if sample.faults or not len(sample.frames):
            raise DeviceError("the converter's stream is broken: run `roughcast check PORT`")
        return sample


def _moved_channel(axis: str, moved: np.ndarray) -> int:
    sizes = np.abs(moved)
    strongest, *others = np.argsort(-sizes).tolist()
    if sizes[strongest] < MIN_COUNTS:
        raise DeviceError(
            f"no channel felt the {axis} load: use more force, and see that the amplifier is not in reset"
        )
    if others and sizes[others[0]] > MAX_CROSSTALK * sizes[strongest]:
        raise DeviceError(
            f"the {axis} load moved both channel {strongest + 1} and channel {others[0] + 1}: "
            "load one axis alone"
        )
    return strongest
