"""Labels: a number for each row, which rows of one group share."""

from __future__ import annotations

import numpy as np
import scipy

from roughcast.learn.problem import Floats, Indices

SIGNIFICANCE = 0.01  # the chance with which a test of this package may see a pattern in noise


def labels_of(rows: Floats | Indices) -> Indices:
    """The same number for rows that agree, counted in order of first appearance."""
    _, first, inverse = np.unique(rows, axis=0, return_index=True, return_inverse=True)
    return first.argsort().argsort()[inverse.ravel()]


def count(labels: Indices) -> int:
    """How many different labels there are."""
    return len(np.unique(labels))


def run_labels(labels: Indices) -> Indices:
    """A new number wherever the label changes from one row to the next."""
    return np.cumsum(np.diff(labels, prepend=labels[:1]) != 0)


def differs_between(values: Floats, labels: Indices) -> bool:
    """Whether rows with one label are more alike than chance explains: an analysis of variance on ranks."""
    ranks = scipy.stats.rankdata(values) - (len(values) + 1) / 2
    labels = labels_of(labels)
    groups = count(labels)
    if not 1 < groups < len(values):
        return False
    between = float(np.sum(np.bincount(labels, ranks) ** 2 / np.bincount(labels)))
    within, freedom = float(ranks @ ranks) - between, len(values) - groups
    return bool(
        between / (groups - 1) > scipy.stats.f.isf(SIGNIFICANCE, groups - 1, freedom) * within / freedom
    )
