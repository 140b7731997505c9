"""Real tables and a real recording, from `train` to the serial port."""

import subprocess
from contextlib import contextmanager

import pytest

from support import command_line, shared

pytestmark = pytest.mark.slow

ROLES = ("--normal", "Fz", "--tangential", "Fx", "--axial", "Fy")


def widens(reading, estimate):
    """A live board that has had no check gives the model's Ra in a wider interval."""
    same = (reading["ra_um"], reading["flags"]) == (estimate["ra_um"], estimate["flags"])
    return same and reading["low_um"] < estimate["low_um"] and reading["high_um"] > estimate["high_um"]


@contextmanager
def simulating(*arguments):
    with subprocess.Popen(command_line("simulate", *arguments), stdout=subprocess.PIPE, text=True) as board:
        try:
            yield board.stdout.readline().strip()
        finally:
            board.terminate()


def finished(cli, *arguments):
    return [row for row in cli(*arguments, "--json").rows if row["final"]]


def test_turning_pass_reads_the_same_over_serial_as_in_replay(cli, tmp_path):
    model, recording = tmp_path / "turning.json", shared("as-published/turning-pass.lvm")
    assert cli("train", shared("tables/ita-turning-1.csv"), *ROLES, "-o", model).status == 0
    settings = ("--set", "ap=0.5", "--set", "f=0.1", "--set", "vc=350")
    [replayed] = finished(cli, "replay", model, recording, *ROLES, *settings)
    assert replayed["ra_um"] > 0 and "out_of_range" in replayed["flags"]
    assert replayed["features"]["normal_mean"] == pytest.approx(739.8, rel=0.02)
    with simulating(model, recording, *ROLES, "--speed", 10) as port:
        readings = finished(cli, "monitor", port, *settings, "--count", 2, "--timeout", 60)
        [played] = finished(
            cli, "replay", model, recording, *ROLES, *settings, "--port", port, "--timeout", 60
        )
    assert [widens(reading, replayed) for reading in readings] == [True, True]
    assert (played["low_um"], played["high_um"]) == (replayed["low_um"], replayed["high_um"])
    for reading in (*readings, played):
        for key in ("ra_um", "flags", "features", "parameters", "start_s", "end_s", "model"):
            assert reading[key] == replayed[key], key


def test_milling_model_gives_the_same_ra_over_serial_as_predict(cli, tmp_path):
    model = tmp_path / "milling.json"
    assert cli("train", shared("tables/end-milling.csv"), "-o", model).status == 0
    settings = [
        f"--set={text}" for text in ("depth_mm=0.8", "spindle_rpm=6500", "feed_mm_min=3300", "pitch_mm=0.4")
    ]
    [predicted] = cli("predict", model, *settings, "--json").rows
    with simulating(model, "--listen", "127.0.0.1:0", "--speed", 20) as port:
        [reading] = finished(cli, "monitor", port, *settings, "--count", 1, "--timeout", 60)
    assert widens(reading, predicted)
    assert 1.3 < reading["ra_um"] < 2.2 and reading["flags"] == []
