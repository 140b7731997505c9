import json
from dataclasses import replace

import numpy as np
import pytest

from roughcast.device.client import Board
from roughcast.experiment.health import describe_channels, find_problems
from roughcast.experiment.sampling import take_sample
from roughcast.processes.sensor import HUM_N, NEWTONS_PER_COUNT, NOISE_N


def test_a_sound_sensor_is_measured_before_any_model_or_calibration(cli, new_board):
    [result] = cli("check", new_board.port, "--json").rows
    assert result["ok"] and [problem["name"] for problem in result["problems"]] == ["no_calibration"]
    assert result["measured_rate"] == pytest.approx(10000, rel=0.005)
    for channel in result["channels"]:
        assert channel["noise"] * NEWTONS_PER_COUNT == pytest.approx(NOISE_N, rel=0.05)
        assert channel["hum"] * NEWTONS_PER_COUNT == pytest.approx(HUM_N * np.sqrt(1.09 / 2), rel=0.1)
        assert channel["mains_hz"] == 50


@pytest.mark.parametrize(
    ("fault", "name", "channels", "status"),
    [
        ("hum", "hum", [1, 2, 3], 0),
        ("noise", "noise", [1, 2, 3], 0),
        ("offset", "offset", [1], 0),
        ("dead", "dead_channel", [3], 1),
        ("clipping", "clipped", [1], 1),
    ],
)
def test_each_fault_is_named_with_its_channel(cli, board, fault, name, channels, status):
    board.grinder.sensor.faults = {fault}
    outcome = cli("check", board.port, "--json")
    problems = json.loads(outcome.out)["problems"]
    assert [(problem["name"], problem["channel"]) for problem in problems] == [(name, n) for n in channels]
    assert outcome.status == status
    assert problems[0]["advice"][:18] in cli("check", board.port, "--seconds", 2).out


@pytest.mark.slow
def test_a_converter_that_delivers_nothing_fails_the_check(cli, board):
    board.fault("overrun", seconds=1000)
    outcome = cli("check", board.port, "--timeout", 2)
    assert outcome.status == 1 and "overrun" in outcome.err


def test_a_wrong_clock_lost_frames_and_60_hz_hum_are_found(board):
    with Board(board.port) as client:
        sample, info = take_sample(client, 2), client.info
    hum = 100 * np.sin(2 * np.pi * 60 * np.arange(len(sample.frames)) / 9766)
    sample = replace(
        sample, frames=sample.frames + np.outer(hum, [0, 1, 0]).astype(np.int16), rate=9766, lost=7
    )
    channels = describe_channels(sample, info)
    assert [problem.name for problem in find_problems(sample, channels, info)] == [
        "lost_samples",
        "sample_rate",
        "hum",
    ]
    assert (channels[1].mains_hz, channels[1].hum) == (60, pytest.approx(100 / np.sqrt(2), rel=0.03))


def test_an_input_that_the_calibration_leaves_out_is_not_judged(cli, board):
    board.grinder.sensor.faults = {"dead"}
    assert (
        cli("calibrate", board.port, "--newtons-per-volt", 20, "--normal", 1, "--tangential", 2).status == 0
    )
    assert "All is well" in cli("check", board.port).out
