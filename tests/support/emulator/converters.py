"""The converters, as their datasheets describe them. Signals are in the counts that the core should get."""

import struct
from binascii import crc_hqx
from collections import deque
from itertools import cycle

import numpy as np
from rp2040py.gpio_pin import GPIOPinState

from roughcast_codegen.tables.frontends import BY_NAME
from roughcast_codegen.tables.pins import GPIO
from support.emulator.block import Violation, require

PULLED_UP = 0xFFFF


class Converter:
    """Converts what is played to it, and between times goes round `air`."""

    AIR = (400, -900, 1500)

    def __init__(self, rate=None):
        self.rate = rate or BY_NAME[self.name].default_rate
        self.channels = BY_NAME[self.name].channels
        self.queue = deque()
        self.log = []  # the frames that were read since the firmware last started the stream
        self.plugged = True
        self.loose = False  # only its data line is off
        self.stuck = False  # it gives the same samples again and again
        self.frame = None
        self.rest(np.random.default_rng(0).normal(self.AIR, 20, (997, 3))[:, : self.channels])

    def rest(self, air):
        self.air = cycle(np.asarray(air, np.int16).tolist())

    def play(self, frames):
        self.queue.extend(np.asarray(frames, np.int16).tolist())

    def sample(self):
        frame = self.queue.popleft() if self.queue else next(self.air)
        if not self.stuck or self.frame is None:
            self.frame = frame
        return self.frame

    def attach(self, chip):
        self.chip, self.clock = chip, chip.clock

    def check_rate(self, hz):
        require(abs(hz / self.rate - 1) < 2e-4, f"the sample rate is {hz:.1f} Hz, not {self.rate}")

    def check_spi(self, mode, hz):
        raise Violation("SPI is used, but no converter is wired to it")

    def code(self, channel):
        raise Violation("the Pico's own ADC is used, but nothing is wired to it")


class OwnAdc(Converter):
    name = "adc"

    def code(self, channel):
        if channel == 0:
            self.codes = [(count + 32768) >> 4 for count in self.sample()]
            self.log.append([(code << 4 | code >> 8) - 32768 for code in self.codes])
        return self.codes[channel]


class SpiConverter(Converter):
    def attach(self, chip):
        super().attach(chip)
        self.alarm = self.clock.create_alarm(self.converted)
        self.reset_level, self.reset_since = None, 0
        chip.gpio[GPIO["reset"]].add_listener(self.reset_pin_changed)

    def reset_pin_changed(self, state, _):
        level = {GPIOPinState.HIGH: True, GPIOPinState.LOW: False}.get(state)
        if self.reset_level is self.RESETS_AT and level is not None and self.plugged:
            self.pulsed(self.clock.nanos - self.reset_since)
        self.reset_level, self.reset_since = level, self.clock.nanos

    def check_spi(self, mode, hz):
        require(mode == self.SPI_MODE, f"the SPI mode is {mode}, but the {self.name} needs {self.SPI_MODE}")
        require(hz <= self.MAX_HZ, f"the SPI clock of {hz / 1e6:g} MHz is too fast for the {self.name}")

    def unplug(self):
        self.plugged = False

    def plug(self):
        self.plugged = True
        self.power_on()


class Ad7606(SpiConverter):
    """With the reset timing of the AD7606B and C, which is the strictest."""

    name = "ad7606"
    RESET_NS, SETUP_NS = 3_000, 253_000
    SPI_MODE, MAX_HZ, RESETS_AT = 2, 17e6, True
    CONVERSION_NS = 39_000  # the longest, when oversampling by 8

    def __init__(self, rate=None):
        super().__init__(rate)
        self.power_on()

    def attach(self, chip):
        super().attach(chip)
        self.selected = False

    def power_on(self):
        self.was_reset = False  # until then it is not in any defined mode
        self.results = []

    def pulsed(self, nanos):
        self.was_reset |= nanos >= self.RESET_NS
        self.ready_at = self.clock.nanos + self.SETUP_NS
        self.results = []
        self.alarm.cancel()

    def convert(self):
        self.held = self.sample()
        if self.plugged and self.was_reset and not self.reset_level:
            require(self.clock.nanos >= self.ready_at, "a conversion starts too soon after a reset")
            self.alarm.schedule(self.CONVERSION_NS)

    def converted(self):
        require(not self.selected, "the AD7606 is read as BUSY falls")
        require(len(self.results) in (0, 8), "only some of the AD7606's eight results were read")
        self.results = [count & 0xFFFF for count in self.held] + [0x4444, 0x5555, 0x6666, 0x7777, 0x8888]
        self.log.append(self.held)
        self.chip.slices.ready_falls()

    def select(self):
        self.selected = True

    def exchange(self, words):
        answer, self.results = self.results[: len(words)], self.results[len(words) :]
        heard = self.plugged and not self.loose and len(answer) == len(words)
        return answer if heard else [PULLED_UP] * len(words)

    def deselect(self):
        self.selected = False


class Ads131(SpiConverter):
    SPI_MODE, MAX_HZ, RESETS_AT = 1, 25e6, False
    ID, STATUS, MODE, CLOCK, GAIN = range(5)

    def __init__(self, rate=None, clock_hz=8_192_000):
        super().__init__(rate)
        self.clock_hz = clock_hz
        self.damaged = 0  # this many of the next frames lose a bit on the wire
        self.missed = 0  # this many of the next falls of DRDY are lost on the wire
        self.frames = 0
        self.power_on()

    def attach(self, chip):
        super().attach(chip)
        self.deaf_until, self.command = 0, None
        self.alarm.schedule(self.period_ns())

    def power_on(self):
        self.registers = [0x2000 | self.INPUTS << 8 | 0x03, 0, 0x0510, (1 << self.INPUTS) - 1 << 8 | 0x0E, 0]
        self.response = 0xFF20 | self.INPUTS
        self.fifo, self.shown, self.unsettled = deque(maxlen=2), [0] * self.channels, 3
        self.backed_up = self.skipping = False

    def period_ns(self):
        return 2e9 * (128 << (self.registers[self.CLOCK] >> 2 & 7)) / self.clock_hz

    def pulsed(self, nanos):
        clocks = nanos * self.clock_hz / 1e9
        require(clocks >= 1, "the pulse on SYNC/RESET is shorter than a clock")
        if clocks >= 2048:
            self.power_on()
            self.deaf_until = self.clock.nanos + 5000
        else:
            self.fifo.clear()
            self.backed_up, self.unsettled = False, 3
            self.check_rate(1e9 / self.period_ns() * 8_192_000 / self.clock_hz)
        self.alarm.schedule(self.period_ns())

    def converted(self):
        self.alarm.schedule(self.period_ns())
        frame = self.sample()
        if self.unsettled:
            self.unsettled -= 1
            frame = [12345] * self.channels
        self.fifo.append(frame)
        # With two samples waiting DRDY is unreliable. Here it then falls for every second conversion.
        self.backed_up |= len(self.fifo) == 2
        self.skipping = self.backed_up and not self.skipping
        if self.missed:
            self.missed -= 1
        # DRDY is blocked while a frame is being read.
        elif self.plugged and self.command is None and self.reset_level is not False and not self.skipping:
            self.chip.slices.ready_falls()

    def select(self):
        fresh = self.registers[self.CLOCK] >> 8 if self.fifo else 0
        self.shown = self.fifo.popleft() if self.fifo else self.shown
        self.log.append(self.shown)
        self.frames += 1
        require(self.registers[self.MODE] & 0x1B00 == 0x0100, "only 24-bit words and CCITT CRCs are modelled")
        status = self.registers[self.MODE] & 0x0F00 | fresh
        word = (status if self.response is None else self.response) << 8
        for index, count in enumerate([*self.shown, 0x4444][: self.INPUTS]):
            shortfall = 7 - (self.registers[self.GAIN] >> 4 * index & 7)  # the counts are those of gain 128
            word = word << 24 | (count << 8 | self.frames & 0xFF) >> shortfall & 0xFFFFFF
        data = word.to_bytes(3 * (1 + self.INPUTS))
        data += (crc_hqx(data, 0xFFFF) << 8).to_bytes(3)
        self.output = list(struct.unpack(f">{len(data) // 2}H", data))
        if self.damaged:
            self.damaged -= 1
            self.output[3] ^= 0x0400
        self.command = []

    def exchange(self, words):
        start = len(self.command)
        self.command += words
        if not self.plugged or self.loose or self.clock.nanos < self.deaf_until:
            return [PULLED_UP] * len(words)
        return (self.output + [0] * len(words))[start : start + len(words)]

    def deselect(self):
        words, self.command, self.response = self.command, None, None
        require(len(words) >= len(self.output), "a frame to the ADS131 is cut short")
        address = words[0] >> 7 & 0x3F
        if not words[0] or not self.plugged or self.clock.nanos < self.deaf_until:
            return
        require(words[0] & 0xE07F in (0xA000, 0x6000), f"the command {words[0]:#x} is not modelled")
        if words[0] & 0x8000:
            self.response = self.registers[address]
        else:
            self.registers[address] = (words[1] & 0xFF) << 8 | words[2] >> 8
            self.response = 0x4000 | address << 7


class Ads131m04(Ads131):
    name, INPUTS = "ads131m04", 4


class Ads131m02(Ads131):
    name, INPUTS = "ads131m02", 2


CONVERTERS = {model.name: model for model in (Ad7606, Ads131m04, Ads131m02, OwnAdc)}
