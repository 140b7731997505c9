"""The guides' commands, run as written. Only the simulator's port and speed differ from the page."""

import csv
import json
import re
import shlex
import subprocess
from contextlib import ExitStack
from pathlib import Path

import pytest

from support import command_line
from support.manual import GUIDES, examples

pytestmark = pytest.mark.slow

ADDRESS = "127.0.0.1:7000"


def commands(name):
    lines = (line for block in examples(GUIDES / name, "sh") for line in block.splitlines())
    return [shlex.split(line.removeprefix("roughcast ")) for line in lines]


@pytest.fixture
def follow(cli):
    """Runs a guide's commands in order, and returns what each printed."""

    def run(name, *simulator_options):
        simulate, *steps = commands(name)
        assert simulate[0] == "simulate"
        simulate[simulate.index(ADDRESS)] = "127.0.0.1:0"
        with ExitStack() as stack:
            command = command_line(*simulate, *simulator_options)
            simulator = stack.enter_context(subprocess.Popen(command, stdout=subprocess.PIPE, text=True))
            stack.callback(simulator.terminate)
            port, printed = simulator.stdout.readline().strip(), []
            for step in steps:
                outcome = cli(*(port if word == f"socket://{ADDRESS}" else word for word in step))
                assert outcome.status == 0 and "REJECTED" not in outcome.err, (step, outcome.err)
                printed.append(outcome.out)
        return printed

    return run


def rows(name):
    with Path(name).open(encoding="utf-8-sig") as table:
        return list(csv.DictReader(table))


def test_the_first_model_reads_what_its_trials_measured(follow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    follow("first-model.md")
    assert "simulated" in Path("model.html").read_text("utf-8").lower()
    runs, readings = rows("runs.csv"), [row for row in rows("shift.csv") if row["ra_um"]]
    centre = [float(run["Ra_um"]) for run in runs if list(run.values())[1:4] == ["2000", "200", "100"]]
    assert len(runs) == 30 and len(readings) >= 4
    assert all(0.75 * min(centre) < float(row["ra_um"]) < 1.4 * max(centre) for row in readings)
    assert "ok" in {row["verdict"] for row in readings} <= {"ok", "measure"}


def test_the_lathe_ends_in_a_part_that_is_ok(follow, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert "  ok" in follow("lathe-and-mill.md")[-1]


def test_a_lot_change_ends_in_an_updated_model_and_prints_what_the_page_shows(follow, in_demo_folder):
    printed = follow("production.md", "--speed", "3")
    old, new = (json.loads(Path(name).read_bytes()) for name in ("grinding.json", "grinding-2.json"))
    assert new["parent"] == old["id"] and "gives the same integers" in printed[-1]

    # The last digits of a trained model differ between processors.
    without_numbers = re.compile(r"[\d.]+|\s+")
    shown = [line for block in examples(GUIDES / "production.md", "text") for line in block.splitlines()]
    for line in shown:
        assert without_numbers.sub("", line) in without_numbers.sub("", "".join(printed))


def test_the_firmware_guides_commands_give_the_files_that_it_names(cli, in_demo_folder):
    for step in commands("own-firmware.md"):
        assert cli(*step).status == 0
    assert "grinder_model(void)" in Path("gauges/grinder.h").read_text("utf-8")
    assert "mill_model.c" in Path("gauges/CMakeLists.txt").read_text("utf-8")
