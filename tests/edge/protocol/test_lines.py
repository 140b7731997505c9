"""The line protocol's framing, and what noise can do to it."""

import random
import re
import subprocess
import sys
from types import SimpleNamespace

import pytest

from roughcast.device import link
from roughcast.device.client import Board
from roughcast.device.messages import Gap, Status
from roughcast.device.wire import board_lines, command_line
from roughcast_codegen.errors import DeviceError
from roughcast_codegen.native import lib
from roughcast_codegen.tables.commands import LINE_BYTES, QUESTIONS, TRANSFERS
from support.rig import JOB, Rig


def test_every_line_is_printable_numbered_and_checked(rig):
    rig.board.set({"part": 'é"#*$ =%'})
    rig.start_cut()
    rig.finish_cut()
    rig.core.write("".join(f"{question.name}\n" for question in QUESTIONS).encode())
    said = rig.core.read()
    numbers = [line.number for line in board_lines(said)]
    assert re.fullmatch(rb"([ -~]+\r\n)+", said)
    assert numbers == list(range(numbers[0], numbers[0] + said.count(b"\n")))


def test_a_person_needs_no_crc_and_may_correct_a_typo(rig):
    [answer] = rig.type("  set\tdepth_um = 12x\b5 \r\n")
    assert (answer.kind, answer.fields["p1"]) == ("ok", "125")
    assert "set" in rig.type("help\n")[0].fields["commands"].split(",")


@pytest.mark.parametrize("command", TRANSFERS, ids=lambda command: command.name)
def test_transfers_need_a_crc(rig, command):
    assert rig.cause(command.name) == "needs_crc"


def damaged_copies(line):
    for at in range(len(line)):
        for byte in range(256):
            yield line[:at] + bytes([byte]) + line[at + 1 :]
        for end in range(at + 1, len(line)):
            yield line[:at] + line[end:]
            yield line[at:end]  # cut loose at both ends


@pytest.mark.parametrize("words", [("set", "depth_um=150"), ("dressed", 12), ("save",), ("inhibit", "on")])
def test_noise_cannot_turn_a_command_into_another(rig, words):
    for copy in damaged_copies(command_line(7, *words)):
        for answer in rig.type(copy + b"\n"):
            assert answer.kind == "error" or answer.fields.get("tag") == "7", copy


def test_garbage_costs_only_its_own_line(rig):
    noise = random.Random(1)
    for tag in range(1, 200):
        garbage = noise.randbytes(noise.choice([1, 40, 3 * LINE_BYTES]))
        assert rig.type(garbage + command_line(tag, "status"))[-1].fields["tag"] == str(tag)
    assert rig.board.job().parameters == JOB


def test_a_long_line_is_refused_whole(rig):
    assert rig.cause("set depth_um=1".ljust(LINE_BYTES) + "5") == "too_long"
    assert rig.cause("set depth_um=15".ljust(LINE_BYTES)) is None


def test_the_board_does_not_answer_its_own_echo(rig):
    rig.core.write(b"info\nnonsense\n")
    assert rig.type(rig.core.read()) == []


def test_a_repeated_command_is_answered_but_done_once(rig):
    line = command_line(5, "dressed")
    rig.type(line)
    rig.grind()
    assert rig.type(line)[0].kind == "ok"
    assert rig.board.status().since_dressing == 1


def test_a_full_buffer_drops_whole_lines_and_the_client_notices(rig):
    lines = b"info\n" * 100
    lib.rc_board_receive(rig.core.state, lib.RC_PORT_CONSOLE, lines, len(lines))
    rig.core.wait(0)
    rig.air(1)
    assert any(isinstance(event, Gap) and event.lines > 50 for event in rig.events())


def test_a_damaged_line_from_the_board_is_a_gap_and_can_be_asked_for_again(rig):
    read = rig.core.read
    rig.core.read = lambda size: read().replace(b"reading pass=1 ra", b"reading pass=7 ra")
    rig.start_cut()
    rig.finish_cut()
    events = rig.events()
    assert [event for event in events if not isinstance(event, Status)] == [Gap(1)]
    assert rig.board.resend(events[-1].passes).ra_um > 0


def test_a_reading_survives_the_loss_of_the_line_end_before_it(rig):
    read = rig.core.read
    rig.core.read = lambda size: read().replace(b"\r\n#", b"\x00\xff#")
    assert rig.grind().ra_um > 0


def test_a_lost_answer_makes_the_client_ask_again(rig):
    read, losses = rig.core.read, [b""]
    rig.core.read = lambda size: (said := read()) and (losses.pop() if losses else said)
    assert rig.board.set({"depth_um": 20}).parameters["depth_um"] == 20
    assert not losses


def test_a_slow_link_is_not_flooded_with_repeats(rig, monkeypatch):
    clock, waiting, sent, write, read = [0.0], [], [], rig.core.write, rig.core.read
    monkeypatch.setattr(link, "time", SimpleNamespace(monotonic=lambda: clock[0], sleep=lambda seconds: None))

    def carry_two_lines_a_second(size):
        clock[0] += 1 / 64
        if waiting and clock[0] % 0.5 == 0:
            write(waiting.pop(0))
        return read()

    rig.core.write, rig.core.read = (
        lambda line: (waiting.append(line), sent.append(line)),
        carry_two_lines_a_second,
    )
    for _ in range(30):
        rig.board.tare()
    assert len(sent) < 35


def test_a_silent_board_misses_its_deadline():
    rig = Rig()
    board = Board(rig.core, timeout=0.2)
    rig.core.write = lambda data: None
    with pytest.raises(DeviceError, match="no roughcast board answered within"):
        board.status()
    with pytest.raises(DeviceError, match="silent"):
        board.poll(60)


@pytest.mark.slow
def test_the_client_imports_nothing_heavy():
    code = "import sys, roughcast.device.client; print({'numpy', 'cffi', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
