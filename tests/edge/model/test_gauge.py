from dataclasses import replace

import numpy as np
import pytest

from roughcast import replay
from roughcast.core.gauge import Gauge
from roughcast.core.network import IntegerNetwork
from roughcast.data.capture import Counts, save_capture
from roughcast.data.job_values import job_of
from roughcast.processes.grinder import Grinder
from roughcast_codegen.image import OpenImage, build_image
from roughcast_codegen.model import Chain
from roughcast_codegen.model_file import save_model
from roughcast_codegen.native import ffi, lib
from support.models import category, counter, feature, parameter, random_model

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


def finals(readings):
    return [reading for reading in readings if reading.final]


def test_the_gauge_counts_since_dressing_for_the_model_but_vouches_only_once_it_has_seen_a_dressing():
    model, grinder = random_model([parameter("feed"), counter()]), Grinder(seed=3)
    gauge = Gauge(model, 10_000, grinder.calibration, job_of(model, {"feed": 2}))
    readings = finals(gauge.push(grinder.cut({}).frames))
    gauge.dressed()
    readings += finals(gauge.push(np.vstack([grinder.cut({}).frames for _ in range(2)])))
    assert [r.flags for r in readings] == [("dressing_unknown",), (), ()]
    assert [r.ra_um for r in readings] == IntegerNetwork(model).predict([[2, 1], [2, 1], [2, 2]]).ra.tolist()


def test_replay_takes_the_passes_since_dressing_from_a_capture(tmp_path):
    model, grinder = random_model([parameter("feed"), counter()]), Grinder(seed=3)
    counts = Counts(10_000, grinder.calibration, grinder.cut({}).frames)
    save_capture(tmp_path / "pass.npz", counts, {}, notes={"since_dressing": 7})
    [reading] = finals(replay(model, tmp_path / "pass.npz", settings={"feed": 2}))
    assert (reading.since_dressing, reading.ra_um) == (7, IntegerNetwork(model).predict([[2, 7]]).ra[0])


def test_what_is_left_of_a_cut_after_a_fault_is_not_a_second_part():
    grinder = Grinder(seed=3)
    gauge, frames = Gauge(MODEL, 10_000, grinder.calibration, job_of(MODEL, SETTINGS)), grinder.cut({}).frames
    readings = gauge.push(frames[:30_000]) + gauge.fault("converter_fault", 100) + gauge.push(frames[30_100:])
    readings = finals(readings + gauge.push(grinder.cut({}).frames))
    assert [(r.number, r.since_dressing, r.ra_um is None) for r in readings] == [(1, 1, True), (2, 2, False)]


def test_a_restart_keeps_the_job_and_the_counts():
    grinder = Grinder(seed=3)
    gauge = Gauge(MODEL, 10_000, grinder.calibration, job_of(MODEL, SETTINGS))
    gauge.push(grinder.cut({}).frames)
    lib.rc_gauge_restart(gauge.state, grinder.calibration.to_c())
    assert not gauge.state.current
    [reading] = finals(gauge.push(grinder.cut({}).frames))
    assert (reading.number, reading.since_dressing, reading.parameters["feed"]) == (2, 2, 2.5)


def test_the_converters_range_outlasts_a_restart():
    grinder = Grinder(seed=3)
    frames = grinder.cut({}).frames
    calibration = replace(grinder.calibration, counts=(-32768, int(frames.max()) - 50))
    gauge = Gauge(MODEL, 10_000, calibration, job_of(MODEL, SETTINGS))
    lib.rc_gauge_restart(gauge.state, calibration.to_c())
    assert [reading.flags for reading in finals(gauge.push(frames))] == [("clipped",)]


def clocked(gauge, frames, hertz, start_us, block=400, late_us=0):
    """Pushes blocks as a firmware would whose converter runs at `hertz`. Returns the final readings."""
    random, readings = np.random.default_rng(0), []
    for at in range(0, len(frames), block):
        readings += gauge.push(frames[at : at + block])
        now_us = start_us + min(at + block, len(frames)) / hertz * 1e6 + random.uniform(0, late_us)
        lib.rc_gauge_clock(gauge.state, round(now_us) % 2**32)
    return finals(readings)


@pytest.mark.parametrize(
    ("hertz", "flagged"), [(7500, True), (9500, True), (12_500, True), (9900, False), (10_000, False)]
)
def test_a_clock_shows_samples_at_the_wrong_rate(hertz, flagged):
    grinder = Grinder(seed=3)
    gauge = Gauge(MODEL, 10_000, grinder.calibration, job_of(MODEL, SETTINGS))
    frames = np.vstack([grinder.cut({}).frames for _ in range(3)])
    readings = clocked(gauge, frames, hertz, start_us=2**32 - 3e6, late_us=30_000)  # the clock wraps
    assert [("wrong_rate" in r.flags, r.ra_um is None) for r in readings] == [(flagged, flagged)] * 3


def test_readings_return_once_the_rate_is_right_and_a_stated_pause_is_no_wrong_rate():
    grinder = Grinder(seed=3)
    gauge = Gauge(MODEL, 10_000, grinder.calibration, job_of(MODEL, SETTINGS))
    clocked(gauge, grinder.air(3), 7500, 0)
    [recovered] = clocked(gauge, np.vstack([grinder.air(4), grinder.cut({}).frames]), 10_000, 4e6)
    gauge.control("finish")
    [after_pause] = clocked(gauge, grinder.cut({}).frames, 10_000, 600e6)
    assert recovered.flags == after_pause.flags == ()


@pytest.mark.parametrize(
    ("size", "has_image"), [(ffi.sizeof("rc_gauge") - 200, True), (ffi.sizeof("rc_gauge"), False)]
)
def test_a_caller_with_other_headers_or_no_model_gets_an_inert_gauge(size, has_image):
    grinder, image, event = Grinder(seed=3), OpenImage(build_image(MODEL)), ffi.new("rc_event *")
    memory = bytearray(b"\xa5" * (size + 400))
    gauge = ffi.cast("rc_gauge *", ffi.from_buffer(memory))
    pointer = image.pointer if has_image else ffi.NULL
    assert lib.rc_gauge_init_sized(gauge, size, pointer, grinder.calibration.to_c()) != lib.RC_OK
    frames = grinder.cut({}).frames
    assert lib.rc_gauge_set_job(gauge, job_of(MODEL, SETTINGS)) != lib.RC_OK
    assert lib.rc_gauge_push(gauge, ffi.from_buffer("int16_t[]", frames), len(frames), event) == len(frames)
    events = event[0], lib.rc_gauge_control(gauge, lib.RC_CONTROL_FINISH), lib.rc_gauge_fault(gauge, 16, 9999)
    assert (set(events), memory[size:]) == ({lib.RC_EVENT_NONE}, b"\xa5" * 400)
