"""Capability, control limits and the agreement of checks, from passes as `read_log` gives them."""

from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
import pandas as pd

INTERVAL_HALF_WIDTH = NormalDist().inv_cdf(0.95)  # of a reading's 90 % interval, in standard deviations
MIN_PASSES_FOR_CPK = 25  # the customary least: with fewer, Cpk is uncertain by more than 30 %
MIN_CHECKS_FOR_BIAS = 5  # fewer say more about the parts than about the model
INTERVAL_WEIGHT = 5  # in checks: the intervals keep a few that agree by luck from hiding the scatter
MOVING_RANGE_FACTOR = 2.66  # three standard deviations, in mean moving ranges of two passes


@dataclass(frozen=True)
class Agreement:
    """How profilometer checks compared with the estimates that the board gave before it knew them."""

    checks: int
    error: float  # the mean absolute error, as a fraction of the measured value
    bias: float  # how much rougher the parts measured than estimated, as a fraction
    coverage: float  # the share of checks inside the 90 % interval
    ok_but_bad: int  # passes judged `ok` that measured outside their limits


@dataclass(frozen=True)
class Capability:
    """Cpk by the overall standard deviation, which includes wear between dressings."""

    cpk: float
    cpk_of_estimates: float | None  # what the estimates alone would claim; None if they never vary
    mean_um: float
    std_um: float


@dataclass(frozen=True)
class ControlLimits:
    """Those of an individuals chart of the estimates."""

    centre_um: float
    lower_um: float
    upper_um: float


def _log_residuals(passes: pd.DataFrame) -> pd.Series:
    return np.log(passes["measured_um"] / passes["ra_um"]).dropna()


def measured_bad(passes: pd.DataFrame) -> pd.Series:
    """Whether each pass has a check that lies outside its limits."""
    return (passes["measured_um"] > passes["ra_max_um"]) | (passes["measured_um"] < passes["ra_min_um"])


def agreement(passes: pd.DataFrame) -> Agreement | None:
    """None if no pass has both an estimate and a check."""
    checked = passes[passes["measured_um"].notna() & passes["ra_um"].notna()]
    if checked.empty:
        return None
    return Agreement(
        checks=len(checked),
        error=float((checked["ra_um"] / checked["measured_um"] - 1).abs().mean()),
        bias=float(np.expm1(_log_residuals(checked).mean())),
        coverage=float(checked["measured_um"].between(checked["low_um"], checked["high_um"]).mean()),
        ok_but_bad=int((measured_bad(checked) & (checked["verdict"] == "ok")).sum()),
    )


def _cpk(mean: float, std: float, lower: float | None, upper: float | None) -> float:
    return min(upper - mean if upper else np.inf, mean - lower if lower else np.inf) / (3 * std)


def capability(passes: pd.DataFrame, lower_um: float | None, upper_um: float | None) -> Capability | None:
    """The Cpk of the parts, not of their estimates. None with no limit, or too few passes.

    Estimates lack the scatter that the model cannot explain, so that is added back for each part that was not
    measured. The intervals give it, and as checks come, their scatter takes over. Where the checks show a
    bias, the worse of the figures with and without it is given.
    """
    passes = passes[["ra_um", "low_um", "high_um", "measured_um"]].dropna(how="all")
    if len(passes) < MIN_PASSES_FOR_CPK or not (lower_um or upper_um):
        return None
    unexplained = np.log(passes["high_um"] / passes["low_um"]) / (2 * INTERVAL_HALF_WIDTH)
    factors = [1.0]
    if len(residuals := _log_residuals(passes)) >= MIN_CHECKS_FOR_BIAS:
        trust = len(residuals) / (len(residuals) + INTERVAL_WEIGHT)
        unexplained = np.sqrt(trust * residuals.var() + (1 - trust) * unexplained**2)
        factors.append(np.exp(residuals.mean()))
    unexplained = unexplained.where(passes["measured_um"].isna(), 0.0)
    estimates = passes["ra_um"]
    claimed = _cpk(estimates.mean(), estimates.std(), lower_um, upper_um) if estimates.nunique() > 1 else None
    candidates = []
    for factor in factors:
        values = passes["measured_um"].fillna(factor * estimates)
        mean, std = float(values.mean()), float(np.sqrt(values.var() + ((values * unexplained) ** 2).mean()))
        if std > 0:
            candidates.append(Capability(_cpk(mean, std, lower_um, upper_um), claimed, mean, std))
    return min(candidates, key=lambda candidate: candidate.cpk, default=None)


def control_limits(passes: pd.DataFrame) -> ControlLimits | None:
    """None if there are too few estimates to tell the usual scatter."""
    estimates = passes["ra_um"].dropna()
    if len(estimates) < MIN_PASSES_FOR_CPK:
        return None
    centre, reach = float(estimates.mean()), MOVING_RANGE_FACTOR * float(estimates.diff().abs().mean())
    return ControlLimits(centre, max(centre - reach, 0.0), centre + reach)
