"""All that `analyze` does: a table in, its analysis and a page of plots out."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from roughcast.api.outputs import refuse_to_overwrite
from roughcast.data.tables import read_table
from roughcast.learn.analysis import Analysis, analyse
from roughcast.learn.dataset.build import Dataset, build_dataset
from roughcast.learn.dataset.choices import Choices
from roughcast.learn.outliers import find_outliers
from roughcast.learn.problem import Problem
from roughcast.learn.scaling import allow_logs
from roughcast.report import account
from roughcast.report.effect_charts import Panel, interaction, main_effects
from roughcast.report.page import render_page
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import write_atomically

SIGNIFICANT = 0.05
_MAX_INTERACTION_PLOTS = 6
_MAX_NAMED = 10


@dataclass(frozen=True)
class Study:
    dataset: Dataset
    problem: Problem  # what was analysed
    analysis: Analysis
    outliers: list[int]  # rows of the dataset
    page: Path

    def summary(self) -> dict[str, Any]:
        analysis = self.analysis
        return {
            "rows": len(self.problem),
            "anova": {name: asdict(effect) for name, effect in analysis.anova.items()},
            "residual": asdict(analysis.residual),
            "interactions": [
                {"inputs": pair, **asdict(effect)} for pair, effect in analysis.interactions.items()
            ],
            "linear": asdict(analysis.linear),
            "outlier_lines": [self.dataset.lines[row] for row in self.outliers],
            "simulated": self.dataset.simulated,
            "report": str(self.page),
        }

    def verdict(self) -> str:
        anova = self.analysis.anova
        if all(effect.p is None for effect in anova.values()):
            return "No input can be tested: they change together, or no scatter is left to judge them by."
        clear = [name for name, effect in anova.items() if effect.p is not None and effect.p < SIGNIFICANT]
        clear.sort(key=lambda name: -anova[name].share)
        if not clear:
            return "No input has a clear effect on Ra (p below 0.05)."
        shares = ", ".join(f"{name} ({account.percent(anova[name].share)})" for name in clear)
        return f"Ra clearly depends on these, with their shares of its variation: {shares}."

    def cautions(self) -> list[str]:
        analysis, cautions = self.analysis, []
        if self.outliers:
            named = (
                f"{self.dataset.names[n]} has Ra {self.dataset.problem.ra[n]:.4g} µm" for n in self.outliers
            )
            kept = "It is included, and may swamp the effects; try --without-outliers."
            fate = kept if len(self.problem) == len(self.dataset.problem) else "It is left out, as asked."
            cautions += [f"Outlier: {name}. {fate}" for name in list(named)[:_MAX_NAMED]]
        if hidden := [name for name, effect in analysis.anova.items() if not effect.df]:
            cautions.append(
                f"{', '.join(hidden)}: confounded with other inputs; choose among them with --inputs."
            )
        if analysis.slopes:
            cautions.append(
                f"{', '.join(analysis.slopes)}: too many values for levels, so taken as straight lines."
            )
        total = analysis.residual.share + sum(effect.share for effect in analysis.anova.values())
        if abs(total - 1) > 0.05:
            cautions.append(f"The design is not balanced, so the shares add up to {100 * total:.0f} %.")
        return cautions

    def equation(self) -> str:
        linear = self.analysis.linear
        terms = (
            f" {'-' if weight < 0 else '+'} {abs(weight):.4g} × [{term}]"
            for term, weight in linear.coefficients.items()
            if weight is not None
        )
        return f"Ra = {linear.intercept:.4g}{''.join(terms)}"


def _interaction_plots(study: Study) -> list[Panel]:
    """The input with fewer levels gives the lines. Pairs that could not be tested are still worth a look."""
    factors, panels = study.analysis.factors, []
    names = list(factors)
    pairs = list(study.analysis.interactions) or [(a, b) for n, a in enumerate(names) for b in names[n + 1 :]]
    for pair in pairs[:_MAX_INTERACTION_PLOTS]:
        along, across = sorted(pair, key=lambda name: -len(factors[name].centres))
        svg = interaction(factors[along], factors[across], study.problem.ra)
        panels.append(Panel(f"{along}, by {across}", svg))
    return panels


def study_table(table: Path, page: Path, choices: Choices, without_outliers: bool = False) -> Study:
    rows = read_table(table)
    refuse_to_overwrite(rows, page)
    dataset = build_dataset(rows, replace(choices, settings_only=True))
    if not np.ptp(dataset.problem.ra):
        raise InputError(f"{table}: Ra is the same in every row, so there is nothing to analyse")
    outliers = find_outliers(allow_logs(dataset.problem), np.random.default_rng(0))
    problem = dataset.problem.take(~outliers) if without_outliers else dataset.problem
    if not np.ptp(problem.ra) or not np.ptp(problem.values, axis=0).any():
        raise InputError(f"{table}: Ra and at least one input must vary, or there is nothing to analyse")
    study = Study(dataset, problem, analyse(problem), np.flatnonzero(outliers).tolist(), page)
    text = render_page(
        "analysis.html.j2",
        study=study,
        dataset=dataset,
        reading=account.reading_of(dataset),
        significant=SIGNIFICANT,
        effects=main_effects(problem),
        interactions=_interaction_plots(study),
    )
    write_atomically(page, text)
    return study
