"""An input seen as the factor of an experiment: its levels, or bands of its values where it has many."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from roughcast.learn.problem import Floats, Indices, Mask
from roughcast_codegen.model import Input

_MAX_LEVELS = 10
_BANDS = 4


class Factor(NamedTuple):
    item: Input
    values: Floats
    levels: Indices  # of each row
    centres: Floats  # of each level
    stepped: bool  # whether the levels are the values themselves

    def means(self, ra: Floats, rows: Mask | slice = slice(None)) -> Floats:
        """Mean Ra at each level; NaN where `rows` has none."""
        means = pd.Series(ra[rows]).groupby(self.levels[rows]).mean()
        return np.asarray(means.reindex(range(len(self.centres))), float)


def factor_of(item: Input, values: Floats) -> Factor:
    distinct, levels = np.unique(values, return_inverse=True)
    if item.levels:
        return Factor(item, values, values.astype(np.intp), np.arange(float(len(item.levels))), True)
    if len(distinct) <= min(_MAX_LEVELS, len(values) / 2):
        return Factor(item, values, levels, distinct, True)
    edges = np.quantile(values, np.arange(1, _BANDS) / _BANDS)
    levels = np.unique(np.searchsorted(edges, values), return_inverse=True)[1]
    return Factor(item, values, levels, np.bincount(levels, values) / np.bincount(levels), False)
