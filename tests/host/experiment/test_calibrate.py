import numpy as np
import pytest

from roughcast.device.client import Board
from roughcast.processes.sensor import NEWTONS_PER_COUNT

pytestmark = pytest.mark.slow


def rewire(board, change):
    """Passes the simulated sensor's frames through `change`."""
    convert = board.grinder.sensor.convert
    board.grinder.sensor.convert = lambda *forces: np.ascontiguousarray(change(convert(*forces)), np.int16)


def stored(board):
    board.reboot()
    with Board(board.port) as client:
        return {
            axis: (channel + 1, scale / NEWTONS_PER_COUNT)
            for axis, (channel, scale) in client.info.axes.items()
        }


def wiring(**axes):
    return {axis: pytest.approx(place, rel=0.002) for axis, place in axes.items()}


@pytest.mark.parametrize(
    "method",
    [
        ["--newtons-per-volt", "20"],
        ["--mv-per-v", "2", "--capacity", "0.1N", "--excitation", "2,5"],
        ["--weight", "1kg", "--weight", "500g", "--weight", "10lb"],
    ],
)
def test_each_method_finds_channels_signs_and_scales_that_outlast_a_reboot(cli, new_board, method):
    rewire(new_board, lambda frames: frames[:, [1, 2, 0]] * [1, 1, -1])
    [result] = cli("calibrate", new_board.port, *method, "--test", "2kg", "--json").rows
    assert stored(new_board) == wiring(normal=(3, -1), tangential=(1, 1), axial=(2, 1))
    assert result["tests"][0]["measured_n"] == pytest.approx(19.613, rel=0.002)
    assert (
        cli("check", new_board.port, "--seconds", 2, "--json").rows[0]["calibration"] == result["calibration"]
    )


def test_named_channels_and_scales_need_no_load(cli, new_board):
    scales = ["--newtons-per-volt", "20", "--newtons-per-volt", "tangential=10"]
    outcome = cli("calibrate", new_board.port, *scales, "--normal", 2, "--tangential", -1)
    assert "untested" in outcome.err and "Push" not in outcome.err
    assert stored(new_board) == wiring(normal=(2, 1), tangential=(1, -0.5))


def test_it_asks_for_what_it_is_not_told(cli, new_board, typing):
    terminal = typing("a", "twenty", "20", "no", "", "40", "5", "5kg")
    assert "49.03 N normal" in cli("calibrate", new_board.port).out
    assert not terminal.answers
    assert stored(new_board) == wiring(normal=(1, 1), axial=(3, 2))


def test_an_axis_that_fails_can_be_tried_again(cli, new_board, typing):
    gains = np.array([1, 0, 1])
    rewire(new_board, lambda frames: frames * gains)
    typing(lambda: gains.fill(1))
    assert "no channel felt the tangential" in cli("calibrate", new_board.port, "--newtons-per-volt", 20).err
    assert stored(new_board) == wiring(normal=(1, 1), tangential=(2, 1), axial=(3, 1))


def test_fast_drift_does_not_enter_the_scale(cli, new_board):
    sensor = new_board.grinder.sensor
    rewire(new_board, lambda frames: frames + (sensor.frames - np.arange(len(frames), 0, -1)[:, None]) / 500)
    assert cli("calibrate", new_board.port, "--weight", "normal=2kg").status == 0
    assert stored(new_board) == wiring(normal=(1, 1))


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (np.copy, ["--newtons-per-volt", 25, "--test", "2kg"], "more than 3% out"),
        (np.copy, ["--newtons-per-volt", 20, "--normal", -1, "--test", "2kg"], "sign is wrong"),
        (np.copy, ["--weight", "50kg"], "clips"),
        (np.copy, ["--weight", "2kg", "--normal", 2], "moved channel 1, not channel 2"),
        (
            lambda frames: np.minimum(frames, 5000),
            ["--weight", "2kg", "--weight", "5kg"],
            "not lie on a line",
        ),
        (lambda frames: frames * [0, 1, 1], ["--newtons-per-volt", 20], "no channel felt"),
        (lambda frames: frames[:, [0, 0, 2]], ["--newtons-per-volt", 20], "both channel"),
    ],
)
def test_a_calibration_that_fails_leaves_the_old_one(cli, board, change, options, cause):
    rewire(board, change)
    outcome = cli("calibrate", board.port, *options)
    assert outcome.status == 1 and cause in outcome.err
    assert stored(board) == wiring(normal=(1, 1), tangential=(2, 1), axial=(3, 1))


def test_a_test_alone_judges_the_stored_calibration(cli, board):
    [result] = cli("calibrate", board.port, "--test", "axial=10N", "--json").rows
    assert result["tests"][0]["passed"] and not result["stored"]
    rewire(board, lambda frames: frames * 0.9)
    assert cli("calibrate", board.port, "--test", "axial=10N").status == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ([], "--newtons-per-volt"),
        (["--newtons-per-volt", "nan"], "above 0"),
        (["--newtons-per-volt", "up=20"], "axis must be"),
        (["--newtons-per-volt", "axial=20"], "needs the normal axis"),
        (["--newtons-per-volt", 20, "--weight", "1kg"], "only one"),
        (["--newtons-per-volt", 20, "--normal", 1, "--axial", -1], "of its own"),
        (["--newtons-per-volt", 1e9, "--normal", 1], "N per count"),
        (["--mv-per-v", 2], "--excitation"),
        (["--weight", 2], "kg"),
        (["--test", "2kg"], "no calibration"),
    ],
)
def test_bad_options_are_refused(cli, new_board, options, cause):
    assert cause in cli("calibrate", new_board.port, *options).refusal
