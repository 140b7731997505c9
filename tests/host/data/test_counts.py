import numpy as np
import pytest

from roughcast.core.features import Calibration
from roughcast.data.capture import save_capture
from roughcast.data.recordings import Counts, Roles, open_recording
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.limits import CLIPPED_COUNTS


@pytest.fixture
def recorded(tmp_path):
    def recorded(*forces, rate=10_000):
        np.save(tmp_path / "pass.npy", np.column_stack(forces))
        return open_recording(tmp_path / "pass.npy", Roles(*"123"[: len(forces)]), rate)

    return recorded


def noise(length=20_000, mean=100, deviation=5):
    return np.random.default_rng(0).normal(mean, deviation, length)


def newtons(counts, axis=0):
    return counts.frames[:, counts.calibration.channel[axis]] * counts.calibration.newtons_per_count[axis]


def clipped(counts):
    return np.flatnonzero(np.abs(counts.frames[:, 0].astype(int)) >= CLIPPED_COUNTS)


@pytest.mark.parametrize("size", [1e-4, 1, 3000])
def test_each_force_fills_the_range_without_clipping(recorded, size):
    forces = noise() * size, noise() * -0.01
    counts = recorded(*forces).counts()
    assert np.all(
        (np.abs(counts.frames).max(axis=0) > 28_000) & (np.abs(counts.frames).max(axis=0) <= 32_000)
    )
    for axis, force in enumerate(forces):
        np.testing.assert_allclose(newtons(counts, axis), force, rtol=3e-5)


def test_a_span_is_scaled_by_its_own_forces(recorded):
    force = np.concatenate([noise() * 100, noise() / 100])
    np.testing.assert_allclose(newtons(recorded(force).counts(span=(2, 4))), force[20_000:], rtol=3e-5)


@pytest.mark.parametrize(
    ("rate", "board_rate"), [(1000, None), (2048, None), (25_600, None), (12_345.6, 4000), (10_000, 16_000)]
)
def test_resampling_keeps_the_signal_up_to_both_ends(recorded, rate, board_rate):
    def force(length, rate):
        return 500 + 50 * np.cos(2 * np.pi * 37 * np.arange(length) / rate)

    counts = recorded(force(round(30 * rate), rate), rate=rate).counts(board_rate)
    assert counts.rate == (board_rate or 10_000)
    assert len(counts.frames) == 30 * counts.rate
    error = np.abs(newtons(counts) - force(len(counts.frames), counts.rate))
    assert error.max() < 2
    assert error[500:-500].max() < 0.05


def test_resampling_neither_aliases_nor_clips(recorded):
    time = np.arange(50_000) / 50_000
    assert (
        np.abs(newtons(recorded(np.sin(2 * np.pi * 9900 * time), rate=50_000).counts()))[99:-99].max() < 1e-3
    )
    assert not len(clipped(recorded(np.sign(np.sin(2 * np.pi * 50 * time)), rate=50_000).counts()))


@pytest.mark.parametrize("board_rate", [10_000, 4000])
def test_a_recorder_that_ran_out_of_range_stays_clipped(recorded, board_rate):
    force = np.minimum(np.concatenate([noise(), noise(mean=200)]), 205)
    places = clipped(recorded(force).counts(board_rate))
    assert len(places) > 1000
    assert places.min() >= 2 * board_rate


@pytest.mark.parametrize(
    "force",
    [
        noise().round(),
        np.sin(np.arange(20_000) / 500).round(3),
        np.interp(np.arange(20_000), [5000, 6000, 14_000, 15_000], [0, 80, 80, 0]),
        np.maximum(noise(mean=0), 0),
    ],
    ids=["coarse steps", "rounded tone", "flat top with no noise", "never below zero"],
)
def test_other_flat_signals_are_not_clipped(recorded, force):
    assert not len(clipped(recorded(force).counts()))


def test_one_wild_value_is_clipped_and_costs_the_rest_no_precision(recorded):
    force = noise()
    force[777] = 9.9e37
    counts = recorded(force).counts()
    assert clipped(counts).tolist() == [777]
    np.testing.assert_allclose(newtons(counts)[778:], force[778:], rtol=1e-4)


def test_a_capture_keeps_its_calibration_and_its_clipping_at_another_rate(tmp_path):
    frames = noise(mean=1000)[:, None].astype(np.int16)
    frames[5000] = 32767
    calibration = Calibration(1, (0, -1, -1), (0.25, 0.0, 0.0))
    save_capture(tmp_path / "run.npz", Counts(20_000, calibration, frames), {})
    counts = open_recording(tmp_path / "run.npz").counts(4000)
    assert (counts.calibration, clipped(counts).tolist()) == (calibration, [1000])
    assert np.median(counts.frames) == pytest.approx(1000, abs=1)


def test_a_force_that_no_count_can_hold_is_refused(recorded):
    with pytest.raises(InputError, match="too great"):
        recorded(noise() * 1e5).counts()


def test_a_slow_recording_does_not_ring_in_the_air_around_a_cut(recorded):
    force = np.repeat([0.0, 100, 0], 160)
    counts = recorded(force, rate=80).counts()
    air = newtons(counts)[: round(1.88 * counts.rate)]
    assert np.abs(air).max() < 0.02
    assert not len(clipped(counts))


def test_a_slow_recording_keeps_its_tones_and_its_clipping(recorded):
    time = np.arange(800) / 80
    counts = recorded(np.sin(2 * np.pi * 31 * time), rate=80).counts()
    true = np.sin(2 * np.pi * 31 * np.arange(len(counts.frames)) / counts.rate)
    assert np.abs(newtons(counts) - true)[2000:-2000].max() < 0.01
    force = np.minimum(noise(800), 104)
    counts = recorded(force, rate=80).counts()
    assert len(clipped(counts)) / len(counts.frames) == pytest.approx(np.mean(force == 104), rel=0.01)


def test_an_overshoot_of_the_resampler_is_not_taken_for_clipping(recorded):
    signs = np.tile([1.0, -1], 100)
    signs[100:] *= -1  # every tap of the filter adds up at the join
    assert not len(clipped(recorded(signs * np.linspace(99, 100, 200), rate=500).counts()))


def test_a_recorder_whose_steps_show_keeps_them_as_its_counts(recorded):
    force = (np.concatenate([noise(mean=3, deviation=0.1), noise()]) * 4).round() / 4
    counts = recorded(force).counts()
    assert counts.calibration.newtons_per_count[0] == 0.25
    np.testing.assert_array_equal(newtons(counts), force)
    strokes = np.tile(
        np.repeat([0.0, 80], 500), 20
    )  # no noise at all, so its edges are no steps of a recorder
    assert np.abs(recorded(strokes).counts().frames).max() > 28_000
