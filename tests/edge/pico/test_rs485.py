"""The RS-485 driver is let go within a character of a reply's end. The emulator's UART fails it otherwise."""

import pytest

from roughcast_codegen.targets.pico import uf2
from support.emulator import CONVERTERS, Pico
from support.emulator.rig import connect

pytestmark = pytest.mark.slow

READ_ONE = bytes.fromhex("01 04 0000 0001 31ca")
READ_120 = bytes.fromhex("01 04 0000 0078 f028")


@pytest.mark.parametrize(("baud", "parity"), [(1200, "even"), (19200, "even"), (115200, "none")])
def test_the_line_is_released_while_the_processor_is_away(baud, parity):
    pico = Pico(uf2(None, 4000), CONVERTERS["ad7606"](4000))
    pico.modbus.bauds += (baud,)
    connect(pico).close()
    pico.modbus.parity, pico.modbus.stop_bits = parity[0].upper(), 2 if parity == "none" else 1
    pico.console.write(f"aux modbus {baud} {parity}\n".encode())
    pico.run(0.02)
    for request, length in ((READ_ONE, 7), (READ_120, 245))[: 1 if baud < 9600 else 2]:
        pico.modbus.write(request)
        pico.run_until(lambda: pico.output("modbus_de"), step=0.0002)
        pico.stall((length + 1) * 11 / baud)
        assert (len(pico.modbus.read()), pico.output("modbus_de")) == (length, False)
        pico.run(0.05)
