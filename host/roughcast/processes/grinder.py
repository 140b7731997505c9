"""A simulated surface grinder on a force sensor, after the set-up of the grinding paper."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from roughcast.processes.grinding_physics import Stroke, coolant_jet, dresser
from roughcast.processes.sensor import Sensor
from roughcast_codegen.tables.features import AXES
from roughcast_codegen.tables.limits import DEFAULT_RATE

PARAMETERS = ("wheel_speed_rpm", "work_speed_mm_min", "depth_um")
LEVELS = dict(zip(PARAMETERS, [(500, 2000, 5000), (100, 200, 500), (50, 100, 150)], strict=True))
STROKE_LEVELS = dict(zip(PARAMETERS, [(500, 2000, 5000), (1500, 3000, 6000), (4, 8, 12)], strict=True))
MACHINE_RANGE = dict(zip(PARAMETERS, [(100, 20000), (20, 30000), (0.1, 1000)], strict=True))

AIR_BEFORE_S = 1.5
DRESSING_INTERVAL = 9  # parts, unless the wheel is worn sooner
SPRING_BACK = 0.3  # the share of a stroke's depth that the machine yields, and leaves for the next stroke
COOLANT_LAG_S = 0.1

HARDNESS_SCATTER = 0.03  # from part to part; it moves the force
SURFACE_SCATTER = 0.03  # of the true Ra, for reasons that no force shows
PROFILOMETER_SCATTER = 0.04  # of the mean of a few traces


@dataclass(frozen=True)
class Cycle:
    """How one part is ground. The wheel is fed down by `depth_um` before each stroke, but not a spark-out."""

    strokes: int = 1
    spark_outs: int = 0
    length_mm: float = 15.0
    reversal_s: float = 0.3  # air between two strokes
    coolant: bool = False  # comes on just before the part, and goes off just after it
    air_after_s: float = 2.0
    levels: Mapping[str, tuple[float, ...]] = field(default_factory=LEVELS.copy)  # usual for this cycle


SINGLE_PASS = Cycle()
RECIPROCATING = Cycle(strokes=8, spark_outs=2, air_after_s=4.0, levels=STROKE_LEVELS)


@dataclass(frozen=True)
class GroundPass:
    frames: np.ndarray  # int16, (n, channels), with air before and after
    true_ra_um: float
    measured_ra_um: float
    dressed: bool  # the wheel was dressed since the part before
    since_dressing: int  # 1 for the first part on a fresh wheel
    contacts: tuple[tuple[float, float], ...]  # when each stroke starts and ends, in seconds of `frames`
    stroke_ra_um: tuple[float, ...]  # the true Ra that each stroke leaves


class Grinder:
    """Each call gives the frames that follow those of the call before. A seed fixes them all."""

    def __init__(
        self, seed: int, rate: int = DEFAULT_RATE, channels: int = 3, cycle: Cycle = SINGLE_PASS
    ) -> None:
        # Separate streams, so that the parts do not depend on the rate or on how much air was asked for.
        self._parts, self._vibration, self._splashes, electronics = np.random.default_rng(seed).spawn(4)
        self.rate = rate
        self.cycle = cycle
        self.sensor = Sensor(electronics, rate, channels)
        self.calibration = self.sensor.calibration
        self.wear = 0.0
        self._since_dressing = 0
        self._dressed = False
        self._coolant_on = False
        self._valve: list[tuple[float, int]] = []  # when it moved, and +1 for open or -1 for shut

    @property
    def worn(self) -> bool:
        """Whether the next `grind` will dress the wheel first."""
        return self.wear >= 1 or self._since_dressing >= DRESSING_INTERVAL

    def dress(self) -> None:
        """Dress the wheel, away from the sensor."""
        self.wear, self._since_dressing, self._dressed = 0.0, 0, True

    def dress_on_table(self) -> np.ndarray:
        """Dress the wheel with a stick that stands on the sensor: a force that is not a part."""
        self.dress()
        pressing = dresser(self._splashes, self.rate)
        return self._sense(
            np.hstack([self._rest(AIR_BEFORE_S), pressing, self._rest(self.cycle.air_after_s)])
        )

    def switch_coolant(self, on: bool, after_s: float = 0.0) -> None:
        if on != self._coolant_on:
            self._coolant_on = on
            self._valve.append((self.sensor.frames / self.rate + after_s, 1 if on else -1))

    def air(self, seconds: float) -> np.ndarray:
        return self._sense(self._rest(seconds))

    def grind(self, parameters: Mapping[str, float], cycle: Cycle | None = None) -> GroundPass:
        """One part. A parameter that is missing takes the cycle's middle level; others are ignored."""
        cycle = cycle or self.cycle
        if self.worn:
            self.dress()
        dressed, self._dressed = self._dressed, False
        self._since_dressing += 1
        scatters = (HARDNESS_SCATTER, SURFACE_SCATTER, PROFILOMETER_SCATTER)
        hardness, surface, profilometer = self._parts.lognormal(0, scatters).tolist()

        strokes = self._strokes(parameters, cycle)
        pieces, contacts, clock = [], [], 0.0
        for index, stroke in enumerate(strokes):
            wait = cycle.reversal_s if index else AIR_BEFORE_S
            pieces += [self._rest(wait), stroke.forces(self._vibration, self.rate, (-1) ** index, hardness)]
            contacts.append((clock + wait, clock + wait + stroke.seconds))
            clock = contacts[-1][1]
        if cycle.coolant:
            self.switch_coolant(True, AIR_BEFORE_S - 0.7)
            self.switch_coolant(False, clock + 0.5)
        frames = self._sense(np.hstack([*pieces, self._rest(cycle.air_after_s)]))

        # A light stroke takes only the tops off the scratches before it.
        alone = (surface * stroke.ra_um for stroke in strokes)
        left = tuple(accumulate(alone, lambda before, own: max(own, (before + own) / 2)))
        ra = left[-1]
        return GroundPass(frames, ra, ra * profilometer, dressed, self._since_dressing, tuple(contacts), left)

    def _strokes(self, parameters: Mapping[str, float], cycle: Cycle) -> list[Stroke]:
        """The strokes of one part, wearing the wheel as they go."""
        wheel, work, infeed = (
            float(np.clip(parameters.get(name, cycle.levels[name][1]), *MACHINE_RANGE[name]))
            for name in PARAMETERS
        )
        strokes, left_um = [], 0.0
        for index in range(cycle.strokes + cycle.spark_outs):
            asked_um = left_um + (infeed if index < cycle.strokes else 0)
            left_um = SPRING_BACK * asked_um
            strokes.append(Stroke(wheel, work, asked_um - left_um, cycle.length_mm, self.wear))
            self.wear = min(self.wear + strokes[-1].wear_added / (1 - SPRING_BACK), 1.5)
        return strokes

    def _rest(self, seconds: float) -> np.ndarray:
        return np.zeros((len(AXES), round(seconds * self.rate)))

    def _sense(self, forces: np.ndarray) -> np.ndarray:
        count = forces.shape[1]
        now = self.sensor.frames / self.rate
        self._valve = [(when, way) for when, way in self._valve if when > now - 20 * COOLANT_LAG_S]
        if not self._coolant_on and not self._valve:
            return self.sensor.convert(forces, forces[0])
        time = now + np.arange(count) / self.rate
        flow = np.full(count, float(self._coolant_on))
        for when, way in self._valve:
            flow -= way * np.exp(-np.maximum(time - when, 0) / COOLANT_LAG_S)
        return self.sensor.convert(forces + flow * coolant_jet(self._splashes, self.rate, count), forces[0])
