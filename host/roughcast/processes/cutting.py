"""The textbook laws of a cutting edge, which the lathe and the mill share.

The constants are plausible, and were fitted to no machine. Wear runs from 0 (a new edge) to 1 (worn out).
"""

import numpy as np

KIENZLE_EXPONENT = 0.25  # thin chips take more force for their area
TAYLOR_EXPONENT = 0.3  # of a carbide tool's life
MIN_CHIP_MM = 0.002  # an edge ploughs through a thinner chip, and does not cut it
WORN_RA_GAIN = 0.4  # the share by which Ra rises over an edge's life
MIN_CUT_S = 3.0  # at a fast feed the part is made longer, so that the cut has a steady middle

CHATTER_GROWTH_S = 0.3
CHATTER_RA_UM = 3.0  # added by a vibration as large as the force itself
MAX_CHATTER = 0.8  # of the force; the tool then leaves the cut, and the vibration grows no further


def kienzle_force_n(specific_n_mm2: float, width_mm: float, chip_mm: np.ndarray | float) -> np.ndarray:
    """The cutting force. `specific_n_mm2` is the material's for a chip of 1 mm by 1 mm."""
    return specific_n_mm2 * width_mm * np.power(chip_mm, 1 - KIENZLE_EXPONENT)


def taylor_wear(seconds: float, speed_ratio: float, life_s: float) -> float:
    """The wear that `seconds` of cutting add, at `speed_ratio` times the speed that gives `life_s`."""
    return seconds / life_s * speed_ratio ** (1 / TAYLOR_EXPONENT)


def feed_mark_ra_um(feed_mm: float, radius_mm: float) -> float:
    """The Ra of the cusps that a round edge leaves, with Brammertz's term for the chip too thin to cut."""
    peak_to_valley_mm = feed_mm**2 / (8 * radius_mm)
    uncut_mm = MIN_CHIP_MM / 2 * min(1 + radius_mm * MIN_CHIP_MM / feed_mm**2, 2)
    return 1000 * (peak_to_valley_mm + uncut_mm) / 4


def surface_ra_um(marks_um: float, wear: float, chatter: float) -> float:
    """The Ra of the feed marks, roughened by a worn edge and by chatter of this amplitude."""
    return marks_um * (1 + WORN_RA_GAIN * wear**1.5) + CHATTER_RA_UM * chatter


def chatter_amplitude(depth_mm: float, limit_mm: float) -> float:
    """Of the limit cycle beyond the stable depth, as a share of the force. It is 0 in a stable cut."""
    return MAX_CHATTER * max(1 - limit_mm / depth_mm, 0) ** 0.5


def chatter(time: np.ndarray, amplitude: float, hertz: float) -> np.ndarray:
    """The chip's thickness swinging at the tool's natural frequency, as a share of it."""
    return -amplitude * np.expm1(-time / CHATTER_GROWTH_S) * np.sin(2 * np.pi * hertz * time)
