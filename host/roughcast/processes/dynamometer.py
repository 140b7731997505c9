"""How a dynamometer distorts the sharp forces of a cutting edge."""

import numpy as np

PHYSICS_RATE = 10000  # Hz; cutting forces are worked out at this rate, whatever the converter's is
NATURAL_HZ = (950.0, 1050.0, 1700.0)  # by axis, with the tool or the part mounted
DAMPING = 0.07


def physics_time(seconds: float) -> np.ndarray:
    """The times at which to work out the forces of a stroke."""
    return np.arange(round(seconds * PHYSICS_RATE)) / PHYSICS_RATE


def sensed(forces: np.ndarray, rate: int) -> np.ndarray:
    """Forces at PHYSICS_RATE, as they ring in the dynamometer and pass an anti-aliasing filter for `rate`."""
    seconds = forces.shape[1] / PHYSICS_RATE
    padded_s = int(seconds) + 2  # room for the ringing to die before the transform wraps round
    spectrum = np.fft.rfft(forces, padded_s * PHYSICS_RATE)
    ratio = np.arange(spectrum.shape[1]) / padded_s / np.reshape(NATURAL_HZ, (-1, 1))
    spectrum /= 1 - ratio**2 + 2j * DAMPING * ratio
    return np.fft.irfft(spectrum, padded_s * rate)[:, : round(seconds * rate)] * rate / PHYSICS_RATE
