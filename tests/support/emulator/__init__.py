"""A Raspberry Pi Pico with a converter wired to it, on rp2040py.

rp2040py gives the processor, the boot ROM, the flash, GPIO, the timer and USB. It lets through much that a
real chip would not, so the blocks that the firmware's timing rests on are modelled here, strictly.
"""

from support.emulator.block import Violation
from support.emulator.converters import CONVERTERS
from support.emulator.pico import Pico
from support.emulator.ports import DirectPort, serve

__all__ = ["CONVERTERS", "DirectPort", "Pico", "Violation", "serve"]
