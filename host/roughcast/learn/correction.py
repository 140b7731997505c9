"""How a change of lot, wheel or insert has moved log Ra, estimated from a few checks.

This is Bayesian linear regression on the checks' residuals. A handful of checks cannot fix a dozen slopes,
so it averages over hypotheses, from "nothing has changed" to "every slope has", each weighted by how well
it explains the checks. Where nothing has changed the correction is then close to none.
"""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import NamedTuple

import numpy as np

from roughcast.learn.problem import Floats

# The prior deviation in log Ra of each kind of term, for a typical value of its columns. Where there are
# several, each is a hypothesis.
SHIFT = 0.25  # the same everywhere
FURTHER_TERMS = {
    "gain": (0.3,),  # on the model's own deviation from its mean: the old pattern grows or fades
    "parameters": (0.03, 0.08),  # each one's slope
    "signals": (0.0, 0.08),  # all their slopes together, since they are mostly collinear
    "hidden": (0.0, 0.12),  # all the hidden units' output weights together
    "recipes": (0.02, 0.1),  # the offset of each recipe that was checked repeatedly
}
PRIOR_UNCHANGED, PRIOR_SHIFTED, PRIOR_RESHAPED = 0.35, 0.15, 0.5

# The checks' scatter as a multiple of what the model's interval says, and the prior odds of each.
NOISE_SCALES = {0.7: 2, 1.0: 4, 1.5: 3, 2.2: 2, 3.3: 1, 5.0: 0.5}

# Residuals follow Student's t with this many degrees of freedom, so that a mistyped one counts little.
DEGREES_OF_FREEDOM = 4
REWEIGHTING_ROUNDS = 8


class Design(NamedTuple):
    """The columns that a correction is a weighted sum of, with a row for each pass."""

    x: Floats
    terms: tuple[str, ...]  # of each column: "shift", or a key of FURTHER_TERMS


@dataclass(frozen=True)
class Correction:
    """The posterior, averaged over the hypotheses."""

    weights: Floats  # of the design's columns
    covariance: Floats
    noise_scale: float  # the checks' scatter as a multiple of the model's own

    def variance(self, x: Floats) -> Floats:
        """Of the correction at each row of a design."""
        return np.sum(x @ self.covariance * x, axis=1)


class _Posterior(NamedTuple):
    weights: Floats
    covariance: Floats
    log_evidence: float


def _hypotheses(terms: tuple[str, ...]) -> Iterator[tuple[float, Mapping[str, float]]]:
    """The prior probability of each, and the deviation that it gives each kind of term."""
    yield PRIOR_UNCHANGED, {}
    yield PRIOR_SHIFTED, {"shift": SHIFT}
    present = {term: choices for term, choices in FURTHER_TERMS.items() if term in terms}
    combinations = list(product(*present.values()))
    for deviations in combinations:
        yield (
            PRIOR_RESHAPED / len(combinations),
            {"shift": SHIFT} | dict(zip(present, deviations, strict=True)),
        )


def _prior(terms: tuple[str, ...], deviations: Mapping[str, float]) -> Floats:
    return np.array([deviations.get(term, 0.0) for term in terms])


class _Regression:
    """The sums of a weighted least-squares problem, which every hypothesis shares."""

    def __init__(self, x: Floats, residuals: Floats, noise: Floats) -> None:
        x, y = x / noise[:, None], residuals / noise
        self._gram, self._moments, self._squares, self._rows = x.T @ x, x.T @ y, float(y @ y), len(y)

    def posterior(self, prior: Floats, noise_scale: float = 1.0) -> _Posterior:
        """`prior` has the deviation of each column's weight."""
        both = np.outer(prior, prior)
        precision = np.eye(len(prior)) + both * self._gram / noise_scale**2
        covariance = both * np.linalg.inv(precision)
        weights = covariance @ self._moments / noise_scale**2
        misfit = (self._squares - weights @ self._moments) / noise_scale**2
        complexity = np.linalg.slogdet(precision)[1] + 2 * self._rows * np.log(noise_scale)
        return _Posterior(weights, covariance, float(-(misfit + complexity) / 2))


def _robust_noise(design: Design, residuals: Floats, noise: Floats) -> Floats:
    """Each check's deviation, raised where the other checks do not bear it out."""
    prior = _prior(design.terms, {"shift": SHIFT} | {term: fmean(d) for term, d in FURTHER_TERMS.items()})
    inflation = np.ones(len(residuals))
    for _ in range(REWEIGHTING_ROUNDS):
        fit = _Regression(design.x, residuals, noise * np.sqrt(inflation)).posterior(prior)
        squares = (residuals - design.x @ fit.weights) ** 2 + np.sum(design.x @ fit.covariance * design.x, 1)
        inflation = (DEGREES_OF_FREEDOM + squares / noise**2) / (DEGREES_OF_FREEDOM + 1)
    return noise * np.sqrt(inflation / np.median(inflation))  # the overall size is left to NOISE_SCALES


def fit_correction(design: Design, residuals: Floats, noise: Floats) -> Correction:
    """`residuals` are ln(measured / estimated), and `noise` their deviations by the model's interval."""
    regression = _Regression(design.x, residuals, _robust_noise(design, residuals, noise))
    fits, log_odds, scales = [], [], []
    for (probability, deviations), scale in product(_hypotheses(design.terms), NOISE_SCALES):
        fits.append(regression.posterior(_prior(design.terms, deviations), scale))
        log_odds.append(np.log(probability * NOISE_SCALES[scale]) + fits[-1].log_evidence)
        scales.append(scale)
    shares = np.exp(np.array(log_odds) - max(log_odds))
    shares /= shares.sum()
    weights = shares @ np.array([fit.weights for fit in fits])
    covariances = (fit.covariance + np.outer(fit.weights - weights, fit.weights - weights) for fit in fits)
    return Correction(
        weights=weights,
        covariance=np.asarray(sum(share * part for share, part in zip(shares, covariances, strict=True))),
        noise_scale=float(np.sqrt(shares @ np.square(scales))),
    )
