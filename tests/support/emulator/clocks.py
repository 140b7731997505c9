"""The clock tree and the reset controller, which rp2040py takes to be always on."""

import random

from support.emulator.block import Block, require

CRYSTAL_HZ = 12e6
RING_HZ = 6.5e6
EMULATED_HZ = 125e6


class Pll(Block):
    POWER_ON = {0x0: 1, 0x4: 0x2D, 0x8: 0, 0xC: 0x77000}  # noqa: RUF012

    def vco_hz(self):
        control, power_down, feedback, _ = self.registers.values()
        hz = self.chip.tree.crystal_hz() / (control & 0x3F) * feedback
        return hz if 750e6 <= hz <= 1600e6 and not power_down & 0x21 else 0

    def hz(self):
        dividers = (self.registers[0xC] >> 16 & 7) * (self.registers[0xC] >> 12 & 7)
        return 0 if self.registers[0x4] & 8 else self.vco_hz() / dividers

    def read_uint32(self, offset):
        return super().read_uint32(offset) | (offset == 0 and self.vco_hz() > 0) << 31


class RingOscillator(Block):
    POWER_ON = {0x00: 0xFABAA0, 0x18: 0x80001000, 0x1C: 0}  # noqa: RUF012

    def read_uint32(self, offset):
        return random.random() < 0.7 if offset == 0x1C else super().read_uint32(offset)  # biased, as it is


class ClockTree:
    """Works out each clock from the registers."""

    def __init__(self, chip):
        self.chip = chip
        self.sys_pll, self.usb_pll = Pll(chip), Pll(chip)
        self.tick = 0x200

    def crystal_hz(self):
        return CRYSTAL_HZ if self.chip.xosc.read_uint32(4) >> 31 else 0

    def ref_hz(self):
        clocks = self.chip.clocks
        return (RING_HZ, self.usb_pll.hz(), self.crystal_hz())[clocks.ref_ctrl & 3] * 256 / clocks.ref_div

    def sys_hz(self):
        clocks = self.chip.clocks
        auxiliary = (self.sys_pll.hz(), self.usb_pll.hz(), RING_HZ, self.crystal_hz())[
            clocks.sys_ctrl >> 5 & 3
        ]
        return (auxiliary if clocks.sys_ctrl & 1 else self.ref_hz()) * 256 / clocks.sys_div

    def peri_hz(self):
        control = self.chip.clocks.peri_ctrl
        sources = (self.sys_hz(), self.sys_pll.hz(), self.usb_pll.hz(), RING_HZ, self.crystal_hz())
        return sources[control >> 5 & 7] * (control >> 11 & 1)

    def adc_hz(self):
        clocks = self.chip.clocks
        sources = (self.usb_pll.hz(), self.sys_pll.hz(), RING_HZ, self.crystal_hz())
        return sources[clocks.adc_ctrl >> 5 & 3] * (clocks.adc_ctrl >> 11 & 1) * 256 / clocks.adc_div

    def require_emulated_speed(self):
        """Whatever the registers say, the emulator counts cycles at 125 MHz and the timer at 1 MHz."""
        require(self.sys_hz() == EMULATED_HZ, f"the system clock is {self.sys_hz() / 1e6:g} MHz, not 125")
        ticking = self.tick & 0x200 and self.ref_hz() == 1e6 * (self.tick & 0x1FF)
        require(ticking, "the timer's clock does not tick once a microsecond")


class Resets(Block):
    """Holds every block in reset at power-on, and refuses the use of one that is held or has no clock."""

    ALL = 0x1FFFFFF
    POWER_ON = {0x0: ALL, 0x4: 0, 0x8: 0}  # noqa: RUF012

    def __init__(self, chip):
        super().__init__(chip)
        self.blocks = {}
        self.unusable = self.ALL

    def guard(self, bit, block, clock=None):
        """`block` as the bus should see it. `clock` gives its frequency, where it needs one of its own."""
        self.blocks[bit] = block, clock
        return Guarded(self, bit, block)

    def write_uint32(self, offset, value):
        entering = value & ~self.registers[0] if offset == 0 else 0
        super().write_uint32(offset, value)
        self.unusable |= entering
        for bit, (block, _) in self.blocks.items():
            if entering >> bit & 1 and isinstance(block, Block):
                block.reset()

    def read_uint32(self, offset):
        if offset != 0x8:
            return super().read_uint32(offset)
        unclocked = sum(1 << bit for bit, (_, clock) in self.blocks.items() if clock and not clock())
        # A block is usable once the firmware has seen that it is out of reset.
        self.unusable = self.registers[0] | unclocked
        return self.ALL & ~self.unusable

    def require_clocks(self):
        for bit, (block, clock) in self.blocks.items():
            released = not self.registers[0] >> bit & 1
            require(not (released and clock and not clock()), f"the clock of {block.name} is not enabled")


class Guarded:
    def __init__(self, resets, bit, block):
        self.resets, self.mask, self.block = resets, 1 << bit, block
        self.complaint = f"{block.name} is used while it is in reset"

    def read_uint32(self, offset):
        require(not self.resets.unusable & self.mask, self.complaint)
        return self.block.read_uint32(offset)

    def write_uint32_atomic(self, offset, value, kind):
        require(not self.resets.unusable & self.mask, self.complaint)
        self.block.write_uint32_atomic(offset, value, kind)
