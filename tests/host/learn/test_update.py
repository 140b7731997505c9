"""`update`, on a made-up turning process whose law is known."""

import json
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pytest import approx

from roughcast import InputError, load_model, save_model
from roughcast.api.predict import predict
from roughcast.api.train import train
from roughcast.api.update import update
from roughcast_codegen.model import MeasuredSetting
from roughcast_codegen.model_file import model_id

V1 = Path(__file__).parents[2] / "released" / "v1"
DESIGN = pd.DataFrame(
    product((100, 150, 220), (0.1, 0.15, 0.25), (0.5, 1, 2)), columns=["speed", "feed", "depth"]
)
RECIPE = DESIGN.iloc[[13]]


def passes(settings=DESIGN, factor=1.0, seed=0, rows=None):
    random = np.random.default_rng(seed)
    table = settings.sample(rows or len(settings), replace=rows is not None, random_state=random)
    ra = 40 * table.feed * table.depth**0.3 / table.speed**0.3 * random.lognormal(0, 0.04, len(table))
    return table.assign(Ra=ra * (factor(table) if callable(factor) else factor)).reset_index(drop=True)


@pytest.fixture(scope="module")
def model():
    return train(passes()).model


def test_six_checks_correct_a_shift_and_the_new_file_names_its_parent(cli, model, tmp_path):
    passes(factor=1.25, seed=1, rows=6).to_csv(tmp_path / "new.csv", index=False)
    old, new = save_model(model, tmp_path / "old.json"), tmp_path / "new.json"
    [result] = cli("update", old, tmp_path / "new.csv", "-o", new, "--json").rows
    assert (result["updated"], result["checks"], result["bias_before"]) == (True, 6, approx(-0.2, abs=0.04))
    assert result["error_after"] < 0.08 < 0.15 < result["error_before"]
    label = json.loads(new.read_text(encoding="utf-8"))
    assert (label["id"], label["parent"]) == (result["id"], f"{model_id(model):08x}")
    figures = predict(new, passes(factor=1.25, seed=2)).attrs
    assert (figures["error"] < 0.06, figures["coverage"] > 0.85) == (True, True)
    assert "learnt from 6 of these 6" in cli("update", new, tmp_path / "new.csv", "-o", old).refusal
    assert "being read" in cli("update", old, tmp_path / "new.csv", "-o", old).refusal


def test_it_learns_a_changed_slope(model):
    def steeper(table):
        return (table.feed / 0.15) ** 0.6

    new = update(model, passes(factor=steeper, seed=1, rows=12)).model
    later = passes(factor=steeper, seed=2)
    assert predict(new, later).attrs["error"] < 0.06 < 0.15 < predict(model, later).attrs["error"]


def test_where_nothing_changed_it_mostly_keeps_the_old_model_and_does_no_harm(model):
    results = [update(model, passes(seed=seed, rows=6)) for seed in range(1, 13)]
    later = passes(seed=99, rows=200)
    errors = [predict(result.model, later).attrs["error"] for result in results]
    assert sum(result.model is model for result in results) >= 8
    assert np.mean(errors) < 1.05 * predict(model, later).attrs["error"]


def test_more_scatter_widens_the_interval(model):
    def scatter(table):
        return np.resize([0.8, 1.25], len(table))

    result = update(model, passes(factor=scatter, seed=1, rows=20))
    assert predict(result.model, passes(factor=scatter, seed=2)).attrs["coverage"] > 0.85


@pytest.mark.parametrize("slip", [10, 0.1])
def test_a_mistyped_check_is_named_and_does_not_move_the_model(model, slip):
    checks = passes(RECIPE, 1.25, seed=1, rows=7)
    checks.loc[3, "Ra"] *= slip
    result = update(model, checks)
    later = predict(result.model, passes(RECIPE, 1.25, seed=2, rows=50))
    assert (result.outliers, later.attrs["bias"]) == (["row 3"], approx(0, abs=0.05))
    assert set(later["flags"]) == {()}


def test_checks_at_one_recipe_leave_the_others_less_certain_than_it(model):
    new = update(model, passes(RECIPE, 1.3, seed=1, rows=30)).model
    estimates = predict(new, DESIGN)
    widths = estimates.high_um / estimates.ra_um
    assert widths[13] < widths[0]
    assert widths[0] > model.interval[1]


def test_a_rough_check_marks_its_setting_and_running_it_again_clears_that_recipe(model):
    checks = pd.concat([passes(DESIGN[:12], seed=1), passes(DESIGN[26:], 2.5)])
    marked = update(model, checks).model
    nearby = DESIGN[26:].assign(feed=0.24)
    assert predict(marked, pd.concat([DESIGN[26:], nearby, RECIPE]))["flags"].tolist() == [
        ("rough_trial",), ("rough_trial",), ()
    ]  # fmt: skip
    near = MeasuredSetting({"feed": (0.2, 0.3)}, rough=True)
    cleared = update(replace(model, measured_settings=(near,)), passes(DESIGN[26:], seed=3, rows=3)).model
    assert predict(cleared, pd.concat([DESIGN[26:], nearby]))["flags"].tolist() == [(), ("rough_trial",)]


def test_a_rough_setting_that_measures_rough_again_is_never_cleared_at_its_old_estimate(model):
    near, again = MeasuredSetting({"feed": (0.2, 0.3)}, rough=True), passes(DESIGN[26:], 1.45, seed=3, rows=8)
    checks = pd.concat([passes(DESIGN[:6], seed=1), again])
    new = predict(update(replace(model, measured_settings=(near,)), checks).model, again)
    assert set(new["flags"]) == {("rough_trial",)} or abs(new.attrs["bias"]) < 0.05


def test_checks_beyond_the_trained_range_extend_it(model):
    beyond = DESIGN.assign(speed=DESIGN.speed * 1.3)
    new = update(model, passes(beyond, 1.25, seed=1)).model
    assert any("out_of_range" in flags for flags in predict(model, beyond)["flags"])
    assert set(predict(new, beyond)["flags"]) == {()}


def test_a_network_of_the_papers_can_be_updated():
    old = train(passes(), trainer="adaptive", iterations=1500).model
    new, later = update(old, passes(factor=1.3, seed=1, rows=8)).model, passes(factor=1.3, seed=2)
    assert predict(new, later).attrs["error"] < 0.1 < 0.2 < predict(old, later).attrs["error"]


def test_too_few_checks_and_no_measurements_are_refused(model):
    with pytest.raises(InputError, match="at least 3 measured passes, and has 2"):
        update(model, passes(seed=1, rows=2))
    with pytest.raises(InputError, match="no measured Ra"):
        update(model, DESIGN)


def test_a_version_1_model_needs_its_table_and_learns_from_a_logs_checks(cli, tmp_path):
    lines = (V1 / "log.jsonl").read_text(encoding="utf-8").splitlines()
    logged = [json.loads(line) for line in lines]
    checks = [
        {"log_version": 2, "event": "check", "measured_um": 1.3 * one["ra_um"]}
        | {key: one[key] for key in ("time", "boot", "pass")}
        for one in logged
    ]
    (tmp_path / "log.jsonl").write_text("\n".join([*lines, *map(json.dumps, checks), ""]), encoding="utf-8")
    old = load_model(V1 / "model.json")
    ends = {item.name: np.linspace(*item.trained, 9) for item in old.inputs}
    pd.DataFrame(ends).assign(Ra=1.0).to_csv(tmp_path / "trials.csv", index=False)

    command = ("update", V1 / "model.json", tmp_path / "log.jsonl", "-o", tmp_path / "new.json")
    assert "--table" in cli(*command).refusal
    assert "corrected estimates" in cli(*command, "--table", tmp_path / "trials.csv").out
    assert predict(tmp_path / "new.json", tmp_path / "log.jsonl").attrs["bias"] == approx(0, abs=0.03)
    assert "no pass is of lot 'B'" in cli(*command, "--table", tmp_path / "trials.csv", "--lot", "B").refusal
