import csv
import io
import json
import sys
import textwrap
import time
from contextlib import closing
from dataclasses import replace
from itertools import islice

import pytest
from rich.console import Console

from roughcast.cli.live_view import LiveView, screen
from roughcast.core.reading import Reading
from roughcast.device.client import Board
from roughcast.production.log import Log
from roughcast.production.state import Entry, Position, View
from roughcast.production.watcher import QUIET_S, Watcher
from roughcast_codegen.tables.commands import HISTORY
from support.models import category, parameter, random_model
from support.monitor_bench import Monitor, grind, held_board, plc_sets_depth, until

DEPTH = ("--set", "depth_um=80")
READING = Reading(
    7, True, 1.0, 3.0, 0.5, 0.4, 0.6, "none", (), {"feed": 2.0}, {"normal_mean": 9.0}, "0a0b0c0d"
)


def logged(path):
    if path.suffix == ".csv":
        with path.open(encoding="utf-8-sig", newline="") as stream:
            return list(csv.DictReader(stream))
    return [json.loads(line) for line in path.read_text().splitlines()]


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_every_pass_is_logged_once_through_a_pulled_cable_a_kill_and_a_reboot(tmp_path, name):
    log = tmp_path / name
    with held_board() as board:
        with Monitor(board, *DEPTH, "--log", log) as monitor:
            grind(board)
            monitor.has(1)
            board.unplug()
            monitor.noted("Link lost")
            grind(board, 2)
            board.plug()
            assert [row["late"] for row in monitor.has(3)] == [False, True, True]
        grind(board, 2)
        with Monitor(board, *DEPTH, "--log", log) as monitor:
            monitor.has(2)
            board.reboot()
            monitor.noted("restarted")
            grind(board)
            after_reboot = monitor.has(3)[-1]
            assert monitor.stop() == 0
    rows = logged(log)
    assert [int(row["pass"]) for row in rows] == [1, 2, 3, 4, 5, 1]
    assert all(float(row["ra_um"]) > 0 for row in rows)
    assert rows[-1]["boot"] != rows[0]["boot"]
    assert (after_reboot["missed"], after_reboot["since_dressing"]) == (None, 6)


def test_passes_that_the_board_has_forgotten_are_reported(tmp_path):
    with held_board() as board, Monitor(board, *DEPTH) as monitor:
        board.unplug()
        monitor.noted("Link lost")
        grind(board, HISTORY + 3)
        board.plug()
        readings = monitor.has(HISTORY)
        monitor.noted("Passes 1 to 3 are lost")
    assert [row["pass"] for row in readings] == list(range(4, HISTORY + 4))
    assert [row["missed"] for row in readings[:2]] == [3, 0]


def test_a_noisy_line_costs_no_pass():
    with held_board() as board, Monitor(board, *DEPTH) as monitor:
        board.noise(0.002)
        grind(board, 20)
        assert [row["pass"] for row in monitor.has(20)] == list(range(1, 21))
        monitor.noted("lost or damaged")


def test_settings_that_a_plc_replaced_are_not_restored_after_a_reboot():
    with held_board(modbus=True) as board, Monitor(board, *DEPTH) as monitor:
        grind(board)
        plc_sets_depth(board, 40)
        grind(board)
        assert [row["parameters"] for row in monitor.has(2)] == [{"depth_um": 80}, {"depth_um": 40}]
        board.reboot()
        monitor.noted("restarted")
        grind(board)
        assert monitor.has(3)[-1]["flags"] == ["parameter_unset"]


def test_a_job_replaced_just_before_a_reboot_is_not_restored():
    with held_board(modbus=True) as board, Monitor(board, *DEPTH) as monitor:
        plc_sets_depth(board, 40)
        monitor.noted("Another sender")
        board.reboot()
        monitor.noted("restarted")
        grind(board)
        assert monitor.has(1)[0]["flags"] == ["parameter_unset"]


def test_a_job_that_a_plc_wrote_first_after_a_reboot_is_left_alone():
    with held_board(modbus=True) as board, Monitor(board, *DEPTH) as monitor:
        board.unplug()
        monitor.noted("Link lost")
        board.reboot()
        plc_sets_depth(board, 40)
        board.plug()
        monitor.noted("restarted")
        grind(board)
        assert monitor.has(1)[0]["parameters"] == {"depth_um": 40}


def test_a_board_swapped_for_a_new_one_shows_no_model_and_gets_the_settings_with_one():
    with held_board() as board:
        events = Watcher(board.port, {"depth_um": "80"}, False, None, 30, lambda note: None).events()
        next(events)
    address = board.port.removeprefix("socket://")
    with held_board(None, listen=address):
        views = [view for view in islice(events, 10) if view.state != "no_link"]
    assert {view.headline[0] for view in views} == {"NO MODEL"}
    with held_board(listen=address) as board:
        next(view for view in events if view.state == "air")
        grind(board)
        assert next(event for event in events if isinstance(event, Entry)).reading.ra_um
        events.close()


def test_the_first_pass_is_reported_when_a_plc_completes_the_job():
    with held_board(modbus=True) as board:
        events = Watcher(board.port, {"ra_max": "3"}, False, None, 30, lambda note: None).events()
        next(events)
        plc_sets_depth(board, 40)
        next(events)
        grind(board, 2)
        assert next(event for event in events if isinstance(event, Entry)).reading.number == 1
        events.close()


def test_passes_that_waited_for_a_blocked_monitor_are_late_and_only_the_newest_is_shown():
    with held_board(speed=20) as board:
        events = Watcher(board.port, {"depth_um": "80"}, False, None, 30, lambda note: None).events()
        next(events)
        grind(board, 3)
        time.sleep(QUIET_S)
        entries = []
        while not isinstance(event := next(events), View) or event.reading is None:
            entries += [event] if isinstance(event, Entry) else []
        events.close()
    assert [(entry.reading.number, entry.late) for entry in entries] == [(1, True), (2, True), (3, True)]
    assert event.reading.number == 3


def test_terminal_drops_an_ra_that_is_not_renewed():
    with closing(LiveView()) as terminal:
        terminal.show(View("air", READING))
        until(lambda: terminal.view.headline[0] == "NO LINK")
        assert terminal.view.reading is None


def test_a_refused_command_does_not_dress_the_wheel(cli):
    with held_board() as board:
        grind(board)
        assert cli("monitor", board.port, "--dressed", "--set", "typo=1", "--timeout", 30).refusal
        with Board(board.port, timeout=30) as client:
            assert client.status().since_dressing == 1


@pytest.mark.parametrize("option", [("--timeout", "inf"), ("--mqtt-ca", "plant.pem")])
def test_unusable_option_is_refused(cli, option):
    assert option[0] in cli("monitor", "loop://", *option).refusal


def test_no_view_holds_an_old_reading():
    with held_board(speed=20) as board:
        events = Watcher(board.port, {"depth_um": "80"}, False, None, 30, lambda note: None).events()
        views = (event for event in events if isinstance(event, View))
        assert next(views).reading is None
        for number in (1, 2):
            board.grind({})
            assert next(view for view in views if view.state == "cutting").reading is None
            assert next(view for view in views if view.reading).reading.number == number
        board.fault("converter_fault", 1e6)
        fault = next(view for view in views if view.state == "fault")
        assert fault.figure == "---"
        assert "unplugged" in fault.reasons[0]
        board.unplug()
        lost = next(view for view in views if view.state == "no_link")
        assert (lost.reading, lost.figure, lost.headline[0]) == (None, "---", "NO LINK")
        events.close()


def test_count_stops_it_and_a_pass_begun_before_the_settings_is_not_counted(cli):
    with held_board(speed=3, settings={"depth_um": 20}) as board:
        with Board(board.port, timeout=30) as client:
            board.run()
            until(lambda: client.status().state == "cutting")
        readings = cli("monitor", board.port, *DEPTH, "--set", "part=P 1", "--count", 1, "--json").rows
    assert [(row["parameters"], row["part"]) for row in readings if row["final"]] == [
        ({"depth_um": 80}, "P 1")
    ]


def test_terminal_draws_the_figure_large_and_users_text_as_text():
    console = Console(width=60, file=io.StringIO())
    reading = replace(READING, ra_um=1.25, part="[red]\x1b[2J", verdict="ok")
    console.print(screen(View("air", reading, trend=(READING, reading))))
    lines = [line.rstrip() for line in console.file.getvalue().splitlines()]
    assert lines[0].strip() == "OK"
    assert textwrap.dedent("\n".join(lines[3:8])).splitlines() == [
        "  ██        ██████  ██████",
        "████            ██  ██",
        "  ██        ██████  ██████",
        "  ██        ██          ██",
        "██████  ██  ██████  ██████",
    ]
    assert "part [red]\\x1b[2J" in lines[10]
    assert lines[-1].endswith("▁█")


def test_bad_setting_and_bad_port_are_one_line(cli, tmp_path):
    with held_board() as board:
        assert "microinches" in cli("monitor", board.port, "--set", "ra_max=32", "--timeout", 30).refusal
    missing = cli("monitor", tmp_path / "ttyNONE")
    assert missing.status != 0
    assert "ttyNONE" in missing.err and len(missing.err.splitlines()) == 1


def test_users_text_reaches_the_log_as_text(tmp_path):
    model = random_model([parameter("进给 f, mm"), category("=Werkstoff", "@stål", "b")])
    settings = ("--set", "进给 f, mm=2", "--set", "=Werkstoff=@stål", "--set", "part=+cmd|'x'!A1")
    with held_board(model) as board, Monitor(board, *settings, "--log", tmp_path / "log.csv") as monitor:
        grind(board)
        assert monitor.has(1)[0]["parameters"] == {"进给 f, mm": 2, "=Werkstoff": "@stål"}
    [row] = logged(tmp_path / "log.csv")
    assert (row["set 进给 f, mm"], row["set =Werkstoff"], row["part"]) == ("2.0", "'@stål", "'+cmd|'x'!A1")


@pytest.mark.parametrize("name", ["log.csv", "log.jsonl"])
def test_log_goes_on_after_a_torn_line_and_a_change_of_model(tmp_path, name):
    path = tmp_path / name
    log = Log(path)
    for number in (7, 8):
        log.publish(Entry(replace(READING, number=number), "00c0ffee"))
    log.close()
    path.write_bytes(path.read_bytes()[:-30])
    log = Log(path)
    assert log.resume == Position("00c0ffee", 7)
    log.publish(Entry(replace(READING, number=8, parameters={"speed": 3.0}), "00c0ffee"))
    log.close()
    log = Log(path)
    log.close()
    assert log.resume == Position("00c0ffee", 8)
    assert "speed" in path.read_text(encoding="utf-8").splitlines()[-1]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows cannot move an open file")
@pytest.mark.parametrize("change", ["moved", "emptied", "saved over"])
def test_log_follows_its_name(tmp_path, change):
    path, other = tmp_path / "log.csv", tmp_path / "other.csv"
    with closing(Log(path)) as log:
        log.publish(Entry(READING, "00c0ffee"))
        if change == "moved":
            path.rename(other)
        elif change == "emptied":
            path.write_bytes(b"")
        else:
            other.write_bytes(path.read_bytes())
            other.replace(path)
        log.publish(Entry(replace(READING, number=8), "00c0ffee"))
    assert [row["pass"] for row in logged(path)] == (["7", "8"] if change == "saved over" else ["8"])


@pytest.mark.skipif(sys.platform == "win32", reason="the log is not locked on Windows")
def test_a_log_has_one_writer(cli, tmp_path):
    with closing(Log(tmp_path / "log.csv")):
        assert "another monitor" in cli("monitor", "loop://", "--log", tmp_path / "log.csv").refusal


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("sheet.csv", "run,Ra\n1,0.4\n"),
        ("model.json", '{\n "format": 1}'),
        ("new.jsonl", '{"log_version": 2}\n'),
    ],
)
def test_log_never_appends_to_another_file(cli, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert "give --log a new file" in cli("monitor", "loop://", "--log", tmp_path / name).refusal
    assert (tmp_path / name).read_text() == content
