"""Samples at another rate, a block at a time."""

import math
from collections.abc import Iterable, Iterator

import numpy as np

# libsoxr's steep filter rings for about 80 samples on each side of an edge. At 80 Hz that is a second of
# false vibration in the air around a cut, so a slow recording is first doubled by a short filter, which
# leaves nothing at the frequencies where the steep one rings.
_SLOW_BELOW_HZ = 1000
_REACH = 8  # samples on each side: flat within 0.5 % up to 0.4 of the rate
_HALFWAY_TAPS = np.sinc(np.arange(0.5 - _REACH, _REACH)) * np.kaiser(2 * _REACH, 4.5)
_HALFWAY_TAPS /= _HALFWAY_TAPS.sum()
_FLUSH_SAMPLES = 256  # more than the steep filter is long


def resample(blocks: Iterable[np.ndarray], rate: float, new_rate: float, length: int) -> Iterator[np.ndarray]:
    """`length` float32 samples. The first and last are held beyond the ends, which would else be edges."""
    import soxr

    if rate < _SLOW_BELOW_HZ:
        blocks, rate = _doubled(blocks), 2 * rate
    stream = soxr.ResampleStream(rate, new_rate, 1, dtype="float32")
    first = last = None
    for block in filter(len, blocks):
        first = block[0] if first is None else first
        last = block[-1]
        output = stream.resample_chunk(block - first)[:length]
        length -= len(output)
        yield output + first
    if first is not None and last is not None:
        tail = np.full(math.ceil(_FLUSH_SAMPLES * max(rate / new_rate, 1)), last - first, np.float32)
        yield stream.resample_chunk(tail, last=True)[:length] + first


def _doubled(blocks: Iterable[np.ndarray]) -> Iterator[np.ndarray]:
    """Each sample, and then the value halfway to the next."""
    pending = None
    for block in blocks:
        pending = np.concatenate([np.repeat(block[:1], _REACH - 1) if pending is None else pending, block])
        if len(pending) >= len(_HALFWAY_TAPS):
            yield _with_halfway_values(pending)
            pending = pending[1 - len(_HALFWAY_TAPS) :]
    if pending is not None:
        yield _with_halfway_values(np.pad(pending, (0, _REACH), mode="edge"))


def _with_halfway_values(samples: np.ndarray) -> np.ndarray:
    """For the samples that have enough neighbours on both sides."""
    halfway = np.convolve(samples, _HALFWAY_TAPS, "valid")
    return np.column_stack([samples[_REACH - 1 : -_REACH], halfway]).astype(np.float32).ravel()
