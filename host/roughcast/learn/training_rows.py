"""The rows that a model file keeps of its training."""

import numpy as np

from roughcast.learn.problem import Floats
from roughcast_codegen.model import TrainingRows

MAX_ROWS = 2000  # enough to map where the model has been; with 32 inputs, about 1.5 MB of the file


def keep_rows(values: Floats, ra: Floats) -> TrainingRows:
    """All the rows, or as many as fit, evenly spread through the table."""
    kept = np.linspace(0, len(ra) - 1, min(len(ra), MAX_ROWS)).round().astype(int)
    return TrainingRows(tuple(map(tuple, values[kept].tolist())), tuple(ra[kept].tolist()))
