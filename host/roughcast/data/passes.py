"""The passes in a recording, measured by the same core that runs on a board."""

import math
import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from roughcast.core.features import FeatureExtractor, Pass
from roughcast.data.channels import per_channel
from roughcast.data.recordings import Progress, Recording, Span
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Chain

_LEAD_IN_S = 2  # of air, for the core to find its zero and the noise


def parse_span(text: str) -> Span:
    """FROM:TO in seconds."""
    try:
        start, stop = (float(part.replace(",", ".")) for part in re.split(r":|–|(?<=\d)\s*-", text))
    except ValueError:
        start = stop = math.nan
    if not 0 <= start < stop < math.inf:
        raise InputError(f"{text!r} is not a stretch of time: write FROM:TO in seconds, such as 1.5:3.5")
    return start, stop


def find_passes(
    recording: Recording,
    chain: Chain = Chain(),  # noqa: B008
    span: Span | None = None,
    zero: str | float | None = None,
    progress: Progress | None = None,
) -> list[Pass]:
    """The finished passes, timed from the first sample.

    `span` is taken as one steady cut, and is not zeroed unless `zero` is given. `zero` is a stretch of air
    ("0:0.5") or the level in air, in newtons. With no span, a stretch of air lets contact detection start in
    mid-cut, and a level makes the whole recording the span.
    """
    recording.check_rate(chain)
    air = parse_span(zero) if isinstance(zero, str) and ":" in zero else None
    if air:
        levels = [float(recording.trace(axis, air).mean()) for axis in recording.axes]
    else:
        levels = per_channel("zero", str(zero or 0), len(recording.axes), zero_allowed=True)
        span = span or (None if zero is None else (0, recording.seconds))
    rate, calibration, blocks = recording.stream(span=span, zero=levels if span else ())
    extractor, found = FeatureExtractor(rate, calibration, chain), []
    stretch = recording.stretch(span)
    start_s = stretch.start / recording.rate
    if span:
        extractor.control("span")
    elif air:
        first, last = (round(seconds * rate) for seconds in air)
        extractor.push(_lead_in(recording.stream()[2], range(first, max(last, first + 1)), _LEAD_IN_S * rate))
        start_s -= _LEAD_IN_S
    done = 0
    for frames in blocks:
        found += extractor.push(frames)
        done += len(frames)
        if progress:
            progress(done / rate / (len(stretch) / recording.rate))
    found += extractor.control("finish")
    return [
        replace(
            one,
            start_s=max(0.0, round(one.start_s + start_s, 6)),
            end_s=max(0.0, round(one.end_s + start_s, 6)),
        )
        for one in found
        if one.final
    ]


def _lead_in(blocks: Iterable[np.ndarray], air: range, length: int) -> np.ndarray:
    """`length` frames of air, made by running through its stretch forwards and backwards."""
    parts, at = [], 0
    for frames in blocks:
        parts.append(frames[max(0, air.start - at) : max(0, min(air.stop, air.start + length) - at)].copy())
        at += len(frames)
    frames = np.concatenate(parts)
    return np.pad(frames, ((0, length - len(frames)), (0, 0)), mode="symmetric")
