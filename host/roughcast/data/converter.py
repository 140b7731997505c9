"""A recording's samples as the 16-bit counts that a board's converter would give, at the board's rate."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from roughcast.data.spool import Spool
from roughcast_codegen.tables.limits import SCALE_DECIMALS

_RAIL = 32767
_TOP = 32000  # the core takes counts near the rails as clipped
_TOP_BEFORE_RESAMPLING = 24000  # a resampled edge overshoots
_GLITCH_SAMPLES = 16
_GLITCH_RATIO = 64
_MIN_SATURATED = 10
_TOP_LEVELS = 8


class Channel(NamedTuple):
    spool: Spool
    newtons: float  # for each unit in the spool
    clipped_from: float = math.inf  # the magnitude at which its recorder ran out of range


def find_clipping(spool: Spool) -> float:
    """The magnitude from which samples cannot be trusted: a recorder's rail, or a few wild values.

    Scaling would otherwise hide a rail from the core, and one wild value would leave the signal no counts.
    """
    largest = np.zeros(_GLITCH_SAMPLES, np.float32)
    levels: Counter[float] = Counter()  # the highest magnitudes, and how often each occurs
    repeats = 0
    for block in spool.blocks(0, spool.length):
        sizes = np.abs(block)
        largest = np.partition(np.append(largest, sizes[sizes > largest[0]]), -len(largest))[-len(largest) :]
        values, counts = np.unique(sizes[sizes > 0.95 * spool.peak], return_counts=True)
        levels.update(dict(zip(values[-_TOP_LEVELS:].tolist(), counts[-_TOP_LEVELS:].tolist(), strict=True)))
        repeats += int(np.count_nonzero(block[1:] == block[:-1]))
    if 0 < float(largest[0]) * _GLITCH_RATIO < spool.peak:
        return 2 * float(largest[0])
    # Noise thins out towards its peak, but piles up at a rail. A signal without noise may be flat anywhere.
    at_peak = levels.pop(spool.peak, 0)
    below = [levels[level] for level in sorted(levels)[1 - _TOP_LEVELS :]]
    noisy = len(below) > 2 and repeats - at_peak < 0.8 * (spool.length - at_peak)
    return spool.peak if noisy and at_peak >= max(_MIN_SATURATED, 4 * max(below)) else math.inf


def count_scale(channel: Channel, stretch: range, zero: float, resampled: bool) -> float:
    """Newtons per count that fill the range without clipping, in a form that the core holds exactly."""
    peak = 0.0
    for block in channel.spool.blocks(stretch.start, stretch.stop):
        ends = np.clip([float(block.min()), float(block.max())], -channel.clipped_from, channel.clipped_from)
        peak = max(peak, np.abs(ends * channel.newtons - zero).max())
    steps = max(1.0, peak / (_TOP_BEFORE_RESAMPLING if resampled else _TOP) * 10**SCALE_DECIMALS)
    grain = 10 ** max(0, int(math.log10(steps)) - 1)  # two digits, so a rounded copy gets the same scale
    return math.ceil(steps / grain) * grain / 10**SCALE_DECIMALS


def convert(
    channel: Channel, stretch: range, gain: float, offset: float, ratio: float
) -> Iterator[np.ndarray]:
    """`gain * sample - offset` at `ratio` times the rate. Whatever was clipped stays clipped."""
    clipped = np.empty(0, np.int64)  # places in the output that are still to come

    def scaled() -> Iterator[np.ndarray]:
        nonlocal clipped
        taken = 0
        for block in channel.spool.blocks(stretch.start, stretch.stop, ratio):
            if channel.clipped_from < math.inf:
                places = np.flatnonzero(np.abs(block) >= channel.clipped_from) + taken
                clipped = np.append(clipped, (places * ratio).astype(np.int64))
            taken += len(block)
            yield np.clip(block * np.float64(gain) - offset, -_RAIL - 1, _RAIL).astype(np.float32)

    given = 0
    for block in scaled() if ratio == 1 else _resample(scaled(), ratio, round(len(stretch) * ratio)):
        counts = np.clip(np.rint(block), -_RAIL - 1, _RAIL).astype(np.int16)
        due, clipped = np.split(clipped, [np.searchsorted(clipped, given + len(counts))])
        if ratio != 1 or offset or gain != 1:
            counts[due - given] = np.where(counts[due - given] < 0, -_RAIL - 1, _RAIL)
        given += len(counts)
        yield counts


def _resample(blocks: Iterable[np.ndarray], ratio: float, length: int) -> Iterator[np.ndarray]:
    """The first and last samples are held beyond the ends, so a cropped cut gets no false edges."""
    import soxr

    stream = soxr.ResampleStream(1.0, ratio, 1, dtype="float32")
    first = last = None
    for block in blocks:
        first = block[0] if first is None else first
        last = block[-1]
        output = stream.resample_chunk(block - first)[:length]
        length -= len(output)
        yield output + first
    if first is not None and last is not None:
        tail = np.full(math.ceil(256 / min(ratio, 1)), last - first, np.float32)
        yield stream.resample_chunk(tail, last=True)[:length] + first


def interleave(channels: Sequence[Iterator[np.ndarray]]) -> Iterator[np.ndarray]:
    for blocks in zip(*channels, strict=True):
        if len(blocks[0]):
            yield np.stack(blocks, axis=1)
