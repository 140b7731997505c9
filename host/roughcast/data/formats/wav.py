"""The channels of a WAV file, as fractions of its full scale."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from roughcast.data.formats.arrays import Array
from roughcast.data.limits import check_limit
from roughcast_codegen.tables.file_limits import MAX_LOADED_BYTES

FULL_SCALE = "FS"


class _Fractions:
    """Slices of integer samples, scaled to the range -1 to 1. Only 8-bit samples are unsigned."""

    def __init__(self, samples: np.ndarray) -> None:
        self.samples = samples
        self.full_scale = 2.0 ** (8 * samples.itemsize - 1)

    def __getitem__(self, part: slice) -> np.ndarray:
        return self.samples[part] / self.full_scale - (self.samples.dtype.kind == "u")


def wav_arrays(path: Path, cleanup: ExitStack) -> Iterator[Array]:
    from scipy.io import wavfile

    check_limit(path, path.stat().st_size, MAX_LOADED_BYTES, "bytes in a WAV file")
    rate, samples = wavfile.read(path)
    scaled = samples if samples.dtype.kind == "f" else _Fractions(samples)
    yield Array("channel", samples.shape, lambda: scaled, FULL_SCALE, rate)
