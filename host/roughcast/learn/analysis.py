"""Which inputs move Ra: a factorial ANOVA and the milling paper's regression."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from statsmodels.regression.linear_model import OLS

from roughcast.learn.factors import Factor, factor_of
from roughcast.learn.problem import Floats, Problem

_MAX_INTERACTING = 6  # the strongest inputs, whose pairs are tried
_NOTHING = 1e-12  # of the total sum of squares


@dataclass(frozen=True)
class Effect:
    """`f` and `p` are None where the term is confounded with others, or no scatter is left."""

    df: int
    sum_of_squares: float
    share: float  # of the total sum of squares
    f: float | None
    p: float | None


@dataclass(frozen=True)
class Regression:
    """A category has a term for each level after its first. None marks a term that repeats earlier ones."""

    r2: float
    rmse_um: float
    intercept: float
    coefficients: dict[str, float | None]  # um for each unit of the input
    scaled_intercept: float
    scaled_coefficients: dict[str, float | None]  # with the inputs and Ra scaled from 0 to 1, as in the paper


@dataclass(frozen=True)
class Analysis:
    factors: dict[str, Factor]
    slopes: list[str]  # the inputs that enter as a straight line, not level by level
    anova: dict[str, Effect]
    residual: Effect
    interactions: dict[tuple[str, str], Effect]  # each added alone to the main effects
    linear: Regression


def _unit_scaled(values: Floats) -> Floats:
    return (values - values.min()) / np.ptp(values)


def _terms(factor: Factor, as_slope: bool) -> Floats:
    if as_slope:
        return _unit_scaled(factor.values)[:, None]
    return (factor.levels[:, None] == np.arange(1, len(factor.centres))).astype(float)


def _independent(terms: Floats) -> list[int]:
    """The columns that add something to those before them."""
    basis = np.empty((len(terms), 0))
    kept: list[int] = []
    for index, column in enumerate(terms.T):
        rest = column - basis @ (basis.T @ column)
        if (length := np.linalg.norm(rest)) > 1e-6 * np.linalg.norm(column):
            basis, kept = np.column_stack([basis, rest / length]), [*kept, index]
    return kept


def _with_constant(ra: Floats, blocks: list[Floats]) -> Floats:
    return np.column_stack([np.ones(len(ra)), *blocks])


def _fit(ra: Floats, blocks: list[Floats]) -> Any:
    """Dropping repeated columns keeps the degrees of freedom right in a confounded design."""
    terms = _with_constant(ra, blocks)
    return OLS(ra, terms[:, _independent(terms)]).fit()


def _effect(full: Any, reduced: Any) -> Effect:
    df = round(reduced.df_resid - full.df_resid)
    explained = max(float(reduced.ssr - full.ssr), 0.0) if df else 0.0
    f = p = None
    if df and full.df_resid and full.ssr > _NOTHING * full.centered_tss:
        f, p = (max(float(number), 0.0) for number in full.compare_f_test(reduced)[:2])
    return Effect(df, explained, explained / float(full.centered_tss), f, p)


def _regression(factors: dict[str, Factor], ra: Floats) -> Regression:
    columns: dict[str, Floats] = {}
    for name, factor in factors.items():
        levels = {f"{name} = {level}": factor.levels == n for n, level in enumerate(factor.item.levels) if n}
        columns |= {term: rows.astype(float) for term, rows in (levels or {name: factor.values}).items()}
    scaled = [_unit_scaled(values) for values in columns.values()]
    fit, span = _fit(_unit_scaled(ra), scaled), float(np.ptp(ra))
    kept = [list(columns)[index - 1] for index in _independent(_with_constant(ra, scaled))[1:]]
    weights = dict(zip(kept, map(float, fit.params[1:]), strict=True))
    natural = {term: weight * span / float(np.ptp(columns[term])) for term, weight in weights.items()}
    at_least = sum(weight * columns[term].min() for term, weight in natural.items())
    return Regression(
        r2=float(fit.rsquared),
        rmse_um=span * float(np.sqrt(fit.ssr / len(ra))),
        intercept=float(ra.min() + span * fit.params[0] - at_least),
        coefficients=dict.fromkeys(columns) | natural,
        scaled_intercept=float(fit.params[0]),
        scaled_coefficients=dict.fromkeys(columns) | weights,
    )


def _interactions(
    ra: Floats, terms: dict[str, Floats], anova: dict[str, Effect]
) -> dict[tuple[str, str], Effect]:
    strongest = sorted((name for name in anova if anova[name].df), key=lambda name: -anova[name].share)
    mains, effects = _fit(ra, list(terms.values())), {}
    for one, other in combinations([name for name in anova if name in strongest[:_MAX_INTERACTING]], 2):
        products = (terms[one][:, :, None] * terms[other][:, None, :]).reshape(len(ra), -1)
        effects[one, other] = _effect(_fit(ra, [*terms.values(), products]), mains)
    tested = [pair for pair, effect in effects.items() if effect.p is not None]
    return {pair: effects[pair] for pair in sorted(tested, key=lambda pair: effects[pair].p or 0)}


def analyse(problem: Problem) -> Analysis:
    """Type II sums of squares: each input is judged after all the others. Ra and some input must vary."""
    pairs, ra = zip(problem.inputs, problem.values.T, strict=True), problem.ra
    factors = {item.name: factor_of(item, values) for item, values in pairs if np.ptp(values)}
    continuous = [name for name, factor in factors.items() if not factor.stepped]
    for slopes in (continuous, [name for name, factor in factors.items() if not factor.item.levels]):
        terms = {name: _terms(factor, name in slopes) for name, factor in factors.items()}
        if (full := _fit(ra, list(terms.values()))).df_resid:
            break  # a saturated design, such as an L9 of four factors, leaves no scatter to judge levels by
    anova = {
        name: _effect(full, _fit(ra, [terms[other] for other in terms if other != name])) for name in terms
    }
    residual = Effect(round(full.df_resid), float(full.ssr), float(full.ssr / full.centered_tss), None, None)
    return Analysis(
        factors, slopes, anova, residual, _interactions(ra, terms, anova), _regression(factors, ra)
    )
