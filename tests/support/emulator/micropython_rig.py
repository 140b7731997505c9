"""An emulated Pico with MicroPython's own UF2, which MICROPYTHON_PICO_UF2 must name."""

import os
from contextlib import nullcontext
from pathlib import Path

from roughcast.device.flash.flasher import Flasher
from roughcast_codegen.image import build_image
from support import unavailable
from support.emulator import CONVERTERS, Pico, rig, serve

UF2 = os.environ.get("MICROPYTHON_PICO_UF2")
RAM = 0x20000000


class MicroPythonPico(Pico):
    """Allows two things that MicroPython's soft reset does, but not to our code, which runs from RAM."""

    def start(self, flash, scratch=None):
        super().start(flash, scratch)
        chip, complain = self.rp2040, self.rp2040.logger.warning

        def in_micropython():
            return chip.core.pc < RAM

        def warning(name, message):  # it restarts the second core, and there is none here
            if not (in_micropython() and message.startswith("Inter-core")):
                complain(name, message)

        def lenient(uart, read):  # it waits for each UART to empty, even one that it left in reset
            return lambda offset: 0 if in_micropython() and chip.holds.unusable & uart.mask else read(offset)

        chip.logger.warning = warning
        for uart in (chip.peripherals[0x40034], chip.peripherals[0x40038]):
            uart.read_uint32 = lenient(uart, uart.read_uint32)


def powered_on(flash=None, frontend="ad7606"):
    path = UF2 or unavailable("MICROPYTHON_PICO_UF2 is not set")
    return MicroPythonPico(Path(path).read_bytes(), CONVERTERS[frontend](), flash, usb=True)


def stock_pico(frontend="ad7606"):
    pico = powered_on(frontend=frontend)
    pico.run_until(lambda: b">>> " in pico.console.from_board or pico.console.write(b"\r"), step=0.1)
    return pico


def commissioned(model, frontend):
    """As `rig.commissioned`, with the firmware copied through the REPL."""
    pico = stock_pico(frontend)
    with serve(pico) as served:
        quietly = (None, print, lambda title: nullcontext(lambda fraction: None))
        Flasher(None, frontend, None, rig.WALL_TIMEOUT_S, *quietly)._through_repl(served.port)
    with rig.connect(pico) as board:
        board.upload(build_image(model, pico.converter.rate))
    return rig.calibrate(pico, rig.plain_calibration(pico.converter.channels))
