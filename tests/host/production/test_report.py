import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from pytest import approx

from roughcast.api.production_report import production_report
from support import ROOT

START = datetime(2027, 3, 1, 6, tzinfo=UTC)
SCATTER = 0.08  # of log Ra about its estimate
REACH = np.exp(1.645 * SCATTER)


def a_pass(number, ra_um=0.5, **fields):
    time = (START + timedelta(minutes=number)).isoformat()
    interval = {"low_um": ra_um and ra_um / REACH, "high_um": ra_um and ra_um * REACH}
    record = {"log_version": 2, "event": "pass", "time": time, "boot": "b1", "pass": number, "ra_um": ra_um}
    job = {"machine": "Mill", "recipe": "PN-1", "ra_max_um": 0.8, "since_dressing": number, "model": "m1"}
    return record | interval | job | {"verdict": "ok", "flags": []} | fields


def a_check(number, measured_um, boot="b1"):
    time = (START + timedelta(days=1)).isoformat()
    return {
        "log_version": 2,
        "event": "check",
        "time": time,
        "boot": boot,
        "pass": number,
        "measured_um": measured_um,
    }


@pytest.fixture
def write(tmp_path):
    def write(records, name="log.jsonl"):
        (tmp_path / name).write_text("".join(json.dumps(record) + "\n" for record in records), "utf-8")
        return tmp_path / name

    return write


def test_counts_checks_and_the_parts_that_await_measuring(cli, write, tmp_path):
    log = write(
        [
            a_pass(1),
            a_pass(2, 0.75, verdict="measure", part="<b>P-2"),
            a_pass(3, 0.75, verdict="measure"),
            a_pass(4, None, verdict="none", flags=["clipped"], since_dressing=1),
            a_pass(5, 1.0, verdict="high", missed=2),
            *(a_check(1, 1.0), a_check(2, 7.5), a_check(2, None), a_check(3, 0.75)),
        ]
    )
    [result] = cli("report", log, "-o", tmp_path / "page.html", "--json").rows
    assert result["verdicts"] == {"none": 1, "ok": 1, "high": 1, "low": 0, "measure": 2}
    counts = [result[name] for name in ("passes", "measured", "measured_bad", "awaiting", "missed")]
    assert counts == [5, 2, 1, 2, 2]
    assert result["agreement"] == approx(
        {"checks": 2, "error": 0.25, "bias": 2**0.5 - 1, "coverage": 0.5, "ok_but_bad": 1}
    )
    assert (result["jobs"][0]["dressings"], result["jobs"][0]["capability"]) == (1, None)
    assert list(production_report(log).awaiting_passes["pass"]) == [2, 4]
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "&lt;b&gt;P-2" in page and "<b>P-2" not in page
    assert "1 judged OK measured outside the limits" in page


@pytest.mark.parametrize(("bias", "checked_every"), [(1.0, None), (1.0, 1), (1.15, 10)])
def test_cpk_is_that_of_the_parts_not_of_their_estimates(write, bias, checked_every):
    random = np.random.default_rng(1)
    estimates = 0.55 * random.lognormal(0, 0.06, 3000)
    parts = bias * estimates * random.lognormal(0, SCATTER, 3000)
    checked = range(0, 3000, checked_every) if checked_every else ()
    log = write(
        [*map(a_pass, range(3000), estimates), *(a_check(number, parts[number]) for number in checked)]
    )
    capability = production_report(log).jobs[0]["capability"]
    true_cpk = (0.8 - parts.mean()) / (3 * parts.std())
    assert capability["cpk"] == approx(true_cpk, rel=0.07)
    assert capability["cpk_of_estimates"] > 1.5 * true_cpk


def test_it_tells_machines_recipes_limits_periods_and_models_apart(write):
    first = write(
        [a_pass(1), a_pass(2, model="m2"), a_pass(3), a_pass(4, ra_max_um=1.6), a_pass(61, recipe="PN-2")]
    )
    second = write([a_pass(1500, machine="Lathe", boot="b2", lot="L7"), a_check(1, 0.6)], "other.jsonl")
    result = production_report([first, second, first], period="day")
    assert [(job["machine"], job["recipe"], job["ra_max_um"], job["passes"]) for job in result.jobs] == [
        ("Mill", "PN-1", 0.8, 3),
        ("Mill", "PN-1", 1.6, 1),
        ("Mill", "PN-2", 0.8, 1),
        ("Lathe", "PN-1", 0.8, 1),
    ]
    assert [(row["period"], row["passes"]) for row in result.periods] == [
        ("2027-03-01", 5),
        ("2027-03-02", 1),
    ]
    assert [(row["model"], row["passes"]) for row in result.models] == [
        ("m1", 1),
        ("m2", 1),
        ("m1", 3),
        ("m1", 1),
    ]
    assert (result.measured, [row["lot"] for row in result.lots]) == (1, ["L7"])
    for choice, passes in (
        ({"machine": "Lathe"}, 1),
        ({"recipe": "PN-1"}, 5),
        ({"until": "2027-03-01"}, 5),
        ({"since": "2027-03-01T07:00", "until": "2027-03"}, 2),
    ):
        assert production_report([first, second], **choice).passes == passes


def test_the_page_speaks_of_the_models_quantity_in_the_chosen_unit(write):
    log = write([a_pass(number, 4.0, quantity="Rz", ra_max_um=6.35) for number in range(400)])
    page = production_report(log, unit="µin").html
    assert "Rz max 250 µin" in page and "a mean of 157" in page
    assert "µm" not in page and "Ra " not in page


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_a_version_1_log_gives_a_report(cli, tmp_path, name):
    outcome = cli("report", ROOT / "tests/released/v1" / name, "-o", tmp_path / "page.html")
    assert outcome.out.splitlines()[1].split()[:4] == ["log", "-", "3", "3"]
    assert "904a57b0" in (tmp_path / "page.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--machine", "Saw"), "the logs have 'Mill'"),
        (("--since", "soon"), "not a date"),
        (("--since", "2030"), "no pass in that time"),
        (("--period", "shift"), "hour, day"),
        (("--unit", "mm"), "um or uin"),
        ((ROOT / "README.md",), "not a log"),
    ],
)
def test_bad_input_is_one_line(cli, write, options, cause):
    assert cause in cli("report", write([a_pass(1)]), *options).refusal


def test_the_page_never_replaces_a_log(cli, write):
    log = write([a_pass(1)])
    assert "is a log" in cli("report", log, "-o", log).refusal
    assert production_report(log).passes == 1
