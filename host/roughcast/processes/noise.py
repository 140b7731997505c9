"""Random vibration with a given spectrum."""

import math
from collections.abc import Callable

import numpy as np

HIGHEST_HZ = 1900  # fixed, so that a seed gives the same waveform at every rate


def low_pass(hertz: np.ndarray, corner_hz: float) -> np.ndarray:
    """The spectral density of first-order low-pass noise with an RMS of 1."""
    return np.sqrt(2 / (np.pi * corner_hz) / (1 + (hertz / corner_hz) ** 2))


def resonance(hertz: np.ndarray, natural_hz: float, damping: float) -> np.ndarray:
    """The spectral density of a mode that white noise excites, with an RMS of 1."""
    ratio = hertz / natural_hz
    return np.sqrt(4 * damping / (np.pi * natural_hz) / ((1 - ratio**2) ** 2 + (2 * damping * ratio) ** 2))


def shaped_noise(
    random: np.random.Generator, rate: int, count: int, density: Callable[[np.ndarray], np.ndarray]
) -> np.ndarray:
    """`count` samples of Gaussian noise with this RMS per root hertz, less what lies above half of `rate`."""
    seconds = count // rate + 1
    hertz = np.arange(1, HIGHEST_HZ * seconds) / seconds
    lines = random.standard_normal(2 * len(hertz)).view(complex) * density(hertz)
    return np.fft.irfft(np.append(0, lines), seconds * rate)[:count] * (rate * math.sqrt(seconds) / 2)
