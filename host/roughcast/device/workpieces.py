"""Where a simulated board's frames come from: a simulated grinder, or recordings."""

from collections import deque
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from roughcast.data.capture import Counts
from roughcast.device.core_board import CoreBoard
from roughcast.processes.grinder import Cycle, Grinder

QUIET_START_S = 0.1  # of a recording, taken as what its air is like


class Piece(NamedTuple):
    frames: np.ndarray
    facts: dict[str, float]  # what only a simulation can know


class Grinding:
    def __init__(self, seed: int, rate: int, how: Cycle, dress_on_table: bool) -> None:
        self.grinder = Grinder(seed, rate, cycle=how)
        self.rate, self.calibration = rate, self.grinder.calibration
        self._dress_on_table = dress_on_table
        self._before = self.grinder

    def air(self, count: int) -> np.ndarray:
        return self.grinder.air(count / self.rate)

    def load(self, newtons: tuple[float, ...]) -> None:
        self.grinder.sensor.load_n = newtons

    def dress(self) -> None:
        self.grinder.dress()

    def interlude(self) -> np.ndarray | None:
        """Frames that are not a part, if any are due."""
        return self.grinder.dress_on_table() if self._dress_on_table and self.grinder.worn else None

    def begin(self, board: CoreBoard, parameters: Mapping[str, float]) -> Piece:
        self._before = deepcopy(self.grinder)
        part = self.grinder.grind(parameters)
        if part.dressed:
            board.dressed()
        facts = {name: getattr(part, name) for name in ("true_ra_um", "measured_ra_um", "since_dressing")}
        return Piece(part.frames, facts)

    def take_back(self) -> None:
        """The part was never ground, so it must not wear the wheel or warm the sensor."""
        sensor = self.grinder.sensor
        self.grinder = self._before
        self.grinder.sensor.faults, self.grinder.sensor.load_n = sensor.faults, sensor.load_n

    def end(self, board: CoreBoard) -> None:
        pass


class Recordings:
    """Each is played from frame 0 with its own calibration, as `replay` does, and they come round again."""

    def __init__(self, recordings: Sequence[Counts], seed: int) -> None:
        channels = max(counts.calibration.channels for counts in recordings)
        self._recordings = deque(_widened(counts, channels) for counts in recordings)  # the next is first
        self.rate, self.calibration = recordings[0].rate, self._recordings[0].calibration
        self._random = np.random.default_rng(seed)
        self._load = np.zeros(channels)

    def air(self, count: int) -> np.ndarray:
        quiet = self._recordings[0].frames[: round(QUIET_START_S * self.rate)]
        noise = self._random.normal(
            quiet.mean(axis=0) + self._load, quiet.std(axis=0), (count, len(self._load))
        )
        return np.clip(np.rint(noise), -32768, 32767).astype(np.int16)

    def load(self, newtons: tuple[float, ...]) -> None:
        wiring = zip(self.calibration.channel, self.calibration.newtons_per_count, newtons, strict=True)
        for channel, scale, force in wiring:
            if channel >= 0 and scale:
                self._load[channel] = force / scale

    def dress(self) -> None:
        pass

    def interlude(self) -> None:
        return None

    def begin(self, board: CoreBoard, parameters: Mapping[str, float]) -> Piece:
        counts, state = self._recordings[0], board.state
        self._recordings.rotate(-1)
        untouched = board.has_calibration(self.calibration)
        self.calibration = counts.calibration
        board.new_stream(counts.calibration if untouched else None)
        if state.image and 0 < state.image.most_passes_since_dressing <= state.gauge.since_dressing:
            board.dressed()
        return Piece(counts.frames, {})

    def take_back(self) -> None:
        self._recordings.rotate(1)

    def end(self, board: CoreBoard) -> None:
        board.new_stream()


def _widened(counts: Counts, channels: int) -> Counts:
    missing = channels - counts.calibration.channels
    frames = np.pad(counts.frames, ((0, 0), (0, missing))) if missing else counts.frames
    return Counts(counts.rate, replace(counts.calibration, channels=channels), frames)
