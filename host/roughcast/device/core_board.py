"""The core's board in this process, with no port and no thread."""

import secrets
from typing import Any

import numpy as np

from roughcast.core.features import Calibration
from roughcast.device.client import SIMULATOR
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.tables.commands import BLOCK_BYTES, CONSOLE_BAUD
from roughcast_codegen.tables.flags import BITS
from roughcast_codegen.tables.limits import DEFAULT_RATE
from roughcast_codegen.tables.storage import ERASED, MODELS_OFFSET, STORAGE_BYTES, model_sectors

PICOVOLTS_PER_COUNT = round(10e12 / 32768)
MAX_CAPTURE_TICK_S = 0.0125  # so that raw blocks have fine time stamps at any rate
QUIET_S = 0.006  # outlasts a pin's debouncing, and the silence that ends a Modbus frame


class CoreBoard:
    """A shell, as the firmware is. Its console reads and writes like a pyserial port, so `Board` takes it."""

    name = "the simulated board"
    baudrate = CONSOLE_BAUD

    def __init__(
        self, image: bytes | None = None, rate: int = DEFAULT_RATE, channels: int = 3, fastest_baud: int = 0
    ) -> None:
        self.rate, self.channels, self.fastest_baud = rate, channels, fastest_baud
        self.storage = bytearray(ERASED * STORAGE_BYTES)
        if image:
            sectors = model_sectors(image)
            self.storage[MODELS_OFFSET : MODELS_OFFSET + len(sectors)] = sectors
        self.state = ffi.new("rc_board *")
        self._pins = 0
        self._mapped = ffi.from_buffer("uint8_t[]", self.storage)
        self._scratch = ffi.new("uint8_t[]", lib.RC_LINE_WRITER_BYTES)
        self.boot()

    def boot(self) -> None:
        """Power comes on: only the storage is as it was."""
        shell = {
            "board": SIMULATOR.encode(),
            "frontend": b"simulated",
            "rate": self.rate,
            "channels": self.channels,
            "picovolts_per_count": PICOVOLTS_PER_COUNT,
            "boot_id": secrets.randbits(32),
            "fastest_baud": self.fastest_baud,
            "storage": self._mapped,
        }
        lib.rc_board_init(self.state, ffi.new("rc_shell *", shell))
        lib.rc_board_check_rate(self.state, False)  # here time can pass with no frames
        self._said = bytearray()
        self._seconds = self._clock_s = 0.0
        self.wait(0)

    def _transmit(self, port: int) -> bytes:
        count = lib.rc_board_transmit(self.state, port, self._scratch, len(self._scratch))
        return ffi.buffer(self._scratch, count)[:]

    def _tick(self, clock_s: float) -> None:
        self._clock_s = max(clock_s, self._clock_s)
        lib.rc_board_tick(self.state, round(self._clock_s * 1e6) % 2**32, self._pins)
        while request := lib.rc_board_storage(self.state):
            self.perform(request)
            lib.rc_board_stored(self.state)
        self._said += self._transmit(lib.RC_PORT_CONSOLE)

    def wait(self, seconds: float) -> None:
        self._seconds += seconds
        self._tick(self._seconds)

    def settle(self) -> None:
        """Let a pin or a Modbus frame take effect now. The time is borrowed from the frames to come."""
        self._tick(self._clock_s)
        self._tick(self._clock_s + max(QUIET_S, 40 / lib.rc_board_baud(self.state, lib.RC_PORT_AUX)))

    def push(self, frames: np.ndarray) -> None:
        """Frames of int16, and the time that they take."""
        step = self.rate
        if self.state.capture.on:
            step = min(BLOCK_BYTES // 2 // self.channels, round(self.rate * MAX_CAPTURE_TICK_S))
        for start in range(0, len(frames), step):
            piece = np.ascontiguousarray(frames[start : start + step])
            lib.rc_board_push(self.state, ffi.from_buffer("int16_t[]", piece), len(piece))
            self.wait(len(piece) / self.rate)

    def fault(self, flag: str, lost_frames: int = 0) -> None:
        lib.rc_board_fault(self.state, BITS[flag], lost_frames)
        self.wait(lost_frames / self.rate)

    def new_stream(self, calibration: Calibration | None = None) -> None:
        """Conclude the frames so far, and count from 0 again."""
        chosen = calibration.to_c() if calibration else ffi.addressof(self.state.config.calibration)
        lib.rc_board_new_stream(self.state, chosen)

    def has_calibration(self, calibration: Calibration) -> bool:
        return ffi.buffer(ffi.addressof(self.state.config.calibration)) == ffi.buffer(calibration.to_c())

    def set_pin(self, name: str, active: bool) -> None:
        """One of "gate", "inhibit" and "dressed"."""
        pin = getattr(lib, f"RC_PIN_{name.upper()}")
        self._pins = self._pins | pin if active else self._pins & ~pin
        self.settle()

    def output_pins(self) -> dict[str, bool]:
        pins = lib.rc_board_pins(self.state)
        return {"ok": bool(pins & lib.RC_PIN_OK), "valid": bool(pins & lib.RC_PIN_VALID)}

    def dressed(self) -> None:
        self.set_pin("dressed", True)
        self.set_pin("dressed", False)

    def perform(self, request: Any) -> None:
        """Do an `rc_storage_request` as flash would: programming can only clear bits."""
        place = slice(request.offset, request.offset + request.size)
        if request.action == lib.RC_STORAGE_ERASE:
            self.storage[place] = ERASED * request.size
        elif request.action == lib.RC_STORAGE_PROGRAM:
            self.storage[place] = bytes(a & b for a, b in zip(self.storage[place], request.page, strict=True))

    def write(self, data: bytes) -> None:
        for line in data.splitlines(keepends=True):
            lib.rc_board_receive(self.state, lib.RC_PORT_CONSOLE, line, len(line))
            self.wait(0)

    def read(self, size: int = -1) -> bytes:
        """All that the console has said since the last call."""
        said, self._said = bytes(self._said), bytearray()
        return said

    def close(self) -> None:
        pass

    def say(self, text: str) -> None:
        lib.rc_board_say(self.state, text.encode())
        self.wait(0)

    def exchange(self, data: bytes) -> bytes:
        """Bytes for the second port, and the board's reply."""
        lib.rc_board_receive(self.state, lib.RC_PORT_AUX, data, len(data))
        self.settle()
        return self._transmit(lib.RC_PORT_AUX)

    def parameters(self) -> dict[str, float | None]:
        """The model's parameters as they are set for the next pass; a category as the index of its level."""
        image, job = self.state.image, self.state.gauge.job
        inputs = [lib.rc_image_input(image, index) for index in range(image.inputs if image else 0)]
        return {
            ffi.string(lib.rc_image_name(image, index)).decode(errors="replace"): (
                float(f"{job.value[index]}e{-item.decimals}") if job.known >> index & 1 else None
            )
            for index, item in enumerate(inputs)
            if item.kind in (lib.RC_INPUT_PARAMETER, lib.RC_INPUT_CATEGORY)
        }
