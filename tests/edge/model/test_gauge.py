from dataclasses import replace

import pytest

from roughcast.core.gauge import Gauge
from roughcast.data.capture import Counts, save_capture
from roughcast.data.job_values import job_of
from roughcast.processes.grinder import Grinder
from roughcast_codegen.image import OpenImage, build_image
from roughcast_codegen.model import Chain
from roughcast_codegen.model_file import save_model
from roughcast_codegen.native import ffi, lib
from support.models import category, feature, parameter, random_model

MODEL = random_model([parameter("feed"), category("wheel", "soft", "hard"), feature("normal_mean")])
SETTINGS = {"feed": "2.5", "wheel": "hard"}


def grind(model=MODEL, passes=1, **settings):
    grinder = Grinder(seed=3)
    gauge = Gauge(model, 10_000, grinder.calibration, job_of(model, settings), checks=False)
    readings = [reading for _ in range(passes) for reading in gauge.push(grinder.grind({}).frames)]
    return [reading for reading in readings if reading.final]


@pytest.fixture
def model_file(tmp_path):
    return save_model(MODEL, tmp_path / "model.json")


def test_unset_parameter_withholds_ra_but_not_the_features():
    [reading] = grind(feed="2.5", ra_max="2")
    assert (reading.ra_um, reading.verdict, reading.flags) == (None, "none", ("parameter_unset",))
    assert reading.parameters == {"feed": 2.5}
    assert reading.features["normal_mean"] > 1


@pytest.mark.parametrize(
    ("limits", "verdict"),
    [
        ({}, "none"),
        ({"ra_max": 1.11}, "ok"),
        ({"ra_max": 1.09}, "measure"),
        ({"ra_max": 0.91}, "measure"),
        ({"ra_max": 0.89}, "high"),
        ({"ra_min": 0.89}, "ok"),
        ({"ra_min": 0.91, "ra_max": 1.5}, "measure"),
        ({"ra_min": 1.11}, "low"),
    ],
)
def test_verdict_judges_the_whole_interval(limits, verdict):
    [plain] = grind(**SETTINGS)
    [reading] = grind(**SETTINGS, **{name: str(ratio * plain.ra_um) for name, ratio in limits.items()})
    assert (reading.verdict, reading.flags) == (verdict, ())


def test_a_flag_forbids_ok():
    [reading] = grind(replace(MODEL, useful=False), **SETTINGS, ra_max="5")
    assert (reading.verdict, reading.flags) == ("measure", ("weak_model",))


def test_passes_past_the_trained_dressing_cycle_are_flagged():
    readings = grind(replace(MODEL, chain=Chain(most_passes_since_dressing=2)), passes=3, **SETTINGS)
    assert [(r.since_dressing, r.flags) for r in readings] == [(1, ()), (2, ()), (3, ("dressing_overdue",))]


def test_job_is_latched_at_contact_and_the_reading_is_current_only_until_the_next():
    grinder = Grinder(seed=3)
    gauge = Gauge(MODEL, 10_000, grinder.calibration, job_of(MODEL, SETTINGS | {"part": "A"}))
    first, second = grinder.grind({}).frames, grinder.grind({}).frames
    gauge.push(first[:25_000])
    assert (
        lib.rc_gauge_set_job(gauge.state, job_of(MODEL, SETTINGS | {"feed": "7", "part": "B"})) == lib.RC_OK
    )
    before = gauge.push(first[25_000:])[-1]
    assert gauge.state.current
    gauge.push(second[:25_000])
    assert not gauge.state.current
    after = gauge.push(second[25_000:])[-1]
    assert [(r.part, r.parameters["feed"]) for r in (before, after)] == [("A", 2.5), ("B", 7)]


@pytest.mark.parametrize(
    ("digits", "decimals", "value"),
    [
        (125, 2, 1_250_000),
        (-3, 0, -3_000_000),
        (12345675, 7, 1_234_568),
        (2, -3, 2 * 10**9),
        (3, -3, None),
        (1, 40, 0),
    ],
)
def test_firmware_sets_a_value_by_its_digits(digits, decimals, value):
    image, job = OpenImage(build_image(MODEL)), ffi.new("rc_job *", {"known": 1})
    assert lib.rc_job_set(job, image.pointer, 0, digits, decimals) == (value is not None)
    assert (job.value[0] if job.known else None) == value


def test_replay_takes_a_captures_own_parameters_and_agrees_with_predict(cli, model_file, tmp_path):
    grinder = Grinder(seed=3)
    counts = Counts(10_000, grinder.calibration, grinder.grind({}).frames)
    save_capture(tmp_path / "pass.rcap", counts, {"feed": 2.5, "wheel": "soft"})
    reading = cli("replay", model_file, tmp_path / "pass.rcap", "--set", "Wheel=HARD", "--json").rows[-1]
    assert reading["parameters"] == {"feed": 2.5, "wheel": "hard"}
    (tmp_path / "inputs.csv").write_text(
        f"feed,wheel,normal_mean\n2.5,hard,{reading['features']['normal_mean']}\n"
    )
    [predicted] = cli("predict", model_file, tmp_path / "inputs.csv", "--json").rows
    assert [predicted[key] for key in ("ra_um", "low_um", "high_um")] == [
        reading[key] for key in ("ra_um", "low_um", "high_um")
    ]


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("ra_max=32", "microinches"),
        ("ra_max=0.0008", "far from the trained 0.3 to 3 um"),
        ("ra_min=2.5", "below ra_max"),
        ("ra_max=-1", "negative"),
        ("feed=fast", "not a number"),
        ("wheel=green", "'soft', 'hard'"),
        ("speed=3", "no input 'speed'"),
        ("feed", "NAME=VALUE"),
    ],
)
def test_bad_setting_is_refused(cli, model_file, setting, cause):
    good = [f"--set={text}" for text in ("feed=2", "wheel=soft", "Fn=20", "ra_max=2")]
    assert cause in cli("predict", model_file, *good, "--set", setting).refusal


def test_limit_in_microinches_is_converted():
    assert grind(**SETTINGS, ra_max="32 uin")[0].ra_max_um == 0.8128
