"""What the simulated grinder, lathe and mill share: parts, wear, lots, coolant and the sensor."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import ClassVar, Protocol

import numpy as np

from roughcast.core.features import Calibration
from roughcast.processes.noise import low_pass, shaped_noise
from roughcast.processes.sensor import Sensor
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.features import AXES
from roughcast_codegen.tables.limits import DEFAULT_RATE

AIR_BEFORE_S = 1.5
DRESSING_INTERVAL = 9  # parts, unless the tool is worn sooner
MAX_WEAR = 1.5  # 0 is a fresh tool, and 1 is one that is due for dressing or changing

HARDNESS_SCATTER = 0.03  # from part to part; it moves the force
SURFACE_SCATTER = 0.03  # of the true Ra, for reasons that no force shows
PROFILOMETER_SCATTER = 0.04  # of the mean of a few traces
LOT_FACTOR_RANGE = (0.1, 10.0)

COOLANT_JET_N = (2.5, 1.2, 0.2)  # by axis
COOLANT_LAG_S = 0.1  # the time constant of the flow
COOLANT_LEAD_S, COOLANT_TRAIL_S = 0.7, 0.5  # how long it runs before and after the cut
SPINDLE_RAMP_S = 0.4  # it starts as the part's frames do, and has stopped when they end

Levels = Mapping[str, tuple[float, ...]]  # by parameter


@dataclass(frozen=True)
class Cycle:
    """How one part is machined. The tool is fed in by the depth before each stroke, but not a spark-out."""

    strokes: int = 1
    spark_outs: int = 0  # a turner calls them spring passes
    length_mm: float | None = None  # None takes the machine's usual part
    reversal_s: float = 0.3  # air between two strokes
    coolant: bool = False  # comes on just before the part, and goes off just after it
    air_after_s: float = 2.0
    levels: Levels = field(default_factory=dict)  # usual settings, where they are not the machine's
    plunge: bool = False  # on a grinder: rough, finish and spark-out within one contact


@dataclass(frozen=True)
class Part:
    """One machined part: what the sensor felt, and what only a simulation can know."""

    frames: np.ndarray  # int16, (n, channels), with air before and after
    true_ra_um: float
    measured_ra_um: float  # what a profilometer would read
    dressed: bool  # the wheel was dressed, or the tool changed, since the part before
    since_dressing: int  # 1 for the first part on a fresh tool
    contacts: tuple[tuple[float, float], ...]  # when each stroke starts and ends, in seconds of `frames`
    stroke_ra_um: tuple[float, ...]  # the true Ra that each stroke leaves
    settings: dict[str, float]  # the speed, the feed and the depth that it was cut with


class Stroke(Protocol):
    """One contact of the tool with the part, by the laws of its process."""

    @property
    def seconds(self) -> float:
        """From first touch to last."""

    @property
    def ra_um(self) -> float:
        """The roughness that this stroke alone would leave."""

    @property
    def wear_added(self) -> float:
        """The share of the tool's life that it uses."""

    def forces(self, random: np.random.Generator, rate: int, direction: int, hardness: float) -> np.ndarray:
        """An (axes, n) array of newtons. `direction` is 1 and -1 in turn, for a table that reciprocates."""


class MachineTool(ABC):
    """A machine on a force sensor. Each call gives the frames that follow those of the call before.

    The seed fixes them all. A subclass names its parameters, and gives the laws of one stroke.
    """

    process: ClassVar[str]  # as users name it
    usual_levels: ClassVar[Levels]  # three each of the speed, the feed and the depth, in that order
    limits: ClassVar[Sequence[tuple[float, float]]]  # the least and the greatest of those three
    spring_back: ClassVar[float]  # the share of the depth that the machine yields, and leaves uncut
    spindle_vibration_n: ClassVar[float] = 0.0  # RMS; the sensor feels it in air, too

    def __init__(
        self,
        seed: int,
        rate: int = DEFAULT_RATE,
        channels: int = 3,
        cycle: Cycle | None = None,
    ) -> None:
        # Separate streams, so that the parts do not depend on the rate or on how much air was asked for.
        self._parts, self._vibration, self._splashes, electronics = np.random.default_rng(seed).spawn(4)
        self.rate = rate
        self.cycle = cycle or Cycle()
        self.sensor = Sensor(electronics, rate, channels)
        self.wear = 0.0
        self.lot_factor = 1.0
        self._since_dressing = 0
        self._dressed = False
        self._coolant_on = False
        self._valve_moves: list[tuple[float, int]] = []  # when, and +1 for open or -1 for shut

    @property
    def calibration(self) -> Calibration:
        """The sensor's true wiring and scales."""
        return self.sensor.calibration

    @property
    def worn(self) -> bool:
        """Whether the next part will get a fresh tool first."""
        return self.wear >= 1 or self._since_dressing >= DRESSING_INTERVAL

    def levels(self, cycle: Cycle | None = None) -> Levels:
        """Three usual settings of the speed, the feed and the depth, by their names."""
        return {**self.usual_levels, **(cycle or self.cycle).levels}

    def dress(self) -> None:
        """Dress the wheel or change the tool, away from the sensor."""
        self.wear, self._since_dressing, self._dressed = 0.0, 0, True

    def change_lot(self, factor: float) -> None:
        """From the next part, Ra is `factor` times that of the first lot. No force shows it."""
        self.lot_factor = checked_lot_factor(factor)

    def switch_coolant(self, on: bool, after_s: float = 0.0) -> None:
        """Open or shut the valve, `after_s` seconds into the frames to come."""
        if on != self._coolant_on:
            self._coolant_on = on
            self._valve_moves.append((self.sensor.frames / self.rate + after_s, 1 if on else -1))

    def air(self, seconds: float) -> np.ndarray:
        """Frames with the tool clear of the part."""
        return self._sense(self._no_force(seconds))

    def cut(self, parameters: Mapping[str, float], cycle: Cycle | None = None) -> Part:
        """Make one part. A parameter that is missing takes its middle level; others are ignored."""
        cycle = cycle or self.cycle
        if self.worn:
            self.dress()
        dressed, self._dressed = self._dressed, False
        self._since_dressing += 1
        scatters = (HARDNESS_SCATTER, SURFACE_SCATTER, PROFILOMETER_SCATTER)
        hardness, surface, profilometer = self._parts.lognormal(0, scatters).tolist()

        levels = self.levels(cycle)
        settings = {
            name: float(np.clip(parameters.get(name, levels[name][1]), *limits))
            for name, limits in zip(self.usual_levels, self.limits, strict=True)
        }
        speed, feed, depth = settings.values()
        strokes = self._strokes(speed, feed, depth, cycle)
        pieces, contacts, clock = [], [], 0.0
        for index, stroke in enumerate(strokes):
            wait = cycle.reversal_s if index else AIR_BEFORE_S
            forces = stroke.forces(self._vibration, self.rate, (-1) ** index, hardness)
            pieces += [self._no_force(wait), forces]
            contacts.append((clock + wait, clock + wait + stroke.seconds))
            clock = contacts[-1][1]
        if cycle.coolant:
            self.switch_coolant(True, AIR_BEFORE_S - COOLANT_LEAD_S)
            self.switch_coolant(False, clock + COOLANT_TRAIL_S)
        frames = self._sense(self._with_spindle(np.hstack([*pieces, self._no_force(cycle.air_after_s)])))

        # A light stroke takes only the tops off the marks of the one before it.
        alone = (self.lot_factor * surface * stroke.ra_um for stroke in strokes)
        left = tuple(accumulate(alone, lambda before, own: max(own, (before + own) / 2)))
        ra, measured = left[-1], left[-1] * profilometer
        return Part(frames, ra, measured, dressed, self._since_dressing, tuple(contacts), left, settings)

    @abstractmethod
    def _stroke(self, speed: float, feed: float, depth: float, length_mm: float | None) -> Stroke:
        """One stroke with the tool as worn as it is now. The units are those of the parameters."""

    def _strokes(self, speed: float, feed: float, infeed: float, cycle: Cycle) -> list[Stroke]:
        """The strokes of one part, wearing the tool as they go."""
        if cycle.plunge:
            raise InputError(f"a plunge cycle is for grinding, not {self.process}")
        strokes, uncut = [], 0.0
        for index in range(cycle.strokes + cycle.spark_outs):
            asked = uncut + (infeed if index < cycle.strokes else 0)
            uncut = self.spring_back * asked
            strokes.append(self._stroke(speed, feed, asked - uncut, cycle.length_mm))
            self.wear = min(self.wear + strokes[-1].wear_added / (1 - self.spring_back), MAX_WEAR)
        return strokes

    def _no_force(self, seconds: float) -> np.ndarray:
        return np.zeros((len(AXES), round(seconds * self.rate)))

    def _with_spindle(self, forces: np.ndarray) -> np.ndarray:
        """Adds the vibration of a spindle that is started and stopped for each part."""
        if not self.spindle_vibration_n:
            return forces
        count = forces.shape[1]
        time = np.arange(count) / self.rate
        running = np.clip(np.minimum(time, time[-1] - time) / SPINDLE_RAMP_S, 0, 1)
        rumble = [shaped_noise(self._splashes, self.rate, count, lambda hz: low_pass(hz, 120)) for _ in AXES]
        return forces + self.spindle_vibration_n * running * np.array(rumble)

    def _sense(self, forces: np.ndarray) -> np.ndarray:
        """Frames for the machine's forces and the coolant's."""
        count = forces.shape[1]
        now = self.sensor.frames / self.rate
        self._valve_moves = [move for move in self._valve_moves if move[0] > now - 20 * COOLANT_LAG_S]
        if not self._coolant_on and not self._valve_moves:
            return self.sensor.convert(forces, forces[0])
        time = now + np.arange(count) / self.rate
        flow = np.full(count, float(self._coolant_on))
        for when, way in self._valve_moves:
            flow -= way * np.exp(-np.maximum(time - when, 0) / COOLANT_LAG_S)
        turbulence = shaped_noise(self._splashes, self.rate, count, lambda hertz: 0.08 * low_pass(hertz, 80))
        return self.sensor.convert(forces + flow * np.outer(COOLANT_JET_N, 1 + turbulence), forces[0])


def checked_lot_factor(factor: float) -> float:
    """`factor`, if a lot can have it."""
    least, greatest = LOT_FACTOR_RANGE
    if not least <= factor <= greatest:
        raise InputError(f"a lot's factor on Ra must be from {least:g} to {greatest:g}, not {factor:g}")
    return factor
