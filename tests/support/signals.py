"""Synthetic forces in counts, and an extractor to put them through."""

import numpy as np
from pytest import approx

from roughcast.core.features import Calibration, FeatureExtractor
from roughcast_codegen.model import Chain

RATE = 10000
SHARES_OF_AXES = np.array([1.0, 0.4, 0.25])


def calibration(channels=1, scale=1.0):
    places = tuple(axis if axis < channels else -1 for axis in range(3))
    return Calibration(channels, places, tuple(scale * (place >= 0) for place in places))


def counts(signal):
    signal = np.asarray(signal)
    return np.rint(signal).clip(-32768, 32767).astype(np.int16).reshape(len(signal), -1)


def clock(seconds, rate=RATE):
    return np.arange(round(seconds * rate)) / rate


def cut(time, start, end, force=3000.0, ramp=0.05):
    """A trapezoid from first touch to last."""
    return force * np.clip(np.minimum(time - start, end - time) / ramp, 0, 1)


def sensed(force, noise=3.0, vibration=0.04, offset=0.0, channels=2, seed=0):
    """Frames for a normal force, with side forces in proportion and a vibration that grows with it."""
    random = np.random.default_rng(seed)
    shape = (len(force), channels)
    forces = np.outer(force, SHARES_OF_AXES[:channels]) * (1 + vibration * random.standard_normal(shape))
    return counts(forces + np.reshape(offset, (-1, 1)) + noise * random.standard_normal(shape))


def extractor_for(frames, rate=RATE, **chain):
    return FeatureExtractor(rate, calibration(frames.shape[1]), Chain(**chain))


def finals(passes):
    return [found for found in passes if found.final]


def passes_in(frames, rate=RATE, **chain):
    extractor = extractor_for(frames, rate, **chain)
    return finals(extractor.push(frames) + extractor.control("finish"))


def assert_clean(frames, *forces, rate=RATE, within=0.02):
    """The frames hold unflagged passes of these mean forces, and nothing else."""
    found = passes_in(frames, rate)
    assert [(one.features.get("normal_mean"), one.flags) for one in found] == [
        (approx(force, rel=within), ()) for force in forces
    ]
    return found


def flags_of(passes):
    return [found.flags for found in passes]


def span(signal, rate=RATE, **chain):
    frames = counts(signal)
    extractor = extractor_for(frames, rate, **chain)
    extractor.control("span")
    extractor.push(frames)
    [found] = extractor.control("finish")
    return found


def turning_pass():
    """Fz, Fx and Fy of the real recording, in newtons."""
    from support import shared

    return np.loadtxt(
        shared("as-published/turning-pass.lvm"), skiprows=23, usecols=(3, 1, 2), encoding="latin-1"
    )


def milling_forces():
    from scipy.io import loadmat

    from support import shared

    content = loadmat(shared("as-published/milling-forces.mat"))
    return {name: force.ravel() for name, force in content.items() if name.startswith("F")}
