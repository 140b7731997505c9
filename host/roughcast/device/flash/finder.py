"""Finds boards from what the operating system knows, without disturbing the other machines on a shop's PC."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import psutil
import serial
from serial.tools.list_ports_common import ListPortInfo

from roughcast.device.wire import MAX_LINE_BYTES, board_lines
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.tables.commands import CONSOLE_BAUD

MICROPYTHON_USB = (0x2E8A, 0x0005)
DEBUG_PROBE_USB = (0x2E8A, 0x000C)
FTDI_CABLE = "TTL232R"
PICO, PICO_2 = "RPI-RP2", "RP2350"  # as their boot ROMs name them
FAT_FILE_SYSTEMS = ("vfat", "fat", "msdos", "lifs")  # on Linux, Windows, and macOS before and from 13
LISTEN_S = 2.5  # a board sends its status every second


@dataclass(frozen=True)
class Candidate:
    kind: Literal["bootsel", "micropython", "roughcast", "unknown"]
    place: str  # a drive or a port
    label: str

    def __str__(self) -> str:
        return f"{self.place} ({self.label})"


Chooser = Callable[[Sequence[Candidate]], Candidate]


def bootsel_board(folder: Path) -> str | None:
    """The board id that a UF2 bootloader shows on its drive, or None for any other folder."""
    try:
        about = (folder / "INFO_UF2.TXT").read_text("ascii", errors="replace")
    except OSError:
        return None
    found = re.search(r"^Board-ID: *(\S+)", about, re.MULTILINE)
    return found[1] if found else None


def _bootsel_drives() -> dict[str, str | None]:
    # Only FAT volumes are touched: a look at a network share that is down would hang.
    fat = (disk for disk in psutil.disk_partitions() if disk.fstype.lower() in FAT_FILE_SYSTEMS)
    return {disk.mountpoint: bootsel_board(Path(disk.mountpoint)) for disk in fat}


def drives() -> list[Candidate]:
    return [
        Candidate("bootsel", place, "a Pico in BOOTSEL mode")
        for place, board in _bootsel_drives().items()
        if board == PICO
    ]


def refuse_pico_2(place: object, board: str | None) -> None:
    if board == PICO_2:
        raise InputError(
            f"{place} is a Pico 2 (RP2350), and the firmware is for the first Pico (RP2040); "
            "for a Pico 2, `roughcast generate` writes C, an Arduino library or a MicroPython module"
        )


def _sounds_like_roughcast(device: str) -> bool:
    """Only listens."""
    deadline = time.monotonic() + LISTEN_S
    try:
        with serial.Serial(device, CONSOLE_BAUD, timeout=LISTEN_S, exclusive=True) as port:
            while time.monotonic() < deadline:
                if any(board_lines(port.read_until(size=MAX_LINE_BYTES))):
                    return True
    except OSError:
        pass
    return False


def _identify(port: ListPortInfo) -> Candidate:
    if (port.vid, port.pid) == MICROPYTHON_USB:
        return Candidate("micropython", port.device, "a Pico with MicroPython")
    # Opening a port raises DTR, which resets many CNC controllers. These cables have no such wire.
    harmless = (port.vid, port.pid) == DEBUG_PROBE_USB or (port.product or "").startswith(FTDI_CABLE)
    if harmless and _sounds_like_roughcast(port.device):
        return Candidate("roughcast", port.device, "roughcast firmware")
    return Candidate("unknown", port.device, f"{port.description}, not identified")


def ports() -> list[Candidate]:
    # On Windows this import loads the device manager's libraries, which a named port does not need.
    from serial.tools.list_ports import comports

    return [_identify(port) for port in sorted(comports()) if port.vid is not None]


def pick(candidates: Sequence[Candidate], ask: Chooser) -> Candidate:
    """The board, if there is no doubt about it; otherwise whatever the user chooses."""
    boards = [candidate for candidate in candidates if candidate.kind != "unknown"]
    if not boards:
        for place, board in _bootsel_drives().items():
            refuse_pico_2(place, board)
    if not candidates:
        raise DeviceError(
            "no board found; hold BOOTSEL while plugging the Pico in (on a Linux with no desktop, mount its "
            "RPI-RP2 drive), or give `port=`"
        )
    # A MicroPython Pico may have some other job, while the board that is meant is on an unknown adapter.
    if len(boards) == 1 and (boards[0].kind != "micropython" or len(candidates) == 1):
        return boards[0]
    return ask(candidates)
