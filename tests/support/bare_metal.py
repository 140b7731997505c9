"""Builds C for a bare Cortex-M or RISC-V, and calls its functions under unicorn.

Functions named shell_* stand for the user's firmware: only what they need is linked, and their own code is
not counted in flash.
"""

import struct
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import unicorn
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from unicorn import arm_const, riscv_const

from toolchain import zig


class Cpu(NamedTuple):
    zig_options: tuple[str, ...]
    # The rest are unicorn's constants.
    architecture: int
    mode: int
    model: int
    first_argument: int  # the others follow it, and the result comes back in it
    stack_pointer: int
    return_address: int
    thumb_bit: int  # set in every address that is jumped to


def _cortex(name: str, model: int) -> Cpu:
    registers = arm_const.UC_ARM_REG_R0, arm_const.UC_ARM_REG_SP, arm_const.UC_ARM_REG_LR
    # In M-class mode unicorn would let an M0 run the M4's instructions.
    return Cpu(zig.arm(name), unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB, model, *registers, 1)


def _riscv(extensions: str) -> Cpu:
    options = ("-target", "riscv32-freestanding-none", f"-mcpu=generic_rv32{extensions}", *SECTIONS)
    registers = riscv_const.UC_RISCV_REG_A0, riscv_const.UC_RISCV_REG_SP, riscv_const.UC_RISCV_REG_RA
    model = riscv_const.UC_CPU_RISCV32_SIFIVE_E31
    return Cpu(options, unicorn.UC_ARCH_RISCV, unicorn.UC_MODE_RISCV32, model, *registers, 0)


SECTIONS = ("-ffunction-sections", "-fdata-sections")
CPUS = {
    "cortex_m0plus": _cortex("cortex_m0plus", arm_const.UC_CPU_ARM_CORTEX_M0),
    "cortex_m4": _cortex("cortex_m4", arm_const.UC_CPU_ARM_CORTEX_M4),
    "rv32imc": _riscv("+m+c"),  # as in an ESP32-C3
    "rv32i": _riscv(""),  # with no multiplier
}
GCC = "arm-none-eabi-gcc"
FLASH, RAM, SCRATCH, SIZE = 0x10000000, 0x20000000, 0x30000000, 0x100000
RETURN = FLASH + SIZE - 4
STACK_BYTES, PAINT = 0x4000, b"\xa5"
FIRST_LONG_THUMB_OPCODE = 0b11101  # in an instruction's top five bits
LINKER_SCRIPT = f"""SECTIONS {{
    .text {FLASH:#x} : {{ KEEP(*(.text.shell_*)) *(.text*) *(.rodata* .srodata*) }}
    .bss {RAM:#x} : {{ *(.bss* .sbss*) *(COMMON) }}
    .data : {{ *(.data* .sdata*) }}
    /DISCARD/ : {{ *(.ARM.exidx*) *(.ARM.extab*) *(.eh_frame*) }}
}}"""
GAUGE_SHELL = Path(__file__).with_name("gauge_shell.c")


def build(
    elf: Path, sources: Iterable[Path], cpu: str, options: Sequence[str], compiler: str = "zig"
) -> Path:
    """Link all that the functions named shell_* need, and nothing else. GCC is for the Cortex-M only."""
    script = elf.with_suffix(".ld")
    script.write_text(LINKER_SCRIPT)
    common = [
        *options,
        *map(str, sources),
        f"-Wl,-T,{script},--gc-sections,-e,shell_start",
        "-o",
        str(elf),
    ]
    if compiler == "zig":
        zig.cc(*CPUS[cpu].zig_options, "-fno-sanitize=all", "-fomit-frame-pointer", "-g", *common)
    else:
        target = [f"-mcpu={cpu.replace('_', '-')}", "-mthumb", *SECTIONS]
        subprocess.run([GCC, *target, "-nostartfiles", "--specs=nano.specs", *common], check=True)
    return elf


class Machine:
    """An emulated CPU with a program loaded."""

    def __init__(self, elf: Path, cpu: str) -> None:
        self.kind = CPUS[cpu]
        self.cpu = unicorn.Uc(self.kind.architecture, self.kind.mode)
        self.cpu.ctl_set_cpu_model(self.kind.model)
        for start in (FLASH, RAM, SCRATCH):
            self.cpu.mem_map(start, SIZE)
        self.cpu.mem_write(RAM + SIZE - STACK_BYTES, PAINT * STACK_BYTES)
        self.flash_bytes = self.static_bytes = 0
        with elf.open("rb") as file:
            image = ELFFile(file)
            for section in image.iter_sections():
                if section["sh_flags"] & SH_FLAGS.SHF_ALLOC:
                    self.cpu.mem_write(section["sh_addr"], section.data())
                    self.flash_bytes += section["sh_size"] * (section["sh_type"] != "SHT_NOBITS")
                    self.static_bytes += section["sh_size"] * (section["sh_addr"] >= RAM)
            self.symbols = {
                symbol.name: (
                    symbol["st_value"] & ~(symbol["st_info"]["type"] == "STT_FUNC"),
                    symbol["st_size"],
                )
                for symbol in image.get_section_by_name(".symtab").iter_symbols()
                if symbol["st_info"]["type"] in ("STT_FUNC", "STT_OBJECT")
            }
        self.flash_bytes -= sum(
            size for name, (start, size) in self.symbols.items() if name.startswith("shell_") and start < RAM
        )
        self._blocks: Counter[tuple[int, int]] = Counter()

    def call(self, name: str, *arguments: int | bytes) -> int:
        """A bytes argument, of which there may be one, is passed by address."""
        for index, argument in enumerate(arguments):
            if isinstance(argument, bytes):
                self.cpu.mem_write(SCRATCH, argument)
            self.cpu.reg_write(
                self.kind.first_argument + index, SCRATCH if isinstance(argument, bytes) else argument
            )
        self.cpu.reg_write(self.kind.stack_pointer, RAM + SIZE)
        self.cpu.reg_write(self.kind.return_address, RETURN | self.kind.thumb_bit)
        self.cpu.emu_start(self.symbols[name][0] | self.kind.thumb_bit, RETURN)
        return self.cpu.reg_read(self.kind.first_argument)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.cpu.mem_read(address, size))

    @property
    def stack_bytes(self) -> int:
        return len(self.read(RAM + SIZE - STACK_BYTES, STACK_BYTES).lstrip(PAINT))

    def start_counting(self) -> None:
        self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, lambda _, at, size, __: self._blocks.update([(at, size)]))
        self.cpu.ctl_flush_tb()

    def take_counts(self) -> Counter[int]:
        """How often the instruction at each address has run since the last call. Cortex-M only."""
        counts: Counter[int] = Counter()
        for (start, size), times in self._blocks.items():
            code, offset = self.read(start, size), 0
            while offset < size:
                counts[start + offset] += times
                offset += 4 if code[offset + 1] >> 3 >= FIRST_LONG_THUMB_OPCODE else 2
        self._blocks.clear()
        return counts


class EmulatedGauge(Machine):
    """The folder that `generate --target c` writes, in the shell of gauge_shell.c."""

    def __init__(self, folder: Path, cpu: str, options: Sequence[str], compiler: str = "zig") -> None:
        sources = [GAUGE_SHELL, folder / "roughcast_model.c", *sorted((folder / "core").glob("*.c"))]
        options = [*zig.STRICT, *options, f"-I{folder}"]
        super().__init__(build(folder / f"{cpu}.elf", sources, cpu, options, compiler), cpu)

    def start(self, calibration: bytes, values: Sequence[int]) -> None:
        """`calibration` is an rc_calibration, and `values` has one for each input of the model."""
        if self.call("shell_start", calibration + struct.pack(f"<{len(values)}i", *values)) != 0:
            raise RuntimeError("the emulated gauge refused its model or its job")

    def push(self, frames: np.ndarray) -> Iterator[int]:
        """Yields each event, while the gauge holds its reading."""
        while len(frames):
            frames = frames[self.call("shell_push", frames.tobytes(), len(frames)) :]
            if self.event:
                yield self.event

    @property
    def event(self) -> int:
        return int.from_bytes(self.read(*self.symbols["shell_event"]), "little")
