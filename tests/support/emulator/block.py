"""What the models of the chip's blocks share."""

from rp2040py.peripherals.peripheral import BasePeripheral

from roughcast_codegen.tables.pins import GPIO

FUNCTIONS = {"SPI": 1, "UART": 2, "PWM": 4, "SIO": 5}


class Violation(AssertionError):
    """The firmware did what would not work on a real board."""


def require(condition, complaint):
    if not condition:
        raise Violation(complaint)


def require_pin(chip, name, function, reads=False):
    pin = chip.gpio[GPIO[name]]
    require(pin.function_select == FUNCTIONS[function], f"the pin {name} is not muxed to {function}")
    require(pin.input_enable if reads else not pin.output_disable, f"the pad of {name} is switched off")


class Block(BasePeripheral):
    """Registers that hold what is written to them. `POWER_ON` lists all that there are."""

    POWER_ON = {}  # noqa: RUF012

    def __init__(self, chip):
        super().__init__(chip, type(self).__name__)
        self.chip = chip
        self.registers = dict(self.POWER_ON)

    def reset(self):
        self.registers = dict(self.POWER_ON)

    def read_uint32(self, offset):
        require(offset in self.registers, f"{self.name} has no register {offset:#x}")
        return self.registers[offset]

    def write_uint32(self, offset, value):
        require(offset in self.registers, f"{self.name} has no register {offset:#x}")
        self.registers[offset] = value & 0xFFFFFFFF
