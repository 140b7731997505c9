import numpy as np
import pytest

from support import run_process, shared

RATE = 10_000
OFFSET = 30


def cuts(*passes, seconds, rate=RATE):
    """A force with an offset, and a (start, stop, newtons) for each pass."""
    time = np.arange(round(seconds * rate)) / rate
    level = sum(
        size * np.clip(np.minimum(time - start, stop - time) * 20, 0, 1) for start, stop, size in passes
    )
    ripple = 1 + 0.1 * np.sin(2 * np.pi * 17.5 * time) + 0.05 * np.sin(2 * np.pi * 140 * time)
    return OFFSET + level * ripple + np.random.default_rng(0).normal(0, 0.1, len(time))


@pytest.fixture
def features(cli, tmp_path):
    def features(force, *options, rate=RATE):
        np.save(tmp_path / "pass.npy", force)
        return cli("features", tmp_path / "pass.npy", "--rate", rate, *options)

    return features


def means(outcome):
    assert [found["flags"] for found in outcome.rows] == [[]] * len(outcome.rows)
    return [found["features"]["normal_mean"] for found in outcome.rows]


def test_the_real_turning_pass_is_found_once_with_its_known_means():
    path = shared("as-published/turning-pass.lvm")
    outcome = run_process("features", path, "--normal", "Fz", "--tangential", "Fx", "--axial", "Fy", "--json")
    [found] = outcome.rows
    assert 1.0 <= found["start_s"] < 1.6 and 4.7 < found["end_s"] <= 5.23
    measured = [found["features"][f"{axis}_mean"] for axis in ("normal", "tangential", "axial")]
    assert measured == pytest.approx([739.8, 244.8, 293.5], rel=0.02)
    assert "taken as newtons" in outcome.err


@pytest.mark.parametrize(
    ("name", "options", "known"),
    [
        ("turning-pass.lvm", "--normal fz --span 1.5:3.5", (733.07, 733.37, 52.1, 20.9, 0.056, 0.968)),
        ("dynoware-milling-f300.csv", "--normal Fx --span 0:1", (63.05, 102.74, 164.6)),
        ("dynoware-milling-f1500.csv", "--normal Fx --span 0:1", (210.71, 271.49, 239.9)),
        ("milling-forces.mat", "--normal Fx_300 --span 0:1 --rate 10000", (63.05, 102.74, 164.6)),
    ],
)
def test_published_recordings_give_their_known_values(cli, name, options, known):
    [found] = cli("features", shared(f"as-published/{name}"), *options.split(), "--json").rows
    tolerances = {
        "normal_mean": {"rel": 0.002}, "normal_rms": {"rel": 0.002}, "centroid_hz": {"rel": 0.02},
        "normal_std": {"rel": 0.01}, "band_share": {"abs": 0.01}, "low_share": {"abs": 0.01},
    }  # fmt: skip
    for (feature, tolerance), value in zip(tolerances.items(), known, strict=False):
        assert found["features"][feature] == pytest.approx(value, **tolerance), feature


def test_several_passes_are_numbered_and_zeroed(features):
    force = cuts((1, 3, 100), (5, 17, 60), (19, 21, -80), seconds=23)
    outcome = features(force, "--json")
    assert means(outcome) == pytest.approx([100, 60, 80], rel=0.01)
    assert [found["pass"] for found in outcome.rows] == [1, 2, 3]
    header, *lines = features(force).out.splitlines()
    assert (header.split()[:4], len(lines)) == (["pass", "start_s", "end_s", "normal_mean"], 3)


@pytest.mark.parametrize("rate", [1000, 2500, 8000, 51_200])
def test_the_features_do_not_depend_on_the_rate(features, rate):
    [usual] = features(cuts((1, 5, 100), seconds=6), "--span", "2:4", "--json").rows
    [found] = features(cuts((1, 5, 100), seconds=6, rate=rate), "--span", "2:4", "--json", rate=rate).rows
    assert found["features"] == pytest.approx(usual["features"], rel=0.02)
    assert (found["start_s"], found["end_s"]) == pytest.approx((2, 4), abs=0.01)


@pytest.mark.parametrize(
    ("options", "mean"),
    [
        ("--span 0:2", 100 + OFFSET),
        (f"--span 0:2 --zero {OFFSET}", 100),
        ("--span 0:2 --zero 3.5:4", 100),
        ("--zero 3.5:4", 100),
    ],
)
def test_a_recording_that_starts_in_the_cut(features, options, mean):
    outcome = features(cuts((-1, 3, 100), seconds=4), *options.split(), "--json")
    assert means(outcome) == pytest.approx([mean], rel=0.01)
    assert 0 <= outcome.rows[0]["start_s"] < 0.5 and outcome.rows[0]["end_s"] <= 3


def test_a_recording_that_is_all_cut(features):
    force = cuts((-1, 9, 100), seconds=2)
    assert means(features(force, "--zero", OFFSET, "--json")) == pytest.approx([100], rel=0.01)
    assert "--span 0:2" in features(force).err


def test_the_band_and_the_cutoff_are_chosen_in_hertz(features):
    def measured(*options):
        return features(cuts((-1, 9, 100), seconds=4), "--span", "0:4", *options, "--json").rows[0][
            "features"
        ]

    usual = measured()
    assert measured("--band", 15.6) == measured("--band", 19) == usual
    assert measured("--band", 45)["band_share"] < 0.05 < 0.4 < usual["band_share"]
    assert measured("--cutoff", 100)["centroid_hz"] < 0.6 * usual["centroid_hz"]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--span 1:9", "lasts 2 s"),
        ("--span 2:1", "FROM:TO"),
        ("--zero air", "give one number"),
        ("--scale 0", "non-zero"),
        ("--rate 400", "400 Hz is too low for normal_rms, normal_std, centroid_hz"),
        ("--rate nan", "--rate"),
        ("--band 70", "--band"),
        ("--cutoff nan", "cutoff"),
        ("--normal Fz", "no column 'Fz'"),
    ],
)
def test_a_bad_option_is_refused_in_one_line(features, options, words):
    assert words in features(cuts(seconds=2), *options.split()).refusal


def test_several_forces_need_their_roles(features):
    refusal = features(np.column_stack([cuts(seconds=1)] * 2)).refusal
    assert "--normal" in refusal and "'column 1', 'column 2'" in refusal


def test_strokes_give_one_result_a_part(features):
    strokes = [(part + 0.8 * n, part + 0.8 * n + 0.4, 100) for part in (1, 7) for n in range(5)]
    outcome = features(cuts(*strokes, seconds=13), "--strokes", 4, "--part-gap", 1.5, "--json")
    assert means(outcome) == pytest.approx([100, 100], rel=0.03)


def test_a_start_in_mid_cut_is_flagged_and_explained(features):
    outcome = features(cuts((-1, 3, 100), seconds=5))
    assert "no_zero" in outcome.out and "--zero" in outcome.err
