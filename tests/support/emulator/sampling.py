"""The blocks between a converter and DMA: SPI0, PWM and the chip's own ADC."""

from functools import partial

from roughcast_codegen.tables.pins import GPIO
from support.emulator.block import Block, require, require_pin


class FifoBlock(Block):
    """A block from whose receive FIFO DMA can read."""

    def __init__(self, chip, data_address, request):
        super().__init__(chip)
        self.received = []
        self.request = request
        chip.mover.sources[data_address] = self.take
        chip.mover.requests[request] = lambda: len(self.received) if self.asks_for_dma() else 0

    def reset(self):
        super().reset()
        self.received = []

    def take(self, count):
        require(count <= len(self.received), f"{self.name} is read while it is empty")
        taken, self.received = self.received[:count], self.received[count:]
        return taken

    def receive(self, values, depth):
        """Returns whether the FIFO overflowed."""
        self.received += values
        self.chip.mover.wake(self.request)
        overflowed = len(self.received) > depth
        del self.received[depth:]
        return overflowed


class Spi(FifoBlock):
    FORMAT, CONTROL, DATA, STATUS, PRESCALE, _, EVENTS, _, CLEAR, DMA = range(0, 0x28, 4)
    POWER_ON = dict.fromkeys(range(0, 0x28, 4), 0)

    def __init__(self, chip, converter):
        super().__init__(chip, 0x4003C008, request=17)
        self.converter = converter
        self.alarm = chip.clock.create_alarm(self.shifted)
        chip.mover.sinks[0x4003C008] = self.send
        chip.mover.requests[16] = lambda: 8 - len(self.sending) if self.registers[self.DMA] & 2 else 0
        self.reset()

    def reset(self):
        super().reset()
        self.alarm.cancel()
        self.sending, self.word_ns = [], None
        self.converter.selected = False  # a reset lifts the select line, even in mid-frame

    def asks_for_dma(self):
        return self.registers[self.DMA] & 1

    def check(self):
        """Once for each configuration."""
        form = self.registers[self.FORMAT]
        require(
            self.registers[self.CONTROL] == 2 and form & 0x3F == 15, "SPI is not a 16-bit Motorola master"
        )
        for name in ("spi_cs", "spi_sck", "spi_tx", "spi_rx"):
            require_pin(self.chip, name, "SPI", reads=name == "spi_rx")
        hz = self.chip.tree.peri_hz() / self.registers[self.PRESCALE] / (1 + (form >> 8))
        self.converter.check_spi(mode=2 * (form >> 6 & 1) + (form >> 7 & 1), hz=hz)
        self.word_ns = 16e9 / hz

    def send(self, words):
        if self.word_ns is None:
            self.check()
        idle = not self.sending
        self.sending += words
        if idle:
            self.converter.select()
            self.shift()

    def shift(self):
        # In two parts, so that the firmware may find half a frame in its ring.
        self.count = min(len(self.sending), 5 if len(self.sending) > 3 else 2)
        self.alarm.schedule(self.count * self.word_ns)

    def shifted(self):
        words, self.sending = self.sending[: self.count], self.sending[self.count :]
        self.registers[self.EVENTS] |= self.receive(self.converter.exchange(words), depth=8)
        if self.sending:
            self.chip.mover.wake(16)
            self.shift()
        else:
            self.converter.deselect()

    def read_uint32(self, offset):
        if offset == self.DATA:
            return self.take(1)[0]
        if offset == self.STATUS:
            return bool(self.sending) << 4 | bool(self.received) << 2
        return super().read_uint32(offset)

    def write_uint32(self, offset, value):
        if offset == self.CLEAR:
            self.registers[self.EVENTS] &= ~value
        else:
            super().write_uint32(offset, value)
            self.word_ns = None


class Pwm(Block):
    """One slice makes CONVST, and one counts the ready signal. Any other is a timer that paces DMA."""

    POWER_ON = {4 * word: (0, 16, 0, 0, 0xFFFF)[word % 5] for word in range(45)}  # noqa: RUF012
    CONVERT, READY = (GPIO[name] // 2 % 8 for name in ("convert", "ready"))

    def __init__(self, chip, converter):
        super().__init__(chip)
        self.converter = converter
        self.alarm = chip.clock.create_alarm(self.rise)
        self.counting = False
        self.timers = [chip.clock.create_alarm(partial(self.wrap, index)) for index in range(8)]

    def slice(self, index):
        return [self.registers[0x14 * index + offset] for offset in range(0, 0x14, 4)]

    def write_uint32(self, offset, value):
        super().write_uint32(offset, value)
        if offset == 0x14 * self.CONVERT:
            self.alarm.cancel()
            if value & 1:
                control, divider, _, compare, top = self.slice(self.CONVERT)
                require(control == 1 and GPIO["convert"] % 2 == 0, "CONVST is not a plain PWM output A")
                require(0 < compare & 0xFFFF <= top, "CONVST has no edges")
                require_pin(self.chip, "convert", "PWM")
                self.period_ns = 1e9 * (top % 65536 + 1) * divider / 16 / self.chip.tree.sys_hz()
                self.converter.check_rate(1e9 / self.period_ns)
                self.alarm.schedule(0)
        elif offset == 0x14 * self.READY:
            self.counting = bool(value & 1)
            if self.counting:
                control, divider, counter, _, top = self.slice(self.READY)
                require(
                    (control, divider, counter, top) == (0x31, 16, 0, 0), "PWM does not wrap at each fall"
                )
                require(GPIO["ready"] % 2, "only a slice's pin B can be counted")
                require_pin(self.chip, "ready", "PWM", reads=True)
                self.converter.log.clear()
        elif offset % 0x14 == 0 and (index := offset // 0x14) < len(self.timers):
            self.timers[index].cancel()
            if value & 1:
                self.timers[index].schedule(self.until_wrap_ns(index, self.slice(index)[2]))

    def until_wrap_ns(self, index, counter):
        _, divider, _, _, top = self.slice(index)
        require(counter <= top < 65536 and 16 <= divider < 4096, "a PWM timer is set beyond its registers")
        return 1e9 * (top + 1 - counter) * divider / 16 / self.chip.tree.sys_hz()

    def wrap(self, index):
        self.timers[index].schedule(self.until_wrap_ns(index, 0))
        self.chip.mover.wake(24 + index, pulses=1)

    def rise(self):
        self.alarm.schedule(self.period_ns)
        self.converter.convert()

    def ready_falls(self):
        if self.counting:
            self.chip.mover.wake(24 + self.READY, pulses=1)


class Adc(FifoBlock):
    CONTROL, _, FIFO_CONTROL, FIFO, DIVIDER = range(0, 0x14, 4)
    POWER_ON = dict.fromkeys(range(0, 0x14, 4), 0)

    def __init__(self, chip, converter):
        super().__init__(chip, 0x4004C00C, request=36)
        self.converter = converter
        self.alarm = chip.clock.create_alarm(self.converted)

    def reset(self):
        super().reset()
        self.alarm.cancel()

    def asks_for_dma(self):
        return self.registers[self.FIFO_CONTROL] & 0x0F00000B == 0x01000009

    def read_uint32(self, offset):
        value = super().read_uint32(offset)
        return value | (value & 1) << 8 if offset == self.CONTROL else value

    def write_uint32(self, offset, value):
        super().write_uint32(offset, value)
        if offset != self.CONTROL:
            return
        self.alarm.cancel()
        if value & 9 == 9:
            require(self.chip.tree.adc_hz() == 48e6, "the ADC's clock is not 48 MHz")
            self.turns = [channel for channel in range(5) if value >> 16 + channel & 1]
            self.channel = value >> 12 & 7
            for channel in self.turns:
                pin = self.chip.gpio[26 + channel]
                loaded = pin.input_enable or pin.pullup_enabled or pin.pulldown_enabled
                require(not loaded, f"the pad of adc{channel} is not set up for analogue input")
            self.period_ns = max(96, 1 + self.registers[self.DIVIDER] / 256) / 48e-3
            self.converter.check_rate(1e9 / self.period_ns / len(self.turns))
            self.converter.log.clear()
            self.alarm.schedule(2000)

    def converted(self):
        self.alarm.schedule(self.period_ns)
        self.registers[self.FIFO_CONTROL] |= self.receive([self.converter.code(self.channel)], depth=4) << 11
        self.channel = next((turn for turn in self.turns if turn > self.channel), self.turns[0])
