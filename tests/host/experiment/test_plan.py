import csv
from collections import Counter

import numpy as np
import pytest

from roughcast.data.tables import read_table
from roughcast.experiment.design import parse_factor, plan_runs

FACTORS = [
    "-f",
    "wheel_speed_rpm=500,2000,5000",
    "-f",
    "work_speed_mm_min=100,200,500",
    "-f",
    "depth_um=50,100,150",
]


def test_each_replicate_holds_every_combination_between_evenly_spread_centre_points(cli, tmp_path):
    rows = cli("plan", tmp_path / "runs.csv", *FACTORS, "--replicates", 2, "--json").rows
    runs = [tuple(row["parameters"].values()) for row in rows]
    assert [runs.pop(place) for place in (56, 28, 0)] == [(2000, 200, 100)] * 3
    assert set(Counter(runs[:27]).values()) == {1} and set(runs[:27]) == set(runs[27:])
    assert runs[:27] != runs[27:]

    table = read_table(tmp_path / "runs.csv")
    assert list(table.frame["depth_um"]) == [row["parameters"]["depth_um"] for row in rows]
    assert table.text["recording"].nunique() == 57 and table.frame[table.column("Ra")].isna().all()


def test_no_factor_follows_the_run_order():
    factors = [parse_factor(text) for text in FACTORS[1::2]]
    orders = [plan_runs(factors, 1, 0, seed) for seed in range(10)]
    assert len(set(map(tuple, orders))) == 10
    for runs in orders:  # one plain shuffle in two has a correlation above 0.25
        assert np.abs(np.corrcoef(np.arange(27), np.transpose(runs))[0, 1:]).max() < 0.15


def test_the_centre_is_a_setting_that_a_machine_can_have():
    factors = ("strokes=1,2", "depth=50,100", "feed=0.1,0.2", "wheel=60K,46H")
    assert [parse_factor(text).centre for text in factors] == [1, 75, pytest.approx(0.15), "60K"]


def test_text_stays_text_and_reads_back_as_typed(cli, tmp_path):
    sheet = tmp_path / "größe.csv"
    assert (
        cli("plan", sheet, "-f", '@砥石==1+1,"A",-B', "-f", "Tiefe (µm)=-0,5;1,25", "--semicolons").status
        == 0
    )
    assert sheet.read_bytes().startswith(b"\xef\xbb\xbf")
    cells = {
        cell for row in csv.reader(sheet.read_text("utf-8-sig").splitlines(), delimiter=";") for cell in row
    }
    assert {cell for cell in cells if cell.startswith(tuple("=+-@"))} == {"-0,5"}
    frame = read_table(sheet).frame
    assert set(frame["@砥石"]) == {"=1+1", '"A"', "-B"}
    assert set(frame["Tiefe (µm)"]) == {-0.5, 0.375, 1.25}


@pytest.mark.parametrize("earlier", ["runs.csv", "runs-recordings"])
def test_an_earlier_campaign_is_left_alone(cli, tmp_path, earlier):
    (tmp_path / earlier).write_text("mine")
    assert "exists already" in cli("plan", tmp_path / "runs.csv", *FACTORS).refusal
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


@pytest.mark.parametrize(
    ("factors", "cause"),
    [
        ([], "--factor"),
        (["depth"], "NAME=LEVEL"),
        (["depth=5"], "two levels"),
        (["depth=5,5.0"], "twice"),
        (["depth=5,1O"], "'1O' is not a number"),
        (["depth=5um,10um"], "unit"),
        (["coolant=NA,oil"], "empty cell"),
        (["coolant=1:20,1:40"], "a date"),
        (["depth=1,2", "Depth=3,4"], "given twice"),
        (["Ra=1,2"], "rename"),
        ([f"speed{letter}=1,2,3,4" for letter in "abcdefghijklmnopqrstuvwxyz"], "the limit is"),
    ],
)
def test_bad_factors_are_refused(cli, tmp_path, factors, cause):
    options = [word for factor in factors for word in ("-f", factor)]
    assert cause in cli("plan", tmp_path / "runs.csv", *options).refusal
    assert not list(tmp_path.iterdir())
