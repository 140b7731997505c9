"""The simulated dynamometer, charge amplifier and converter under a simulated machine."""

from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from roughcast.core.features import Calibration
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.features import AXES

FAULTS = ("hum", "noise", "dead", "offset", "clipping")

NEWTONS_PER_VOLT = 20.0  # the amplifier's usual range
VOLTS_PER_COUNT = 10 / 32768  # a 16-bit converter of +-10 V
NEWTONS_PER_COUNT = NEWTONS_PER_VOLT * VOLTS_PER_COUNT
NOISE_N = 0.025  # noise and hum are electrical, so they grow with a wider range
HUM_N = 0.015
MAINS_HZ = 50.02
DRIFT_N, DRIFT_PERIOD_S = 5.0, 1800.0  # up to 1 N/min, yet bounded, so that it can run for ever
HEAT_SHARE, HEAT_LAG_S = 0.015, 10.0  # cutting warms the sensor, which moves its zero
HEAT_STEP_S = 0.05


def checked_faults(names: Iterable[str]) -> set[str]:
    """`names`, if each is one of FAULTS."""
    faults = set(names)
    if unknown := faults - set(FAULTS):
        raise InputError(f"the sensor's faults are {', '.join(FAULTS)}, not {min(unknown)!r}")
    return faults


class Sensor:
    """Turns forces into counts. Its state carries over from call to call, so the stream has no seams."""

    def __init__(self, random: np.random.Generator, rate: int, channels: int) -> None:
        self.rate = rate
        self.channels = channels
        self.newtons_per_volt = NEWTONS_PER_VOLT
        self.load_n: tuple[float, ...] = (0.0, 0.0, 0.0)  # a static load, by axis
        self.faults: set[str] = set()  # of FAULTS
        self.frames = 0  # converted so far
        self._random = random
        self._offset_n = random.normal(0, 1.0, (len(AXES), 1))[:channels]
        self._phases = random.uniform(0, 2 * np.pi, (len(AXES), 1))[:channels]
        self._heat_n = 0.0

    @property
    def calibration(self) -> Calibration:
        """The true wiring and scales."""
        scale = self.newtons_per_volt * VOLTS_PER_COUNT
        places = (0, 1 if self.channels > 1 else -1, 2 if self.channels > 2 else -1)
        normal, tangential, axial = (scale * (place >= 0) for place in places)
        return Calibration(self.channels, places, (normal, tangential, axial))

    def convert(self, forces: np.ndarray, heating_n: np.ndarray) -> np.ndarray:
        """Frames for `forces`, an (axes, n) array of newtons. `heating_n` is the force that does work."""
        count = forces.shape[1]
        time = (self.frames + np.arange(count)) / self.rate
        self.frames += count
        if not count:
            return np.empty((0, self.channels), np.int16)

        signal = forces[: self.channels] + np.reshape(self.load_n, (-1, 1))[: self.channels]
        signal += self._zero(time, heating_n)
        mains = (2 * np.pi * (MAINS_HZ * time % 1)).astype(np.float32)
        widening = self.newtons_per_volt / NEWTONS_PER_VOLT
        signal += (
            widening * HUM_N * (40 if "hum" in self.faults else 1) * (np.sin(mains) + 0.3 * np.sin(3 * mains))
        )
        noise = self._random.standard_normal((count, self.channels), np.float32).T
        signal += widening * NOISE_N * (30 if "noise" in self.faults else 1) * noise

        counts = signal / (widening * NEWTONS_PER_COUNT)
        if "offset" in self.faults:
            counts[0] += 24000
        if "clipping" in self.faults:  # the amplifier has drifted to its rail
            counts[0] += 40000
        if "dead" in self.faults:
            counts[-1] = 0
        return np.ascontiguousarray(np.clip(np.rint(counts), -32768, 32767).T, np.int16)

    def _zero(self, time: np.ndarray, heating_n: np.ndarray) -> np.ndarray:
        """Offset, drift and warmth. They move slowly, so they are worked out on a coarse grid."""
        knots = np.append(np.arange(0, len(time), round(HEAT_STEP_S * self.rate)), len(time))
        steps = zip(np.diff(knots) / self.rate / HEAT_LAG_S, HEAT_SHARE * heating_n[knots[:-1]], strict=True)
        heat = list(
            accumulate(steps, lambda now, step: now + step[0] * (step[1] - now), initial=self._heat_n)
        )
        self._heat_n = heat[-1]
        coarse = time[0] + knots / self.rate
        drift = np.sin(2 * np.pi * coarse / DRIFT_PERIOD_S + self._phases) - np.sin(self._phases)
        zero = self._offset_n + DRIFT_N * drift
        zero[0] += heat
        return np.array([np.interp(time, coarse, channel) for channel in zero])
