"""Which machine a simulated board has, and its lots and profilometer."""

import json
import subprocess

import numpy as np
import pytest

from roughcast.device.client import Board
from roughcast.device.simulator import SimulatedBoard
from roughcast.processes.grinder import Grinder
from roughcast.processes.lathe import Lathe
from roughcast.processes.machine_tool import Cycle
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.image import build_image
from roughcast_codegen.model import Input
from roughcast_codegen.model_file import save_model
from support import command_line
from support.models import feature, random_model

RATE = 4000
PATIENT = 60


def model_of(**spans):
    inputs = [Input(name, "parameter", trained=span, valid=span) for name, span in spans.items()]
    return random_model([*inputs, feature("normal_mean")])


TURNING = model_of(feed_mm_rev=(0.06, 0.16))


def simulated(model=TURNING, **options):
    return SimulatedBoard(model, **{"speed": 100, "rate": RATE, "listen": "127.0.0.1:0"} | options)


def test_the_machine_follows_the_model_unless_it_was_chosen():
    assert simulated().machine.process == "turning"
    assert simulated(None, settings={"spindle_rpm": 5000}).machine.process == "milling"
    for chosen, process in ((None, "turning"), ("milling", "milling")):
        with simulated(None, held=True, process=chosen) as sim, Board(sim.port, PATIENT) as board:
            sensor = sim.machine.sensor
            board.upload(build_image(TURNING, RATE))
            sim.grind()
            assert sim.machine.process == process and sim.machine.sensor is sensor


def test_the_amplifier_holds_the_heaviest_cut_of_the_model():
    assert simulated().machine.sensor.newtons_per_volt == 20
    lathe = simulated(model_of(feed_mm_rev=(0.1, 0.3), depth_mm=(0.5, 1.5))).machine
    peak = np.abs(lathe.cut({"feed_mm_rev": 0.3, "depth_mm": 1.5}).frames).max()
    assert 8000 < peak < 32000


def test_lots_change_on_schedule_and_on_order_and_each_pass_can_be_measured():
    plain = Lathe(0, RATE)
    with simulated(held=True, lots={2: 1.5}) as sim, Board(sim.port, PATIENT) as board:
        for number, factor in enumerate([1, 1.5, 1.5, 0.8, 2], 1):
            if number == 4:
                sim.change_lot(0.8)
            if number == 5:
                board.operate("lot", {"factor": 2})
            sim.grind()
            assert next(board.readings()).number == number
            measured = board.operate("measure", {"pass": number})["measured_ra_um"]
            assert measured == sim.measured[number] == pytest.approx(factor * plain.cut({}).measured_ra_um)


def test_a_bad_order_is_refused_and_the_board_runs_on():
    with simulated(held=True) as sim, Board(sim.port, PATIENT) as board:
        with pytest.raises(InputError, match="factor"):
            sim.change_lot(0)
        for order in (("lot", {}), ("measure", {"pass": 9}), ("process", {"name": "honing"})):
            with pytest.raises((DeviceError, InputError)):
                board.operate(*order)
        assert sim.grind()["feed_mm_rev"] == 0.1


@pytest.mark.slow
def test_the_command_prints_what_the_profilometer_reads(tmp_path):
    save_model(TURNING, tmp_path / "model.json")
    options = ["--speed", 50, "--set", "feed_mm_rev=0.1", "--lot", "2=2", "--profilometer", "--json"]
    command = command_line("simulate", tmp_path / "model.json", *options)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as process:
        try:
            ports, first, second = (json.loads(process.stdout.readline()) for _ in range(3))
        finally:
            process.terminate()
    assert ports["port"] and (first["pass"], second["pass"]) == (1, 2)
    assert second["measured_ra_um"] / first["measured_ra_um"] == pytest.approx(2, rel=0.2)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--process", "honing"], "turning"),
        (["--process", "turning", "--plunge"], "for grinding"),
        (["--plunge", "--reciprocate"], "one of"),
        (["--lot", "rough"], "PART=FACTOR"),
        (["--lot", "3=0"], "factor"),
        (["--lot", "0=1.2"], "from 1"),
        (["--newtons-per-volt", "0"], "above 0"),
    ],
)
def test_the_command_refuses_bad_options(cli, options, cause):
    assert cause in cli("simulate", *options).refusal


def test_a_reading_that_comes_after_its_parts_frames_still_gets_that_parts_truth():
    cycle, job = Cycle(air_after_s=0.05), {"depth_um": 100}
    with (
        simulated(model_of(depth_um=(50, 150)), cycle=cycle, settings=job) as sim,
        Board(sim.port, PATIENT) as board,
    ):
        next(reading for reading in board.readings() if reading.number >= 3)
    grinder = Grinder(0, RATE)
    assert [sim.truth[number] for number in (1, 2, 3)] == [grinder.cut(job).true_ra_um for _ in range(3)]
