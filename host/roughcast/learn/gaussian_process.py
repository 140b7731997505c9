"""Gaussian-process regression of standardised log Ra, with priors that suit a few dozen machining trials.

    covariance = constant + power law + a curve for each input + interactions + group + scatter

One relevance for each input scales its share of the power law, of the curves and of the interactions alike:
an input with no main effect seldom has an interaction. Every size has a log-normal prior and is set to its
posterior mode. With so few rows, maximum likelihood alone would switch inputs on and off by chance.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from roughcast.learn.problem import Floats, Indices, Mask

MAX_ROWS_FOR_SIZES = 250
MAX_ROWS, MAX_CELLS = 1200, 14_000  # a longer table is sampled, to keep a fit within seconds
PAIRS_AT_ONCE = 50_000  # keeps the arrays of a prediction in the processor's cache
JITTER = 1e-5

# Medians of the priors, for one of three inputs; Ra and the inputs have unit deviation.
SLOPE, CURVE, DECAY, INTERACTION, SCATTER = 0.35, 0.22, 0.45, 0.45, 0.2
SENSOR_DISCOUNT = 0.67  # forces mostly repeat what the parameters say
RELEVANCE_SPREAD = 0.8
CURVE_LENGTH = 2.0
PRIOR_LIMIT = 5.0  # deviations


class Shape(NamedTuple):
    """How likeness falls with distance: `fall` gives the correlation, and its slope, at a sum of `gap`s."""

    gap: Callable[[Floats], Floats]
    fall: Callable[[Floats], tuple[Floats, Floats]]


def _exponential(distance: Floats) -> tuple[Floats, Floats]:
    correlation = np.exp(-distance)
    return correlation, -correlation


def _matern(squared_distance: Floats) -> tuple[Floats, Floats]:
    root = np.sqrt(3 * squared_distance)
    decay = np.exp(-root)
    return (1 + root) * decay, -1.5 * decay


# Rough lets each level of a factor have an effect of its own, as built-up edge or chatter give it.
ROUGH = Shape(np.abs, _exponential)
SMOOTH = Shape(np.square, _matern)


def _prior(measured: Mask) -> tuple[Floats, Floats]:
    """The sizes' logarithms are `median + spread @ z`, for standard normal z.

    The sizes are each column's slope, then its curve, then its decay, and last the interactions, the groups
    and the scatter. z has each column's relevance, then a factor on all slopes, all curves, all decays and
    all signals, and one on each of the last three sizes.
    """
    count = len(measured)
    peers = np.where(measured, measured.sum(), (~measured).sum())
    share = np.where(measured, SENSOR_DISCOUNT, 1.0) * np.sqrt(3 / peers)
    median = np.log(
        np.concatenate([SLOPE * share, CURVE * share, DECAY * share, [INTERACTION, SCATTER, SCATTER]])
    )
    relevance = RELEVANCE_SPREAD * np.kron([[1], [1], [0.7]], np.eye(count))
    parts = np.kron(np.diag([1, 1, 0.6]), np.ones((count, 1)))
    spread = np.zeros((3 * count + 3, count + 7))
    spread[:-3, :-3] = np.column_stack([relevance, parts, np.tile(measured, 3)])
    spread[-3:, -3:] = np.eye(3)
    return median, spread


def _invert(covariance: Floats) -> tuple[Floats, float]:
    """The inverse, and half the log-determinant."""
    # The search tries sizes so large that rounding would otherwise make the matrix indefinite.
    factor, _ = lapack.dpotrf(covariance + np.diag(1e-10 * covariance.diagonal()), lower=True)
    lower, _ = lapack.dpotri(factor, lower=True)
    inverse = lower + lower.T
    np.fill_diagonal(inverse, lower.diagonal())
    return inverse, float(np.log(factor.diagonal()).sum())


class GaussianProcess:
    def __init__(
        self, x: Floats, y: Floats, groups: Indices, measured: Mask, shape: Shape, rng: np.random.Generator
    ) -> None:
        self._shape = shape
        rows = rng.permutation(len(y))
        few = rows[:MAX_ROWS_FOR_SIZES]
        self._sizes = self._likeliest_sizes(x[few], y[few], groups[few], measured)

        most = min(MAX_ROWS, MAX_CELLS // max(x.shape[1], 1))
        self.rows = np.sort(rows[:most])  # those that it is conditioned on
        self._x, self._groups = np.asfortranarray(x[self.rows]), groups[self.rows]
        covariance = np.vstack([*self._covariances(self._x)]) + self._scatter(self._sizes, self._groups)
        self.precision, _ = _invert(covariance)
        self.dual = self.precision @ y[self.rows]

    def predict(self, x: Floats) -> Floats:
        return np.concatenate([block @ self.dual for block in self._covariances(x)])

    def doubt(self, x: Floats) -> Floats:
        """The deviation expected of a new row's miss, as a multiple of that of a typical training row's."""
        own = [self._signal(self._sizes, row, row, *self._pairs(row, row))[0].item() for row in x[:, None]]
        cross = np.vstack([*self._covariances(x)])
        variance = own + self._sizes[-2:].sum() + JITTER - np.sum(cross @ self.precision * cross, axis=1)
        return np.sqrt(variance * np.median(self.precision.diagonal()))

    def misses(self) -> Floats:
        """For each of `rows`, its y less what the other groups say that it should be."""
        same_group = self._groups[:, None] == self._groups
        return np.linalg.solve(self.precision * same_group, self.dual).astype(float)

    def _pairs(self, a: Floats, b: Floats) -> tuple[Floats, Floats]:
        """For each column, and each pair of rows: the gap, and the correlation of that column's own curve."""
        gaps = self._shape.gap(np.ascontiguousarray(a.T)[:, :, None] - np.ascontiguousarray(b.T)[:, None, :])
        gaps = gaps.reshape(a.shape[1], len(a) * len(b))
        return gaps, self._shape.fall(gaps / self._shape.gap(np.array(CURVE_LENGTH)))[0]

    def _signal(
        self, sizes: Floats, a: Floats, b: Floats, gaps: Floats, curves: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """The covariance without scatter, then the interactions' correlation and its slope."""
        slope, curve, decay = sizes[:-3].reshape(3, -1)
        correlation, fall = self._shape.fall(decay @ gaps)
        bends = (curve @ curves + sizes[-3] * correlation).reshape(len(a), len(b))
        return 1 + (a * slope) @ b.T + bends, correlation, fall

    @staticmethod
    def _scatter(sizes: Floats, groups: Indices) -> Floats:
        return sizes[-2] * (groups[:, None] == groups) + (sizes[-1] + JITTER) * np.eye(len(groups))

    def _covariances(self, x: Floats) -> Iterator[Floats]:
        """With the training rows, for a block of `x` at a time."""
        step = max(PAIRS_AT_ONCE // max(self._x.size, 1), 1)
        for block in np.split(x, range(step, len(x), step)):
            yield self._signal(self._sizes, block, self._x, *self._pairs(block, self._x))[0]

    def _likeliest_sizes(self, x: Floats, y: Floats, groups: Indices, measured: Mask) -> Floats:
        median, spread = _prior(measured)
        gaps, curves = self._pairs(x, x)
        same_group = groups[:, None] == groups

        def cost(z: Floats) -> tuple[float, Floats]:
            sizes = np.exp(2 * (median + spread @ z))
            signal, correlation, fall = self._signal(sizes, x, x, gaps, curves)
            precision, half_log_determinant = _invert(signal + self._scatter(sizes, groups))
            dual = precision @ y
            pull = precision - np.outer(dual, dual)
            flat = pull.ravel()
            by_size = np.concatenate(
                [
                    np.sum(x * (pull @ x), axis=0),
                    curves @ flat,
                    sizes[-3] * (gaps @ (flat * fall)),
                    [correlation @ flat, pull[same_group].sum(), pull.trace()],
                ]
            )
            return float(y @ dual + z @ z) / 2 + half_log_determinant, spread.T @ (by_size * sizes) + z

        start = np.zeros(spread.shape[1])
        bounds = [(-PRIOR_LIMIT, PRIOR_LIMIT)] * len(start)
        options = {"maxiter": 40, "ftol": 1e-4}
        mode = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=bounds, options=options).x
        return np.exp(2 * (median + spread @ mode))
