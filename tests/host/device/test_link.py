"""Opening a port, and boards with older firmware."""

import re
import zlib

import pytest
import serial

from roughcast.device.client import Board
from roughcast.device.configuration import Changes, configure
from roughcast.device.simulator import SimulatedBoard
from roughcast_codegen.errors import DeviceError
from support.rig import JOB, MODEL, RATE


def test_windows_gets_a_buffer_for_seconds_of_a_capture(rig, monkeypatch):
    sizes = {}
    rig.core.set_buffer_size = lambda **given: sizes.update(given)
    monkeypatch.setattr(serial, "serial_for_url", lambda *arguments, **options: rig.core)
    Board("COM3")
    assert sizes["rx_size"] >= 2 * 921_600 // 10


@pytest.mark.parametrize(
    ("error", "message"),
    [
        ("PermissionError(13, 'Access is denied.', None, 5)", "another program is using it"),
        ("PermissionError(13, 'Zugriff verweigert', None, 5)", "another program is using it"),
        ("FileNotFoundError(2, 'The system cannot find the file specified.', None, 2)", "cannot find"),
    ],
)
def test_windows_says_why_a_port_does_not_open(monkeypatch, error, message):
    def refuse(*arguments, **options):
        raise serial.SerialException(f"could not open port 'COM3': {error}")

    monkeypatch.setattr(serial, "serial_for_url", refuse)
    with pytest.raises(DeviceError, match=message):
        Board("COM3")


def test_two_clients_never_share_a_port():
    with SimulatedBoard(MODEL, rate=RATE, held=True) as sim, Board(sim.port, 60) as first:
        with pytest.raises(DeviceError):
            Board(sim.port, 1)
        assert first.status().state == "air"


NEWER_FIELDS = rb"revision|word_order|default_\w+|quantity|feature|check\w+|correction|limit_unit|recipe_name"


def as_first_released(said):
    """The same lines, without the fields that have been added since."""
    lines = []
    for line in said.splitlines():
        body = re.sub(b" (%s)=\\S+" % NEWER_FIELDS, b"", line.partition(b"*")[0])
        if b" state=" in body:
            body = re.sub(rb" (p\d+|recipe|ra_m\w+)=\S+", b"", body)
        elif b" verdict=" in body:
            body = re.sub(rb" us=\S+", b"", body)
        lines.append(b"%s*%08x\r\n" % (body, zlib.crc32(body)))
    return b"".join(lines)


def test_older_firmware_is_read_and_what_it_lacks_is_one_line(rig):
    read = rig.core.read
    rig.core.read = lambda size=-1: as_first_released(read())
    board = rig.board = Board(rig.core)
    configure(board, Changes(limits={"ra_max": "200 uin"}))
    assert board.start_job(JOB).ra_max_um == 5.08
    reading = rig.grind()
    assert (reading.verdict, reading.correction, board.status().job) == ("ok", 1, None)
    assert (board.checks(), board.time_of(reading)) == ([], None)
    for newer in (
        lambda: board.measured(1, 1),
        lambda: board.set({"lot": "L1"}),
        lambda: board.define_recipe("PN-4711", JOB),
        board.new_tool,
    ):
        with pytest.raises(DeviceError, match=r"firmware is too old for .*roughcast flash"):
            newer()
