"""The sample rate of a recording, and whether its time column runs without a break."""

import logging
import math
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roughcast.data.units import SECONDS
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.file_limits import MAX_RATE, MIN_RATE
from roughcast_codegen.tables.limits import RATES

log = logging.getLogger(__name__)

_MAX_DOUBT = 0.01  # times that are rounded more coarsely do not give the rate
_WINDOW = 1 << 16
_NEIGHBOURS = 64
_GAP = 1.5  # times the usual step
_AGREEMENT = 0.005  # between two statements of the rate
_WANDER = 0.002  # of the whole length, between the times and an even pace


class Clock:
    """Checks times as they are read. Rounded times are allowed: a step is judged by the steps around it."""

    def __init__(self, refuse: Callable[[int, str], InputError]) -> None:
        self.refuse = refuse
        self.pending = np.empty(0)
        self.offset = 0  # the sample at which `pending` starts
        self.marks: list[np.ndarray] = []  # samples and their times, here and there
        self.longest_step = 0.0
        self.resolution = 0.0

    def push(self, times: np.ndarray) -> None:
        self.pending = np.concatenate([self.pending, times])
        while len(self.pending) >= 2 * _WINDOW:  # fixed windows, so the file's chunks do not matter
            self._check(self.pending[: _WINDOW + 1])
            self.pending = self.pending[_WINDOW:]
            self.offset += _WINDOW

    def finish(self, unit: str, named: bool) -> "Pace | None":
        if len(self.pending) < 2:
            return None
        self._check(self.pending)
        samples, times = np.concatenate(self.marks, axis=1)
        length = times[-1] - times[0]
        if length <= 0:
            return None
        wander = np.abs(times - times[0] - samples * (length / samples[-1]))
        if wander.max() > max(2 * self.longest_step, _WANDER * length):
            raise self.refuse(int(samples[wander.argmax()]), "the sample rate changes near here")
        return Pace(samples[-1] / length, self.resolution / length, unit, named)

    def _check(self, times: np.ndarray) -> None:
        steps = np.diff(times)
        least, most = steps.min(), steps.max()
        if least <= 0 or most > _GAP * least:
            for index in np.flatnonzero(_odd(steps, steps)).tolist():
                step = steps[index]
                # Both sides must agree: times that are printed with six digits get coarser at 100 s.
                sides = steps[max(0, index - _NEIGHBOURS) : index], steps[index + 1 :][:_NEIGHBOURS]
                if all(_odd(step, side) for side in sides if len(side) >= _NEIGHBOURS // 4):
                    cause = "goes back" if step < 0 else "has a gap" if step else "stands still"
                    jump = f"from {times[index]:.15g} to {times[index + 1]:.15g}"
                    raise self.refuse(self.offset + index + 1, f"time {cause}, {jump}")
        self.longest_step = max(self.longest_step, most)
        self.resolution = max(self.resolution, most - least)
        places = np.append(np.arange(0, len(steps), 256), len(steps))
        self.marks.append(np.array([self.offset + places, times[places]]))


def _odd(steps: np.ndarray, others: np.ndarray) -> np.ndarray:
    forward = others[others > 0]
    usual = np.quantile(forward, 0.95, method="lower") if len(forward) else math.inf
    rounded = np.mean(others == 0) > 0.03 if len(others) else False
    return (steps < 0) | (steps > _GAP * usual) | ((steps == 0) & (not rounded))


class Pace(NamedTuple):
    """What a time column says about the rate."""

    samples: float  # for each unit of time
    doubt: float  # the fraction to which that is known
    unit: str = ""
    named: bool = True  # as time; otherwise it only looks like it


def _timed_rate(path: Path, pace: Pace, stated: float | None, given: float | None) -> float | None:
    claim, seconds = given or stated, SECONDS.get(pace.unit)
    if (seconds is None and math.isclose(pace.samples, 1)) or (claim and not pace.named):
        return None  # it numbers the samples, or may be a position
    if seconds is None and claim:  # which tells the unit of the times
        seconds = min((1, 1e-3, 1e-6, 1e-9), key=lambda unit: abs(math.log(pace.samples / unit / claim)))
    rate = pace.samples / (seconds or 1)
    if given and abs(given / rate - 1) > _AGREEMENT + pace.doubt:
        raise InputError(f"{path}: its times give {rate:.6g} Hz, not the {given:g} Hz of --rate")
    if pace.doubt > _MAX_DOUBT:
        return None
    if not pace.named:
        log.warning(f"{path}: taking the first column as time in seconds, which gives {rate:.6g} Hz")
    likely = (claim, *RATES, round(rate, -2), round(rate))
    return next((one for one in likely if one and abs(one / rate - 1) <= max(pace.doubt, 2e-5)), rate)


def settle_rate(path: Path, pace: Pace | None, stated: float | None, given: float | None) -> float:
    """One rate from the time column, the file's header and the user, who must not contradict the file."""
    timed = _timed_rate(path, pace, stated, given) if pace else None
    if not timed and given and stated and abs(given / stated - 1) > _AGREEMENT:
        raise InputError(f"{path}: it states a rate of {stated:.6g} Hz, not the {given:g} Hz of --rate")
    rate = timed or given or stated
    if not rate:
        raise InputError(f"{path} does not say how fast it was sampled: give the rate with --rate HZ")
    rate = float(f"{rate:.9g}")
    if rate < MIN_RATE:
        hint = (
            "; if its times are not seconds, give --rate HZ" if pace and not pace.unit and not given else ""
        )
        raise InputError(
            f"{path}: a rate of {rate:.6g} Hz is too low for centroid_hz and the band shares: they need "
            f"twice the cutoff, and never less than {MIN_RATE} Hz{hint}"
        )
    if not rate <= MAX_RATE:
        raise InputError(f"{path}: a rate of {rate:.6g} Hz is above the limit of {MAX_RATE:,} Hz")
    return rate
