"""The host and a board read every setting alike."""

import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roughcast.data.job_text import names_a_job
from roughcast.data.job_values import job_of
from roughcast_codegen.errors import InputError
from roughcast_codegen.native import ffi
from support.models import category, feature, parameter, random_model
from support.rig import Rig

MODEL = random_model(
    [
        parameter("feed", 0.05, 0.4, "mm/rev"),
        feature("normal_mean"),
        parameter("depth (um)", 10, 200, "um"),
        category("coolant", "Flood", "none", "1045"),
    ],
    quantity="Rz",
)


@pytest.fixture(scope="module")
def rig():
    return Rig(MODEL, None)


def content(job):
    values = {index: value for index, value in enumerate(job.value) if job.known >> index & 1}
    return values, job.ra_min, job.ra_max, ffi.string(job.part), ffi.string(job.lot)


def on_the_board(rig, job):
    rig.board.start_job(job)
    return rig.core.state.gauge.job


def outcome(read):
    try:
        return content(read())
    except InputError:
        return "refused"


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"feed": "0,2"}, {"feed": 0.2}),
        ({"FEED": "2e-1 mm/rev"}, {"feed": 0.2}),
        ({"P1": ".2"}, {"feed": 0.2}),
        ({"feed": "none", "depth": "?"}, {}),
        ({"depth": "50000 nm"}, {"depth (um)": 50}),
        ({"depth_um": "1'000 µm"}, {"depth (um)": 1000}),
        ({"coolant": " FLOOD."}, {"coolant": "Flood"}),
        ({"coolant": 1045.0}, {"coolant": "1045"}),
        ({"ra_max": "None", "ra_min": "?"}, {}),
        ({"Rz max": "32 µin", "rz_min": "0,4"}, {"ra_max": 0.8128, "ra_min": 0.4}),
        ({"ra_max": "0.001 mm"}, {"ra_max": 1}),
        ({"PART": 17.0, "Lot": " Ø 7 "}, {"part": "17", "lot": "Ø 7"}),
    ],
)
def test_both_take_it_and_mean_the_same(rig, typed, meant):
    expected = content(job_of(MODEL, meant))
    assert content(job_of(MODEL, typed)) == content(on_the_board(rig, typed)) == expected


def test_a_level_called_none_is_a_level(rig):
    assert rig.board.start_job({"coolant": "none"}).parameters == {"coolant": "none"}
    assert content(job_of(MODEL, {"coolant": "none"}))[0] == {3: 1}


@pytest.mark.parametrize(
    "bad",
    [
        {"feed": "fast"}, {"feed": "0.2 mm/min"}, {"feed": "1e9"}, {"feed": "inf"}, {"P4": 1},
        {"coolant": "mist"}, {"normal_mean": 1}, {"rq_max": 1},
        {"ra_max": 32}, {"ra_max": 0}, {"ra_max": "1 N"}, {"ra_max": 1e30},
        {"ra_min": 2, "ra_max": 1}, {"part": "x" * 25}, {"lot": "a\tb"}, {"recipe": 3},
    ],
)  # fmt: skip
def test_both_refuse_it(rig, bad):
    assert outcome(lambda: job_of(MODEL, bad)) == outcome(lambda: on_the_board(rig, bad)) == "refused"


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    st.sampled_from(["feed", "depth", "coolant", "rz_max", "ra_min", "part"]),
    st.from_regex(r"-?\d{0,3}[.,]?\d{0,9}5?(e-?\d)?( ?(um|uin|nm))?", fullmatch=True) | st.text(max_size=9),
)
def test_they_agree_on_any_text(rig, name, text):
    assert outcome(lambda: job_of(MODEL, {name: text})) == outcome(lambda: on_the_board(rig, {name: text}))


def test_limits_and_labels_alone_are_not_a_job():
    assert not names_a_job({"Ra max": 1, "rz_min": 1, "part": "x", "LOT": "y"})
    assert names_a_job({"recipe": 1}) and names_a_job({"ra_max": 1, "feed": 1})


@pytest.mark.slow
def test_reading_settings_needs_no_pandas():
    code = "import sys, roughcast.data.job_values; print('pandas' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"
