import numpy as np
import pytest
from scipy.signal import welch

from roughcast.processes.grinder import RECIPROCATING, Cycle, Grinder
from roughcast.processes.sensor import NEWTONS_PER_COUNT
from roughcast_codegen.tables.limits import RATES


def steady(part, stroke=0, rate=10000):
    """The middle of a stroke in newtons, less the air before the part."""
    start, end = part.contacts[stroke]
    margin = (end - start) / 6
    middle = part.frames[round((start + margin) * rate) : round((end - margin) * rate)]
    return (middle - part.frames[: rate // 2].mean(axis=0)) * NEWTONS_PER_COUNT


def test_a_seed_fixes_every_bit():
    first, again, other = (Grinder(seed).grind({}) for seed in (1, 1, 2))
    assert np.array_equal(first.frames, again.frames)
    assert first.measured_ra_um == again.measured_ra_um != other.measured_ra_um


@pytest.mark.parametrize(
    ("change", "way"),
    [({"wheel_speed_rpm": 5000}, -1), ({"work_speed_mm_min": 500}, 1), ({"depth_um": 150}, 1)],
)
def test_force_and_roughness_follow_the_chip_thickness(change, way):
    usual, changed = Grinder(0).grind({}), Grinder(0).grind(change)
    assert np.all(way * (steady(changed).mean(axis=0) - steady(usual).mean(axis=0)) > 0)
    assert way * (changed.true_ra_um - usual.true_ra_um) > 0.05


def test_wear_raises_force_roughness_and_the_papers_band_until_the_wheel_is_dressed():
    def share(part):
        hertz, power = welch(steady(part)[:, 0], 10000, nperseg=10000)
        return power[(hertz > 15.6) & (hertz < 19.5)].sum() / power[hertz < 62.5].sum()

    grinder = Grinder(0)
    parts = [grinder.grind({}) for _ in range(10)]
    fresh, worn, dressed = parts[0], parts[8], parts[9]
    assert [part.dressed for part in parts] == [False] * 9 + [True]
    assert [part.since_dressing for part in parts] == [*range(1, 10), 1]
    for sharp in (fresh, dressed):
        assert share(worn) > 2 * share(sharp)
        assert worn.true_ra_um > 1.15 * sharp.true_ra_um
        assert steady(worn)[:, 0].mean() > 1.2 * steady(sharp)[:, 0].mean()


def test_run_out_is_at_the_wheels_speed():
    hertz, power = welch(steady(Grinder(0).grind({"wheel_speed_rpm": 4800}))[:, 0], 10000, nperseg=10000)
    assert hertz[power.argmax()] == 80


@pytest.mark.parametrize("rate", RATES)
def test_every_rate_and_channel_count_sees_the_same_part(rate):
    usual, part = Grinder(3).grind({}), Grinder(3, rate, channels=2).grind({})
    assert part.frames.dtype == np.int16 and part.frames.shape[1] == 2 and part.frames.flags.c_contiguous
    assert part.true_ra_um == usual.true_ra_um
    assert steady(part, rate=rate).std(axis=0) == pytest.approx(steady(usual).std(axis=0)[:2], rel=0.01)


def test_the_stream_has_no_seams():
    whole, cut = Grinder(4), Grinder(4)
    pieces = np.vstack([cut.air(seconds) for seconds in (0.0137, 0, 0.5, 1.4863)])
    assert np.abs(whole.air(2) - pieces).max() <= 1


def test_reciprocation_alternates_the_tangential_force_and_sparks_out():
    part = Grinder(0, cycle=RECIPROCATING).grind({})
    normal, tangential, _ = np.array([steady(part, index).mean(axis=0) for index in range(10)]).T
    assert list(np.sign(tangential)) == [1, -1] * 5
    assert normal[7] > 1.5 * normal[8] > 2.5 * normal[9]
    assert part.true_ra_um < Grinder(0).grind({}, Cycle(strokes=8, levels=RECIPROCATING.levels)).true_ra_um


def test_coolant_pushes_on_the_sensor_for_as_long_as_it_runs():
    grinder = Grinder(0)
    grinder.switch_coolant(True, after_s=1)
    dry, _, _, _, wet = (grinder.air(1)[:, 0] * NEWTONS_PER_COUNT for _ in range(5))
    grinder.switch_coolant(False, after_s=0.5)
    still_wet, _, _, dry_again = (grinder.air(0.5)[:, 0] * NEWTONS_PER_COUNT for _ in range(4))
    assert [wet.mean(), still_wet.mean()] == pytest.approx([dry.mean() + 2.5] * 2, abs=0.2)
    assert wet.std() > 4 * dry.std()
    assert dry_again.mean() == pytest.approx(dry.mean(), abs=0.2)


def test_impossible_parameters_are_held_to_the_machines_range():
    part = Grinder(0).grind({"wheel_speed_rpm": 0, "depth_um": -5, "work_speed_mm_min": 1e9, "other": "x"})
    assert np.isfinite(part.true_ra_um)
