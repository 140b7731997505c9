"""`analyze`: the milling paper's table, and designs that are not tidy."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from statsmodels.formula.api import ols
from statsmodels.stats.anova import anova_lm


@pytest.fixture
def analyze(cli, save, tmp_path):
    def run(table, *options):
        path = save(table) if isinstance(table, pd.DataFrame) else table
        [result] = cli("analyze", path, "-o", tmp_path / "page.html", "--json", *options).rows
        return result

    return run


def test_the_milling_table_without_run_42(analyze, milling, tmp_path):
    result = analyze(milling, "--without-outliers")
    assert (result["rows"], result["outlier_lines"]) == (53, [43])
    for name, f, p, share in (
        ("spindle_rpm", 60.74, 2e-13, 0.470),
        ("depth_mm", 32.22, 2e-9, 0.250),
        ("feed_mm_min", 19.49, 8e-7, 0.151),
        ("pitch_mm", 0.68, 0.41, 0.003),
    ):
        effect = result["anova"][name]
        assert (round(effect["f"], 2), round(effect["share"], 3)) == (f, share)
        assert effect["p"] == pytest.approx(p, rel=0.25, abs=0)
    linear = result["linear"]
    assert round(linear["r2"], 4) == 0.7794
    scaled = [linear["scaled_intercept"], *linear["scaled_coefficients"].values()]
    assert scaled == pytest.approx([0.203, 0.273, -0.357, 0.208, 0.022], abs=0.001)
    assert (tmp_path / "page.html").read_text(encoding="utf-8").count("<svg") == 4 + 6


def test_an_outlier_is_named_and_kept_unless_asked(cli, milling, tmp_path):
    printed = cli("analyze", milling, "-o", tmp_path / "page.html").out
    assert "run 42" in printed
    assert "--without-outliers" in printed


def test_an_unbalanced_mixed_table_matches_the_formula_interface(analyze, turning, noise):
    table = turning.assign(
        hardness=200 * noise(turning), steel=np.resize(["a", "b"], 27), Fz=90 * noise(turning)
    )
    table = table.drop([0, 1, 5, 20])
    result = analyze(table)
    expected = anova_lm(ols("Ra ~ C(speed) + C(feed) + C(depth) + hardness + steel", table).fit(), typ=2)
    assert list(result["anova"]) == ["speed", "feed", "depth", "hardness", "steel"]
    for term, row in expected.drop("Residual").iterrows():
        effect = result["anova"][term.removeprefix("C(").removesuffix(")")]
        assert (effect["f"], effect["p"]) == pytest.approx((row["F"], row["PR(>F)"]))
    weights = ols("Ra ~ speed + feed + depth + hardness + steel", table).fit().params
    assert result["linear"]["intercept"] == pytest.approx(weights["Intercept"])
    assert result["linear"]["coefficients"]["feed"] == pytest.approx(weights["feed"])
    assert result["linear"]["coefficients"]["steel = b"] == pytest.approx(weights["steel[T.b]"])


def test_a_true_interaction_comes_first(analyze, turning):
    result = analyze(turning.assign(Ra=turning.Ra + (turning.speed == 200) * turning.depth * 3))
    assert result["interactions"][0]["inputs"] == ["speed", "depth"]
    assert result["interactions"][0]["p"] < 0.001


def test_confounded_inputs_get_no_f(analyze, turning):
    result = analyze(turning.assign(rpm=turning.speed * 10))
    assert result["anova"]["rpm"]["f"] is result["anova"]["speed"]["f"] is None
    assert result["anova"]["feed"]["f"] == pytest.approx(analyze(turning)["anova"]["feed"]["f"])
    assert result["linear"]["coefficients"]["rpm"] is None


def test_a_saturated_design_is_tested_by_slopes(analyze, noise):
    rows = [(a, b, (a + b) % 3, (a + 2 * b) % 3) for a, b in product(range(3), repeat=2)]
    table = pd.DataFrame(rows, columns=list("ABCD")) + 1
    result = analyze(table.assign(Ra=(1 + table.A) * noise(table, 0.02)))
    assert result["residual"]["df"] == 4
    assert result["anova"]["A"]["p"] < 0.001


def test_nothing_to_analyse(cli, save, turning, tmp_path):
    assert (
        "same in every row" in cli("analyze", save(turning.assign(Ra=1)), "-o", tmp_path / "p.html").refusal
    )
    assert "being read" in cli("analyze", save(turning), "-o", save(turning)).refusal
