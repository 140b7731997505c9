"""Profilometer checks in the C gauge. Unless a test says otherwise, the model puts every part at 1 um."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

from roughcast_codegen.model import Chain
from roughcast_codegen.native import ffi, lib
from support.gauges import CALIBRATION, MODEL, QuickGauge


def width(reading):
    return reading.high_um / reading.ra_um


def settled(measured_um=1.0, **settings):
    gauge = QuickGauge(**settings)
    for _ in range(4):
        gauge.check(measured_um)
    return gauge


def test_a_fresh_gauge_allows_for_a_new_lot_and_still_says_ok_with_a_margin():
    reading = QuickGauge().cut()
    assert (reading.ra_um, reading.correction, reading.verdict) == (approx(1, abs=0.005), 1, "ok")
    assert width(reading) == approx(np.exp(np.hypot(np.log(1.1), 1.645 * 0.14)), abs=0.01)
    assert QuickGauge(ra_max=1.2).cut().verdict == "measure"


def test_a_check_corrects_the_next_reading_and_narrows_it_but_never_below_the_models_own():
    gauge = QuickGauge()
    assert gauge.check(1.25) == "agrees"
    reading = gauge.cut()
    assert reading.ra_um == approx(reading.correction, abs=0.005) == approx(1.22, abs=0.02)
    assert 1.1 < width(reading) < 1.17
    assert width(settled().cut()) > 1.0999


def test_while_nobody_checks_the_correction_fades_and_the_gauge_comes_to_ask():
    gauge = settled(0.85, ra_max=1.35)
    readings = [gauge.cut() for _ in range(300)]
    assert np.all(np.diff([width(reading) for reading in readings[:60]]) > 0)
    assert (readings[0].verdict, readings[40].verdict) == ("ok", "measure")
    assert (readings[-1].correction, width(readings[-1])) == (1, approx(1.48, abs=0.02))


def test_taking_a_check_back_or_replacing_it_leaves_no_trace_even_under_later_checks():
    def history(*values):
        gauge = QuickGauge()
        for number in range(1, 4):
            gauge.cut()
            gauge.measured(number, 1.1 if number != 2 else values[0])
        outcomes = [gauge.measured(2, value) for value in values[1:]]
        return outcomes, gauge.cut()

    assert history(12, None) == (["taken_back"], history(None)[1])
    assert history(12, 1.2) == (["agrees"], history(1.2)[1])
    assert history(None, 1.2) == (["agrees"], history(1.2)[1])  # a check that comes late


def test_the_check_of_a_flagged_pass_counts_for_less():
    gauge = settled(model=replace(MODEL, chain=Chain(most_passes_since_dressing=4)))
    overdue = gauge.cut()
    gauge.measured(overdue.number, 0.85)
    gauge.dressed()
    assert (overdue.flags, gauge.cut().correction > 0.96) == (("dressing_overdue",), True)


def test_refusals():
    gauge = QuickGauge()
    gauge.cut()
    assert (gauge.measured(1, 0), gauge.measured(1, None)) == ("bad_value", "not_found")
    for _ in range(lib.RC_MAX_CHECKS):
        gauge.check(1.0)
    assert gauge.measured(1, 1.0) == "too_old"
    gauge.set(feed=None)
    assert gauge.check(1.0) == "no_estimate"


@pytest.mark.parametrize("typed", [10, 0.1, 39.4])
def test_a_slipped_decimal_point_moves_nothing_and_stops_ok_until_another_check_agrees(typed):
    gauge = settled(ra_max=3)
    assert [gauge.check(typed), gauge.check(typed)] == ["disagrees"] * 2  # not even if it is made twice
    reading = gauge.cut()
    assert (reading.verdict, reading.flags) == ("measure", ("check_disagrees",))
    assert reading.correction == approx(1, abs=0.01)
    assert (gauge.check(1.02), gauge.cut().verdict) == ("agrees", "ok")


@pytest.mark.parametrize(("shift", "at_once"), [(1.45, 1.4), (2.2, 1.0), (0.45, 1.0)])
def test_a_real_shift_is_taken_whole_once_a_second_check_bears_it_out(shift, at_once):
    gauge = settled(ra_max=5)
    assert gauge.check(shift) == "disagrees"
    assert gauge.cut().correction == approx(at_once, abs=0.03)
    assert gauge.check(shift) == "agrees"
    reading = gauge.cut()
    assert (reading.correction, reading.verdict) == (approx(shift, rel=0.05), "ok")


@pytest.mark.parametrize("other", [{"feed": 6}, {"wheel": "hard"}])
def test_recipes_in_turn_each_keep_their_own_correction(other):
    gauge = settled(1.25)
    gauge.set(**other)
    first = gauge.cut()
    assert (first.correction, width(first) > 1.35) == (1, True)
    gauge.check(0.9)
    gauge.set(feed=3.05, wheel="soft")  # as a control logs it
    assert gauge.cut().correction == approx(1.22, abs=0.02)


def test_a_disagreement_holds_at_its_recipe_until_a_check_there_agrees():
    gauge = settled(ra_max=3)
    gauge.check(2.5)
    gauge.set(feed=6)
    assert gauge.cut().flags == ("check_disagrees",)
    gauge.check(1.0)
    assert gauge.cut().flags == ()
    gauge.set(feed=3)
    assert gauge.cut().flags == ("check_disagrees",)


CHANGES = {
    "lot": lambda gauge: gauge.set(lot="B"),
    "wheel": lambda gauge: lib.rc_gauge_new_tool(gauge.state),
    "calibration": lambda gauge: lib.rc_gauge_restart(
        gauge.state, replace(CALIBRATION, newtons_per_count=(0.0062,) * 3).to_c()
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_after_a_change_earlier_checks_no_longer_hold_even_if_they_are_entered_late(change):
    gauge = settled(0.85, lot="A")
    before = gauge.cut()
    CHANGES[change](gauge)
    assert lib.rc_gauge_correction(gauge.state) == 2**lib.RC_RATIO_BITS
    gauge.cut()
    gauge.measured(before.number, 0.85)
    reading = gauge.cut()
    assert (reading.correction, width(reading) > 1.28) == (1, True)


def test_a_dressing_a_restart_or_a_job_with_no_lot_keeps_the_correction():
    gauge = settled(1.25, lot="A")
    gauge.dressed()
    lib.rc_gauge_restart(gauge.state, CALIBRATION.to_c())
    gauge.set(lot=None)
    assert gauge.cut().correction == approx(1.23, abs=0.02)


def restored(stored, model=MODEL):
    gauge = QuickGauge(model, ra_max=3)
    checks = ffi.new("rc_checks *")
    ffi.memmove(checks, stored, len(stored))
    return lib.rc_gauge_restore_checks(gauge.state, checks), gauge


def stored_by(gauge):
    return ffi.buffer(ffi.addressof(gauge.state, "checks"))[:]


def test_a_boot_keeps_the_correction_and_a_disagreement_but_not_the_certainty():
    before = settled(1.25)
    taken, gauge = restored(stored_by(before))
    reading = gauge.cut()
    assert (taken, reading.correction, width(reading) > 1.28) == (True, approx(1.23, abs=0.02), True)
    assert gauge.measured(reading.number, None) == "not_found"  # pass 1 of this boot is not the old pass 1
    before.check(12.5)
    assert restored(stored_by(before))[1].cut().flags == ("check_disagrees",)
    assert not restored(stored_by(before), replace(MODEL, interval=(0.8, 1.2)))[0]


def test_stored_checks_with_any_word_damaged_are_refused_or_harmless():
    stored = stored_by(settled(1.25))
    for at in range(0, 200, 4):
        for word in (b"\xff\xff\xff\x7f", b"\0\0\0\x80", bytes(4)):
            _, gauge = restored(stored[:at] + word + stored[at + 4 :])
            gauge.check(1.0)
            reading = gauge.cut()
            assert 0.3 < reading.low_um < reading.ra_um < reading.high_um < 3.1


def run(factors, limit):
    """Measures only what the gauge asks for. The shares of bad parts judged ok, and of parts measured."""
    gauge, random, bad, passed, measured = QuickGauge(ra_max=limit), np.random.default_rng(0), 0, 0, 0
    for index, factor in enumerate(factors):
        worn = 0.9 * 1.033 ** (index % 9)
        true = worn * factor * random.lognormal(0, 0.03)
        reading = gauge.cut(worn * random.lognormal(0, 0.015))
        bad, passed = bad + (true > limit), passed + (true > limit and reading.verdict == "ok")
        if reading.verdict == "measure":
            measured += 1
            gauge.measured(reading.number, true * random.lognormal(0, 0.04))
    return passed / max(bad, 1), measured / len(factors)


LOTS = np.repeat(np.random.default_rng(0).permutation(np.tile(np.linspace(0.85, 1.3, 12), 3)), 100)


@pytest.mark.slow
@pytest.mark.parametrize("factors", [LOTS, np.geomspace(0.85, 1.3, 1200)], ids=["lots", "drift"])
def test_few_bad_parts_pass_and_few_parts_are_measured(factors):
    passed, measured = run(factors, 1.4)
    assert passed <= 0.06
    assert measured <= 0.38


def test_a_steady_process_with_a_margin_is_seldom_measured():
    assert 0 < run(np.ones(600), 1.6)[1] <= 0.05
