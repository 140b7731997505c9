"""Frequency responses of the defined signal chain and of the core's stages, on NumPy alone.

Frequencies and rates are in Hz. SciPy would give some of these, but it takes a second to import.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Complexes = NDArray[np.complex128]

DESIGN_RATE = 10000  # every rate gives the response that the low-pass has at this one
SLOW_RATE = 250
BAND_RATE = 125
BAND_COUNT = 16

_DB4_LOW = np.array(
    [
        0.2303778133088965,
        0.7148465705529157,
        0.6308807679298589,
        -0.0279837694168599,
        -0.1870348117190931,
        0.0308413818355608,
        0.0328830116668852,
        -0.0105974017850690,
    ]
)
DB4 = (_DB4_LOW, _DB4_LOW[::-1] * (-1) ** np.arange(8))  # low-pass, high-pass


def packet_path(band: int) -> list[int]:
    """0 for each low-pass and 1 for each high-pass on the way to a band: its Gray code."""
    return [int(bit) for bit in f"{band ^ band >> 1:04b}"]


def _delay(hertz: Floats, rate: float) -> Complexes:
    """The response of a delay by one sample, 1/z."""
    return np.exp(-2j * np.pi * hertz / rate)


def butterworth_poles(cutoff_hz: float) -> Complexes:
    """The defined low-pass's poles at 10 kHz: one of each conjugate pair, the sharper first."""
    analogue = np.tan(np.pi * cutoff_hz / DESIGN_RATE) * np.exp(1j * np.pi * np.array([5, 7]) / 8)
    return (1 + analogue) / (1 - analogue)


def butterworth(hertz: Floats, cutoff_hz: float) -> Complexes:
    """The defined low-pass: fourth order, as designed at 10 kHz."""
    delay = _delay(hertz, DESIGN_RATE)[..., None]
    poles = butterworth_poles(cutoff_hz)
    pairs = abs(1 - poles) ** 2 * (1 + delay) ** 2 / 4 / ((1 - poles * delay) * (1 - poles.conj() * delay))
    return np.where(abs(hertz) < DESIGN_RATE / 2, pairs.prod(axis=-1), 0)


def butterworth_delay(cutoff_hz: float) -> float:
    """The defined low-pass's delay at low frequencies, in seconds."""
    return float(-np.angle(butterworth(np.array([1.0]), cutoff_hz)[0]) / (2 * np.pi))


def defined_resampler(hertz: Floats) -> Floats:
    """The gain of the filter that SciPy's `resample_poly` uses on the way to 125 Hz."""
    factor = DESIGN_RATE // BAND_RATE
    offsets = np.arange(-10 * factor, 10 * factor + 1)
    taps = np.sinc(offsets / factor) * np.kaiser(len(offsets), 5.0)
    return np.cos(2 * np.pi * np.outer(hertz, offsets) / DESIGN_RATE) @ taps / taps.sum()


class Rates(NamedTuple):
    """The rates along the core's filtered axis, as in rc_chain.h."""

    frames: float
    inputs: int
    middle: int

    @property
    def resampled(self) -> bool:
        return self.frames != self.inputs


def core_resampler(hertz: Floats, rates: Rates) -> Floats:
    """The gain of holding each frame and then averaging over each input's period, if the core does that."""
    if not rates.resampled:
        return np.ones_like(hertz)
    return np.sinc(hertz / rates.frames) * np.sinc(hertz / rates.inputs)


def decimator(hertz: Floats, rates: Rates, output_rate: int) -> Floats:
    """The gain from frames to the output of a third-order CIC decimator: three running means in a row."""
    offsets = np.arange(rates.inputs // output_rate)
    running_mean = np.cos(2 * np.pi * np.multiply.outer(hertz, offsets - offsets.mean()) / rates.inputs)
    return np.asarray(core_resampler(hertz, rates) * running_mean.mean(axis=-1) ** 3)


def sections(hertz: Floats, rate: float, springs: Floats, dampings: Floats) -> Floats:
    """The power gain of the core's low-pass sections.

    Each is a mass on a spring: at every sample its speed loses the fraction `damping`, and gains `spring`
    times the gap between input and output. Its gain at 0 Hz is 1, however the two are rounded.
    """
    delay = _delay(hertz, rate)[..., None]
    gains = springs / ((1 - delay) * (1 - (1 - dampings) * delay) + springs * delay)
    return np.asarray((abs(gains) ** 2).prod(axis=-1))


def high_pass(hertz: Floats, rate: float, pole: float) -> Floats:
    """The power gain of a one-pole high-pass. With the pole at 0 it is the first difference."""
    delay = _delay(hertz, rate)
    return np.asarray(abs((1 - delay) / (1 - pole * delay)) ** 2, float)


def to_slow_rate(hertz: Floats, rates: Rates) -> Floats:
    """The gain from frames to slow samples: a decimator to 500 Hz, then 1 4 6 4 1."""
    return decimator(hertz, rates, 2 * SLOW_RATE) * np.cos(np.pi * hertz / (2 * SLOW_RATE)) ** 4


def slow_kernel(rates: Rates) -> Floats:
    """The weights of the filter's inputs in a slow sample, the newest first."""
    box = np.ones(rates.inputs // (2 * SLOW_RATE))
    binomial = np.kron([1, 4, 6, 4, 1], np.eye(len(box))[0])[: 4 * len(box) + 1]
    kernel = np.convolve(np.convolve(np.convolve(box, box), box), binomial)
    return kernel / kernel.sum()


def slow_sample_times(indices: NDArray[np.int_], rates: Rates) -> Floats:
    """When the middle of each slow sample is, in seconds from the middle of the first frame."""
    return (indices + 1) / SLOW_RATE - len(slow_kernel(rates)) / 2 / rates.inputs - 1 / 2 / rates.frames
