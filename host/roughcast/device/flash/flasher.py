"""Puts firmware and a model on whichever kind of board is there, and proves the result."""

import os
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from roughcast.core.reading import Reading
from roughcast.device.client import MAX_CUT_S, Board
from roughcast.device.flash import finder
from roughcast.device.flash.micropython import NoRepl, PortClosed, open_repl
from roughcast.device.flash.verification import check
from roughcast.device.messages import Info
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.frontend import choose_frontend
from roughcast_codegen.image import build_image, check_deployable
from roughcast_codegen.model import Model
from roughcast_codegen.tables.frontends import BY_NAME, Frontend
from roughcast_codegen.targets import micropython, pico

BOOT_S = 10.0  # for a Pico to write its flash and start, on top of the time that it may take to answer


@dataclass(frozen=True)
class Flashed:
    port: str
    info: Info
    faults: tuple[str, ...]
    proof: Reading | None  # None where no model was given


@dataclass
class Flasher:
    model: Model | None
    frontend: str | None  # None keeps what the board has, where that can be known
    rate: int | None
    timeout: float
    ask: finder.Chooser
    note: Callable[[str], None]
    progress: Callable[[str], AbstractContextManager[Callable[[float], None]]]

    def flash(self, port: str | None, drive: Path | None) -> Flashed | None:
        """None if firmware alone went to a drive, and no port leads to the board."""
        if self.model is not None:
            check_deployable(self.model)
        if self.frontend is not None:
            self._choose(None)  # refuse before any board is disturbed
        if drive is not None:
            return self._through_drive(drive, port)
        if port is not None:
            return self._through_port(port)
        found = finder.pick(finder.drives() + finder.ports(), self.ask)
        self.note(f"Flashing {found}")
        if found.kind == "bootsel":
            return self._through_drive(Path(found.place), None)
        return self._through_port(found.place)

    def _choose(self, present: tuple[str, int] | None) -> tuple[Frontend, int]:
        if present is not None and (self.frontend or present[0]).lower() == present[0]:
            return choose_frontend(self.model, present[1] if self.rate is None else self.rate, present[0])
        return choose_frontend(self.model, self.rate, self.frontend)

    def _through_port(self, port: str) -> Flashed | None:
        try:
            board = Board(port, timeout=self.timeout)
        except DeviceError as failure:
            try:
                return self._through_repl(port)
            except PortClosed:
                raise failure from None
            except NoRepl:
                # The port may be the UART of a Pico that has no firmware yet.
                if drives := finder.drives():
                    return self._through_drive(Path(finder.pick(drives, self.ask).place), port)
                raise DeviceError(f"{failure}; MicroPython does not answer there either") from None
        with board:
            self._wait_for_air(board)
            if board.info.board != "micropython":
                self._require_as_it_is(board.info)
                return self._finish(board, port, upload=True)
        return self._through_repl(port)

    def _wait_for_air(self, board: Board) -> None:
        board.operate("hold")
        deadline = time.monotonic() + MAX_CUT_S
        while board.status().state == "cutting":
            if time.monotonic() > deadline:
                raise DeviceError(
                    "the board is measuring a cut, and was left as it is; flash it between parts"
                )
            board.poll(0.2)

    def _require_as_it_is(self, info: Info) -> None:
        if (self.frontend or info.frontend).lower() != info.frontend or self.rate not in (None, info.rate):
            raise InputError(
                f"this board's firmware reads {info.frontend} at {info.rate} Hz; to change that on a Pico, "
                "hold BOOTSEL while plugging it in, and flash again"
            )
        if info.frontend in BY_NAME:
            self._choose((info.frontend, info.rate))

    def _through_repl(self, port: str) -> Flashed:
        with open_repl(port, self.timeout) as repl, self.progress("Copying") as advance:
            repl.require_pico()
            moved = repl.install(micropython.firmware(*self._choose(repl.installed())), advance)
        for old, new in moved.items():
            self.note(f"Your own {old} is kept on the board as {new}.")
        with Board(port, timeout=self.timeout + BOOT_S) as board:
            return self._finish(board, port, upload=True)

    def _through_drive(self, drive: Path, port: str | None) -> Flashed | None:
        board_id = finder.bootsel_board(drive)
        finder.refuse_pico_2(drive, board_id)
        if board_id != finder.PICO:
            raise InputError(f"{drive} is not the RPI-RP2 drive of an RP2040 in BOOTSEL mode")
        frontend, rate = self._choose(None)
        firmware = pico.uf2(self.model, rate, frontend.name)
        # The Pico restarts on the last block, so the drive may be gone before the file is closed.
        with (drive / "roughcast.uf2").open("wb", buffering=0) as stream:
            written = stream.write(firmware)
            for finish in (lambda: os.fsync(stream.fileno()), stream.close):
                with suppress(OSError):
                    finish()
        if written != len(firmware):
            raise DeviceError(f"{drive} took only part of the firmware; check the cable, and flash again")
        self.note(f"Wrote the firmware for {frontend.name} at {rate} Hz to {drive}.")
        if port := port or self._uart():
            with Board(port, timeout=self.timeout + BOOT_S) as board:
                if (board.info.board, board.info.frontend, board.info.rate) != ("pico", frontend.name, rate):
                    raise DeviceError(f"the board on {port} is not the one that was just flashed")
                return self._finish(board, port, upload=False)
        if self.model is None:
            return None
        raise DeviceError(
            "the model is written but NOT checked, since this firmware talks on GP0 and GP1, not on USB; "
            "connect a serial adapter there and run this again with `port=`"
        )

    def _uart(self) -> str | None:
        adapters = [port for port in finder.ports() if port.kind != "micropython"]
        with suppress(InputError, DeviceError):
            return finder.pick(adapters, self.ask).place
        return None

    def _finish(self, board: Board, port: str, upload: bool) -> Flashed:
        proof = None
        if self.model is not None:
            if upload:
                with self.progress("Sending the model") as advance:
                    board.upload(build_image(self.model, board.info.rate), advance)
            with self.progress("Checking") as advance:
                proof = check(board, self.model, advance)
        return Flashed(port, board.info, board.status().faults, proof)
