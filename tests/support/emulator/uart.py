"""A UART whose bytes take time, and the cable on it."""

from roughcast_codegen.tables.pins import GPIO
from support.emulator.block import require, require_pin
from support.emulator.sampling import FifoBlock

FIFO_BYTES = 32


class Line:
    """The far end of a cable. It outlasts the chip's resets."""

    def __init__(self, bauds=(), parity="N"):
        self.bauds = (
            bauds  # at the board's first byte the far end is at the first; later it may follow to others
        )
        self.parity, self.stop_bits = parity, 1
        self.baud = None  # set where the far end's speed is known: bytes at another speed are then garbled
        self.to_board, self.from_board = bytearray(), bytearray()
        self.on_write = lambda: None
        self.on_bytes = lambda data, started_s: None

    def write(self, data):
        self.to_board += data
        self.on_write()

    def read(self):
        data, self.from_board = bytes(self.from_board), bytearray()
        return data


class Uart(FifoBlock):
    DATA, FLAGS, DIVISOR, FRACTION, FORMAT, CONTROL, DMA = 0x00, 0x18, 0x24, 0x28, 0x2C, 0x30, 0x48
    POWER_ON = {FLAGS: 0, DIVISOR: 0, FRACTION: 0, FORMAT: 0, CONTROL: 0x300, DMA: 0}  # noqa: RUF012

    def __init__(self, chip, index, line, now):
        address = 0x40034000 + 0x4000 * index
        super().__init__(chip, address, request=21 + 2 * index)
        self.name, self.line, self.now = f"UART{index}", line, now
        self.pins = ("host", "modbus")[index]
        self.driver = chip.gpio[GPIO["modbus_de"]] if index else None
        self.bauds = line.bauds[:1]
        self.sent_alarm = chip.clock.create_alarm(self.sent)
        self.heard_alarm = chip.clock.create_alarm(self.heard)
        self.release_alarm = chip.clock.create_alarm(self.require_release)
        self.hearing = False
        self.sending = []
        if self.driver:
            control = 0x40014004 + 8 * GPIO["modbus_de"]
            chip.mover.sinks[control] = lambda values: chip.write_uint32(control, values[0])
        chip.mover.sinks[address] = self.send
        chip.mover.requests[self.request - 1] = lambda: (
            (FIFO_BYTES - len(self.sending)) * (self.registers[self.DMA] >> 1 & 1)
        )
        line.on_write = self.listen
        self.reset()
        self.listen()

    def reset(self):
        require(not self.sending, f"{self.name} is reset in the middle of a byte")
        super().reset()
        self.divisor = self.baud = None

    def asks_for_dma(self):
        return self.registers[self.DMA] & 1

    def enable(self):
        form = self.registers[self.FORMAT]
        parity = "N" if not form & 2 else "E" if form & 4 else "O"
        stop_bits, wanted = 1 + (form >> 3 & 1), f"8{self.line.parity}{self.line.stop_bits}"
        require(form & 0xF1 == 0x70 and f"8{parity}{stop_bits}" == wanted, f"{self.name} is not {wanted}")
        require(self.divisor, f"{self.name} has no baud rate")
        actual = self.chip.tree.peri_hz() / 16 / self.divisor
        self.baud = min(self.bauds, key=lambda baud: abs(baud - actual))
        require(
            abs(actual / self.baud - 1) < 0.015, f"{self.name} runs at {actual:.0f} baud, not {self.baud}"
        )
        self.bauds = self.line.bauds
        self.byte_ns = (9 + (parity != "N") + stop_bits) * 1e9 / actual

    def garbled(self, data):
        return data if self.line.baud in (None, self.baud) else bytes([0xF8] * len(data))

    def is_driving(self):
        return self.driver.output_enable and self.driver.output_value

    def send(self, values):
        require(self.baud, f"{self.name} sends while it is not enabled")
        idle = not self.sending
        self.sending += values
        if idle:
            require_pin(self.chip, f"{self.pins}_tx", "UART")
            self.shift()

    def shift(self):
        require(not self.driver or self.is_driving(), "a byte starts while the RS-485 driver is off")
        self.count, self.started_s = min(len(self.sending), FIFO_BYTES - 4), self.now()
        self.sent_alarm.schedule(self.count * self.byte_ns)

    def sent(self):
        require(not self.driver or self.is_driving(), "the RS-485 driver is off before the last stop bit")
        data, self.sending = bytes(self.sending[: self.count]), self.sending[self.count :]
        self.line.from_board += self.garbled(data)
        self.line.on_bytes(data, self.started_s)
        if self.sending:
            self.shift()
        self.chip.mover.wake(self.request - 1)
        if self.driver and not self.sending:
            self.release_alarm.schedule(self.byte_ns)

    def require_release(self):
        require(self.sending or not self.is_driving(), "the board holds the RS-485 line past a character")

    def listen(self):
        if self.line.to_board and not self.hearing:
            self.hearing = True
            byte_ns = self.byte_ns if self.baud else 1e5
            self.arriving = min(len(self.line.to_board), 1 + int(1e5 / byte_ns), 8)
            self.heard_alarm.schedule(self.arriving * byte_ns)

    def heard(self):
        data = self.line.to_board[: self.arriving]
        del self.line.to_board[: self.arriving]
        if self.baud:
            require_pin(self.chip, f"{self.pins}_rx", "UART", reads=True)
            require(
                not (self.driver and self.is_driving()), "the board holds the RS-485 line against the master"
            )
            require(not self.receive(self.garbled(data), FIFO_BYTES), f"{self.name} lost a received byte")
        self.hearing = False
        self.listen()

    def read_uint32(self, offset):
        return bool(self.sending) << 3 if offset == self.FLAGS else super().read_uint32(offset)

    def write_uint32(self, offset, value):
        require(not self.baud or offset > self.FORMAT, f"{self.name} is set up while it is enabled")
        super().write_uint32(offset, value)
        if offset == self.FORMAT:  # only this write latches the divisor
            self.divisor = self.registers[self.DIVISOR] + self.registers[self.FRACTION] / 64
        elif offset == self.CONTROL and value & 0x301 == 0x301:
            self.enable()
