"""The board: its chip, flash, cables and pins."""

import random

from rp2040py.device.bootrom import BOOTROM_B1
from rp2040py.execute_batch import execute_batch
from rp2040py.rp2040 import RP2040

from roughcast_codegen.tables.pins import GPIO
from support.emulator.block import Violation, require
from support.emulator.clocks import EMULATED_HZ, ClockTree, Resets, RingOscillator
from support.emulator.dma import Dma
from support.emulator.flash import FLASH_BYTES, FlashChip, load_uf2
from support.emulator.sampling import Adc, Pwm, Spi
from support.emulator.uart import Line, Uart
from support.emulator.usb import attach_usb

ROM_BYTES = 0x4000
INSTRUCTIONS_A_TICK = 16  # time is brought up to date this often, and at every alarm


class WatchdogFired(Exception):
    pass


class Complaints:
    """rp2040py only logs an unknown instruction, an unaligned access or a register that is not there."""

    def __init__(self, chip, lenient):
        self.chip, self.lenient = chip, lenient

    def warning(self, name, message):
        # The boot ROM and MicroPython set up registers that rp2040py has no need of.
        not_ours = self.lenient or self.chip.core.pc < ROM_BYTES
        if not (not_ours and message.startswith("Unimplemented peripheral")):
            raise Violation(f"{name}: {message} (pc {self.chip.core.pc:#x})")

    error = warning

    def info(self, name, message):
        pass

    debug = info


class Pico:
    """Boots `uf2` from the boot ROM, over `flash` if that is given. Time passes only in `run`.

    With `usb` the console is the USB port, not UART0, as under MicroPython.
    """

    def __init__(self, uf2, converter, flash=None, usb=False):
        self.converter, self.usb = converter, usb
        self.console = Line((115200, 230400, 460800, 921600, 1000000, 2000000, 3000000))
        self.modbus = Line((19200, 9600, 38400, 57600, 115200), parity="E")
        self.flash_chip = FlashChip()
        self.inputs = {}
        self.boots = 0
        self.earlier_s = self.earlier_cycles = 0
        flash = bytearray(flash or b"\xff" * FLASH_BYTES)
        load_uf2(flash, uf2)
        self.start(flash)

    def start(self, flash, scratch=None):
        chip = self.rp2040 = RP2040()
        self.clock = chip.clock
        chip.load_bootrom(BOOTROM_B1)
        chip.flash[:FLASH_BYTES] = flash
        chip.sram[:] = random.Random(self.boots).randbytes(len(chip.sram))
        chip.logger = Complaints(chip, lenient=self.usb)
        chip.pio = []  # nothing uses it, and it is polled after every instruction
        chip.qspi[1].set_input_value(True)  # BOOTSEL is not pressed
        self.replace_blocks(chip)
        self.guard_watchdog(chip, scratch)
        self.flash_chip.attach(chip)
        self.converter.attach(chip)
        if self.usb:
            self.cdc = attach_usb(chip, self.console, self.now)
        self.drive(**self.inputs)
        self.deadline = chip.clock.create_alarm(lambda: setattr(self, "stopped", True))
        self.boots += 1

    def replace_blocks(self, chip):
        tree = chip.tree = ClockTree(chip)
        chip.mover = Dma(chip)
        chip.slices = Pwm(chip, self.converter)
        resets = chip.holds = Resets(chip)
        blocks = chip.peripherals
        blocks[0x4000C], blocks[0x40060] = resets, RingOscillator(chip)
        for address, bit, block, clock in (
            (0x4004C, 0, Adc(chip, self.converter), tree.adc_hz),
            (0x50000, 2, chip.mover, None),
            (0x40014, 5, blocks[0x40014], None),
            (0x4001C, 8, chip.pads_bank0, None),
            (0x40028, 12, tree.sys_pll, None),
            (0x4002C, 13, tree.usb_pll, None),
            (0x40050, 14, chip.slices, None),
            (0x4003C, 16, Spi(chip, self.converter), tree.peri_hz),
            (0x40054, 21, chip.timer, None),
            (0x40034, 22, Uart(chip, 0, Line() if self.usb else self.console, self.now), tree.peri_hz),
            (0x40038, 23, Uart(chip, 1, self.modbus, self.now), tree.peri_hz),
        ):
            blocks[address] = resets.guard(bit, block, clock)
        for pin in chip.gpio:
            pin.pad_value = 0x56  # as on the chip: input enabled, pulled down

    def guard_watchdog(self, chip, scratch):
        watchdog, write = chip.watchdog, chip.watchdog.write_uint32

        def note_tick(offset, value):
            if offset == 0x2C:
                chip.tree.tick = value
            write(offset, value)

        def fire():
            require(chip.psm.wdsel == 0x1FFFC, "the watchdog does not reset the whole chip")
            raise WatchdogFired

        watchdog.write_uint32, watchdog.on_watchdog_trigger = note_tick, fire
        watchdog.scratch_data = scratch or watchdog.scratch_data

    def now(self):
        """Emulated seconds since the first boot."""
        return self.earlier_s + self.clock.nanos / 1e9

    @property
    def busy_s(self):
        """How much of that time the processor was awake."""
        return (self.earlier_cycles + self.rp2040.core.cycles) / EMULATED_HZ

    @property
    def flash(self):
        return bytes(self.rp2040.flash[:FLASH_BYTES])

    def power_cycle(self, scratch=None):
        self.earlier_s = self.now()
        self.earlier_cycles += self.rp2040.core.cycles
        self.start(self.flash, scratch)

    def run(self, seconds):
        end = self.now() + seconds
        while end - self.now() > 1e-9:
            self.stopped = False
            self.deadline.schedule(1e9 * (end - self.now()))
            try:
                while not self.stopped:
                    execute_batch(self, INSTRUCTIONS_A_TICK)
            except WatchdogFired:
                self.power_cycle(self.rp2040.watchdog.scratch_data)
        if self.rp2040.core.waiting:
            self.rp2040.tree.require_emulated_speed()
            require(self.rp2040.ssi.read_uint32(0) >> 8 & 3 == 3, "the flash is left unmapped")
        else:
            self.rp2040.holds.require_clocks()  # without its clock a block never comes out of reset

    def run_until(self, condition, seconds=5.0, step=0.005):
        end = self.now() + seconds
        while not condition():
            if self.now() > end:
                raise TimeoutError(f"it did not happen in {seconds} emulated seconds")
            self.run(step)

    def stall(self, seconds):
        """Time passes, and DMA runs, while the processor does nothing."""
        try:
            self.clock.tick(1e9 * seconds)
        except WatchdogFired:
            self.power_cycle(self.rp2040.watchdog.scratch_data)

    def drive(self, **active):
        """Switches the machine's inputs, such as gate=True. An active one is pulled to ground."""
        self.inputs |= active
        for name, closed in active.items():
            pin = self.rp2040.gpio[GPIO[name]]
            pin.set_input_value(False) if closed else pin.release_input()

    def output(self, name):
        pin = self.rp2040.gpio[GPIO[name]]
        return bool(pin.output_enable and pin.output_value)
