"""How a small diamond wheel grinds glass: force, vibration, wear and roughness.

The laws are the textbook ones, in the equivalent chip thickness and the contact length. Their constants are
plausible, and were fitted to no machine. Wear runs from 0 (just dressed) to 1 (due for dressing).
"""

import math
from dataclasses import dataclass

import numpy as np

from roughcast.processes.noise import low_pass, resonance, shaped_noise

WHEEL_DIAMETER_MM = 20.0
RUN_OUT_UM = 3.0
ROCKING_HZ = 17.5  # the machine's lowest mode, which a dull wheel excites
RINGING_HZ = 1400.0  # of the part on its sensor

REFERENCE_CHIP_UM = 0.16
REFERENCE_CONTACT_MM = 1.4

# Each stage's seconds, and its infeed as a multiple of the finish's.
PLUNGE_STAGES = {"rough": (4.0, 4.0), "finish": (4.0, 1.0), "spark_out": (2.0, 0.0)}
PLUNGE_LAG_S = 0.35  # the time constant of wheel, part and machine
PLUNGE_WHEEL_LIFE_S = 45.0  # of roughing at the reference chip thickness
SPARK_OUT_RA_SHARE = 0.8  # of the Ra that the finish leaves
RETRACT_S = 0.05


@dataclass(frozen=True)
class GrindingStroke:
    """One crossing of the part, at the depth that the wheel really takes."""

    wheel_rpm: float
    work_mm_min: float
    depth_um: float
    length_mm: float
    wear: float

    @property
    def chip(self) -> float:
        """The equivalent chip thickness, as a multiple of the reference."""
        wheel_mm_min = math.pi * WHEEL_DIAMETER_MM * self.wheel_rpm
        return self.depth_um * self.work_mm_min / wheel_mm_min / REFERENCE_CHIP_UM

    @property
    def contact_mm(self) -> float:
        return math.sqrt(WHEEL_DIAMETER_MM * self.depth_um / 1000)

    @property
    def seconds(self) -> float:
        return (self.length_mm + self.contact_mm) / self.work_mm_min * 60

    @property
    def ra_um(self) -> float:
        """Thick chips leave deep scratches, and a worn wheel has lost grits and roundness."""
        return (0.15 + 0.65 * self.chip**0.3) * (1 + 0.45 * self.wear**1.5)

    @property
    def wear_added(self) -> float:
        """Wear follows the volume removed, and goes faster when each grit works harder."""
        return self.depth_um * self.length_mm / 15000 * self.chip**0.15

    def forces(self, random: np.random.Generator, rate: int, direction: int, hardness: float) -> np.ndarray:
        """An (axes, n) array of newtons, from first touch to last. `direction` is the table's, 1 or -1."""
        time = np.arange(round(self.seconds * rate)) / rate
        travelled = time * self.work_mm_min / 60
        overlap = np.minimum(travelled, self.length_mm + self.contact_mm - travelled)
        engaged = np.clip(np.minimum(overlap, self.length_mm) / self.contact_mm, 0, 1)
        return engaged * self.engaged_forces(random, rate, time, direction, hardness)

    def engaged_forces(
        self,
        random: np.random.Generator,
        rate: int,
        time: np.ndarray,
        direction: int,
        hardness: float,
        depth_share: np.ndarray | float = 1.0,
    ) -> np.ndarray:
        """The forces with the whole contact length on the part, at `depth_share` times the stroke's depth."""
        cutting = 12.0 * hardness * (self.chip * depth_share) ** 0.65
        contact_mm = self.contact_mm * depth_share**0.5
        rubbing = (4.0 + 7.0 * self.wear) * contact_mm / REFERENCE_CONTACT_MM  # on the grits' flats

        common = 1 + self._run_out(random, time) + self._vibration(random, rate, len(time))
        sideways = shaped_noise(random, rate, len(time), lambda hertz: 0.03 * low_pass(hertz, 150))
        normal = (cutting + rubbing) * common
        tangential = direction * (0.42 * cutting + 0.18 * rubbing) * (common + sideways)
        axial = 0.06 * normal + (cutting + rubbing) * sideways
        return np.array([normal, tangential, axial])

    def _run_out(self, random: np.random.Generator, time: np.ndarray) -> np.ndarray:
        """The depth swings once a turn, and a worn wheel has lobes as well. As a share of the force."""
        angle = (2 * np.pi * (self.wheel_rpm / 60 * time % 1)).astype(np.float32)
        swing = 0.6 * RUN_OUT_UM / (self.depth_um + 4 * RUN_OUT_UM)
        sizes = (1 + 0.5 * self.wear, 0.25 + 0.4 * self.wear, 0.1 + 0.3 * self.wear)
        phases = random.uniform(0, 2 * np.pi, len(sizes)).tolist()
        waves = (size * np.sin((k + 1) * angle + phases[k]) for k, size in enumerate(sizes))
        return swing * np.sum(list(waves), axis=0)

    def _vibration(self, random: np.random.Generator, rate: int, count: int) -> np.ndarray:
        """The random part of the force, as a share of it."""

        def density(hertz: np.ndarray) -> np.ndarray:
            grits = 0.035 * self.chip**0.1 * low_pass(hertz, 60 * (self.wheel_rpm / 2000) ** 0.5)
            rocking = (0.008 + 0.035 * self.wear) * resonance(hertz, ROCKING_HZ, 0.06)
            material = 0.012 * low_pass(hertz, self.work_mm_min / 60 / self.contact_mm)
            return np.sqrt(
                grits**2 + rocking**2 + material**2 + (0.02 * resonance(hertz, RINGING_HZ, 0.04)) ** 2
            )

        return shaped_noise(random, rate, count, density)


@dataclass(frozen=True)
class Plunge:
    """A plunge cycle on a turning part: the infeed steps down twice, and the wheel stays in contact."""

    finish: GrindingStroke  # the conditions of the finishing stage, once they have settled

    @property
    def seconds(self) -> float:
        return sum(seconds for seconds, _ in PLUNGE_STAGES.values())

    @property
    def ra_um(self) -> float:
        return SPARK_OUT_RA_SHARE * self.finish.ra_um

    @property
    def wear_added(self) -> float:
        rough_s, rough_infeed = PLUNGE_STAGES["rough"]
        return rough_s / PLUNGE_WHEEL_LIFE_S * (rough_infeed * self.finish.chip) ** 0.15

    def forces(self, random: np.random.Generator, rate: int, direction: int, hardness: float) -> np.ndarray:
        """The machine yields, so the real depth follows each step of the infeed with a first-order lag."""
        time = np.arange(round(self.seconds * rate)) / rate
        depth_share = np.zeros(len(time))
        start_s = infeed_before = 0.0
        for seconds, infeed in PLUNGE_STAGES.values():
            depth_share -= (infeed - infeed_before) * np.expm1(-np.maximum(time - start_s, 0) / PLUNGE_LAG_S)
            start_s, infeed_before = start_s + seconds, infeed
        retracting = np.clip((self.seconds - time) / RETRACT_S, 0, 1)
        return retracting * self.finish.engaged_forces(random, rate, time, direction, hardness, depth_share)


def dresser(random: np.random.Generator, rate: int) -> np.ndarray:
    """The force of a dressing stick on the table, pressed to the wheel for 2.5 s."""
    time = np.arange(round(2.5 * rate)) / rate
    crumbling = shaped_noise(random, rate, len(time), lambda hertz: 0.2 * low_pass(hertz, 250))
    pressed = np.clip(np.minimum(time, time[-1] - time) / 0.15, 0, 1)
    return np.outer((9.0, 4.0, 1.5), pressed * (1 + crumbling))
