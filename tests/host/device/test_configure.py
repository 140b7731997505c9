"""The `configure` command."""

import pytest

from roughcast.device.simulator import SimulatedBoard
from support.rig import MODEL, RATE


@pytest.fixture
def sim():
    with SimulatedBoard(MODEL, rate=RATE, held=True) as board:
        yield board


@pytest.fixture
def configure(cli, sim):
    return lambda *options: cli("configure", sim.port, "--timeout", 60, *options)


def test_everything_is_there_after_a_reboot(sim, configure):
    for options in (
        ["--recipe", 3, "--set", "Depth=50", "--set", "wheel=B 46", "--set", "ra_max=32uin"],
        ["--recipe", 4, "--set", "depth_um=20"],
        ["--recipe", 4, "--delete"],
        ["--set", "ra_min=0.4", "--set", "ra_max=2"],
        ["--set", "ra_min=none"],
        ["--unit", 7],
        ["--aux", "dprnt", "--baud", 9600],
    ):
        assert configure(*options).status == 0
        sim.reboot()
    [held] = configure("--json").rows
    assert held["recipes"] == {"3": {"depth_um": "50", "wheel": "B 46", "ra_max": "0.8128"}}
    assert (held["ra_min_um"], held["ra_max_um"]) == (None, 2)
    assert held["aux"] == {"protocol": "dprnt", "baud": 9600, "parity": "none", "unit": 7}
    assert "Recipe 3     depth_um=50  wheel=B 46" in configure().out


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--set", "depth_um=5"], "give --recipe"),
        (["--recipe", 1], "--delete"),
        (["--delete"], "--recipe"),
        (["--recipe", 1, "--delete"], "no recipe 1"),
        (["--recipe", 0, "--set", "depth_um=5"], "numbered from 1"),
        (["--recipe", 1, "--set", "wheel=C"], "'A60'"),
        (["--set", "ra_max=32", "--unit", 2], "micrometres"),
        (["--set", "ra_max=1", "--unit", 0], "1 to 247"),
        (["--baud", 300], "1200"),
        (["--parity", "mark"], "even"),
        (["--aux", "profinet"], "modbus or dprnt"),
    ],
)
def test_a_refusal_changes_nothing(configure, options, cause):
    before = configure("--json").rows
    assert cause in configure(*options).refusal
    assert configure("--json").rows == before
