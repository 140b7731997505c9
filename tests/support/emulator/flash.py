"""The flash chip: loading a UF2 as the boot ROM does, and operations that take time and can be torn."""

import struct
from typing import NamedTuple

import numpy as np

from support.emulator.block import require

FLASH_BYTES = 2 << 20
SECTOR, PAGE = 4096, 256
ERASE_SIZES = {0x20: SECTOR, 0xD8: 65536}
PROGRAM = 0x02


def load_uf2(flash, uf2):
    blocks = list(struct.iter_unpack("<8I476sI", uf2))
    pages = {}
    for index, (first, second, flags, address, size, number, total, family, data, last) in enumerate(blocks):
        require((first, second, last) == (0x0A324655, 0x9E5D5157, 0x0AB16F30), "not a UF2 block")
        require((flags, family) == (0x2000, 0xE48BFF56), "the UF2 is not for an RP2040")
        require(
            (number, total, size, address % PAGE) == (index, len(blocks), PAGE, 0), "a UF2 block is amiss"
        )
        pages[address - 0x10000000] = data[:PAGE]
    # The ROM notes the sectors that it has erased by block number, not by address (erratum E14).
    for index, offset in enumerate(pages):
        require(
            index % (SECTOR // PAGE) == offset % SECTOR // PAGE, "a sector of the UF2 is only partly filled"
        )
        if offset % SECTOR == 0:
            flash[offset : offset + SECTOR] = b"\xff" * SECTOR
        flash[offset : offset + PAGE] = pages[offset]


class Operation(NamedTuple):
    """An erase or a program, with the bytes that it found and left."""

    offset: int
    before: bytes
    after: bytes

    def torn(self, share, seed=0):
        """What is left if the power fails when only `share` of the bits have changed."""
        before, after = (np.frombuffer(data, np.uint8) for data in (self.before, self.after))
        reached = np.packbits(np.random.default_rng(seed).random(8 * len(before)) < share)
        return (before ^ (before ^ after) & reached).tobytes()


class FlashChip:
    def __init__(self):
        self.operations = []
        self.erase_s, self.program_s = 0.045, 0.0004  # typical of a W25Q16; at most 0.4 and 0.003

    def attach(self, chip):
        ssi, apply = chip.ssi, chip.ssi._apply_command

        def apply_slowly():
            command = bytes(ssi._tx_buffer)
            if not (command and (command[0] == PROGRAM or command[0] in ERASE_SIZES)):
                return apply()
            size = ERASE_SIZES.get(command[0], PAGE)
            offset = int.from_bytes(command[1:4]) // size * size
            require(offset < FLASH_BYTES, f"the flash has no address {offset:#x}")
            before = bytes(chip.flash[offset : offset + size])
            apply()
            self.operations.append(Operation(offset, before, bytes(chip.flash[offset : offset + size])))
            # The ROM would spend this time polling the chip.
            return chip.clock.tick(1e9 * (self.program_s if command[0] == PROGRAM else self.erase_s))

        ssi._apply_command = apply_slowly
