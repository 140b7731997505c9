"""The DMA controller. It moves as much at a time as a peripheral asks for, which keeps the emulator quick."""

from support.emulator.block import Block, require

RAM = 0x20000000
UNPACED = 0x3F
FROM, TO, COUNT, CONTROL = range(4)

# A channel's registers in their four orders. Writing the last of each is a trigger.
ALIASES = (
    FROM,
    TO,
    COUNT,
    CONTROL,
    CONTROL,
    FROM,
    TO,
    COUNT,
    CONTROL,
    COUNT,
    FROM,
    TO,
    CONTROL,
    TO,
    COUNT,
    FROM,
)
TRIGGERS, ABORT = 0x430, 0x444


class Channel:
    def __init__(self, dma, index):
        self.dma, self.index = dma, index
        self.registers = [0, 0, 0, 0]
        self.remaining = self.pulses = self.request = 0
        self.busy = self.pumping = False

    def read(self, register):
        require(
            not (self.busy and register in (FROM, TO)), "a running DMA's address is unreliable (erratum E12)"
        )
        if register == COUNT:
            return self.remaining
        return self.registers[register] | (register == CONTROL and self.busy) << 24

    def write(self, register, value):
        require(not self.busy or register == CONTROL, f"DMA channel {self.index} is changed while it runs")
        self.registers[register] = value
        self.request = self.registers[CONTROL] >> 15 & 0x3F

    def trigger(self):
        if self.registers[CONTROL] & 1 and not self.busy:
            self.busy, self.remaining = True, self.registers[COUNT]
            self.pump()

    def pump(self):
        if self.pumping:
            return
        self.pumping = True
        while self.busy and self.registers[CONTROL] & 1 and (count := min(self.remaining, self.credit())):
            # What these transfers set off takes longer than they do, so the channel is free by then.
            self.remaining -= count
            self.busy = more = self.remaining > 0
            self.move(count)
            if not more and (chained := self.registers[CONTROL] >> 11 & 15) != self.index:
                self.dma.channels[chained].trigger()
        self.pumping = False

    def credit(self):
        if self.request == UNPACED:
            return self.remaining
        if self.request in self.dma.requests:
            return self.dma.requests[self.request]()
        taken = min(self.pulses, self.remaining)
        self.pulses -= taken
        return taken

    def move(self, count):
        source, target, _, control = self.registers
        size = 1 << (control >> 2 & 3)
        require((source | target) % size == 0, "a DMA address is not aligned")
        memory = self.dma.memory[size]
        if fifo := self.dma.sources.get(source):
            values = fifo(count)
        else:
            values = [memory[index] for index in self.walk(FROM, count, size)]
        if sink := self.dma.sinks.get(target):
            sink(values)
        else:
            for index, value in zip(self.walk(TO, count, size), values, strict=True):
                memory[index] = value

    def walk(self, register, count, size):
        """The next `count` places in RAM, in units of `size`."""
        address, control = self.registers[register], self.registers[CONTROL]
        require(RAM <= address < RAM + 0x42000, f"DMA reaches {address:#x}, which is neither RAM nor a FIFO")
        first = (address - RAM) // size
        if not control >> (4 + register) & 1:
            return [first] * count
        ring = control >> 6 & 15 if (control >> 10 & 1) == register else 0
        mask = ((1 << ring) // size - 1) if ring else -1
        self.registers[register] = RAM + (first & ~mask | first + count & mask) * size
        return [first & ~mask | index & mask for index in range(first, first + count)]


class Dma(Block):
    POWER_ON = dict.fromkeys((0x400, 0x404, 0x40C, 0x414, 0x41C, TRIGGERS, ABORT), 0)

    def __init__(self, chip):
        super().__init__(chip)
        self.channels = [Channel(self, index) for index in range(12)]
        self.memory = {1: chip.sram, 2: chip.sram.cast("H"), 4: chip.sram.cast("I")}
        self.requests = {}  # DREQ -> how many transfers its FIFO can take or give now
        self.sources = {}  # a data register's address -> takes that many values from it
        self.sinks = {0x50000000 + TRIGGERS: lambda values: self.trigger(values[0])}
        for offset in range(0x2C, 0x300, 0x40):  # one channel may start another on a new address
            self.sinks[0x50000000 + offset] = lambda values, at=offset: self.write_uint32(at, values[0])

    def trigger(self, bits):
        for channel in self.channels[: bits.bit_length()]:
            if bits >> channel.index & 1:
                channel.trigger()

    def wake(self, request, pulses=0):
        """A FIFO has changed, or a PWM slice has wrapped; even an idle channel counts the pulses."""
        for channel in self.channels:
            if channel.request == request:
                channel.pulses += pulses
                channel.pump()

    def read_uint32(self, offset):
        if offset < 0x300:
            return self.channels[offset >> 6].read(ALIASES[offset >> 2 & 15])
        return super().read_uint32(offset)

    def write_uint32(self, offset, value):
        if offset < 0x300:
            channel = self.channels[offset >> 6]
            channel.write(ALIASES[offset >> 2 & 15], value & 0xFFFFFFFF)
            if offset & 0xC == 0xC and value:
                channel.trigger()
        elif offset == TRIGGERS:
            self.trigger(value)
        elif offset == ABORT:
            for channel in self.channels:
                channel.busy &= not value >> channel.index & 1
        elif offset & 0x83F == 0x800:
            self.channels[offset >> 6 & 15].pulses = 0
        else:
            super().write_uint32(offset, value)
