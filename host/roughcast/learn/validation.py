"""Which rows to hold out, and what their residuals say: the interval, and whether a model is of any use."""

from __future__ import annotations

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from roughcast.learn.problem import MIN_ROWS, Floats, Indices, Mask, Problem
from roughcast.learn.results import HeldOut

FOLDS = 5
COVERAGE = 0.9
MIN_HALF_WIDTH = 0.005  # in log Ra: no profilometer repeats better
FORWARD_CUTS = (0.55, 0.75, 1.0)  # each stretch between two of these is predicted from all before it
MIN_EVIDENCE = 11.0  # twice the log of a likelihood ratio; shuffled Ra reaches it about once in 200
MIN_GAIN = 0.05  # the share of the mean's error that a useful model removes


class Split(NamedTuple):
    known: Mask
    held: Mask


def grouped_splits(groups: Indices, rng: np.random.Generator) -> list[Split]:
    labels, group = np.unique(groups, return_inverse=True)
    folds = rng.permutation(len(labels))[group] % FOLDS
    return [Split(folds != fold, folds == fold) for fold in np.unique(folds)]


def forward_splits(problem: Problem, outliers: Mask) -> list[Split]:
    """Later passes from earlier ones. Random folds let a model read a pass's wear off its neighbours."""
    if (order := problem.order) is None:
        return []
    cuts = np.quantile(order, FORWARD_CUTS, method="lower")
    settings = problem.values[:, [item.settable for item in problem.inputs]]
    splits = []
    for start, end in pairwise(cuts):
        known = order <= start
        # A table run in order of its settings would test new settings, which a board flags, and not time.
        low, high = settings[known].min(axis=0), settings[known].max(axis=0)
        held = ~known & (order <= end) & ((low <= settings) & (settings <= high)).all(axis=1)
        if known.sum() >= MIN_ROWS and (held & ~outliers).any():
            splits.append(Split(known, held))
    return splits


def half_width(residuals: Floats) -> float:
    """In log Ra. A further miss exceeds the k-th smallest of n with a chance of 1 - k / (n + 1)."""
    return float(np.quantile(np.abs(residuals), COVERAGE, method="weibull").clip(MIN_HALF_WIDTH))


def log_residuals(held_out: HeldOut) -> Floats:
    return np.log(held_out.measured / held_out.predicted)[~held_out.outlier]


def gather(
    problem: Problem,
    splits: list[Split],
    predictions: list[Floats],
    outliers: Mask,
    width: float | None = None,
) -> HeldOut:
    """Each split's predictions, in the order of the rows. With no `width`, the other folds set it."""
    rows = np.concatenate([np.flatnonzero(split.held) for split in splits])
    by_row = rows.argsort()
    rows, predicted = rows[by_row], np.concatenate(predictions)[by_row]
    fold = np.repeat(np.arange(len(splits)), [len(part) for part in predictions])[by_row]
    measured, outlier = problem.ra[rows], outliers[rows]
    residuals = np.log(measured / predicted)
    widths = [width or half_width(residuals[(fold != index) & ~outlier]) for index in range(len(splits))]
    ratio = np.exp(widths)[fold]
    return HeldOut(rows, fold, measured, predicted, predicted / ratio, predicted * ratio, outlier)


def _independent_rows(residuals: Floats, groups: Indices) -> float:
    """Rows of a group that miss alike count as one."""
    sums = np.bincount(np.unique(groups, return_inverse=True)[1], residuals)
    likeness = float(sums @ sums / (residuals @ residuals + 1e-12))
    return max(len(residuals) / max(likeness, 1), len(sums))


def is_useful(problem: Problem, held_out: HeldOut) -> bool:
    """Whether the model residuals by less than the other folds' mean does, beyond what luck would explain."""
    residuals, kept = log_residuals(held_out), ~held_out.outlier
    ra, folds = np.log(problem.ra[kept]), held_out.fold[kept]
    means = np.array([ra[folds != fold].mean() for fold in range(folds.max() + 1)])
    if (plain := np.abs(ra - means[folds]).mean()) < MIN_HALF_WIDTH:
        return False
    # Sizes, not squares: one wild miss should widen the interval, and not condemn the model.
    share = max(np.abs(residuals).mean() / plain, 1e-12)
    evidence = -2 * _independent_rows(residuals, problem.groups[kept]) * np.log(share)
    return bool(share < 1 - MIN_GAIN and evidence > MIN_EVIDENCE)
