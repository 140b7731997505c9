"""Builds C for a bare Cortex-M, and calls its functions under unicorn, counting instructions and stack."""

import struct
import subprocess
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
import unicorn
from elftools.elf.constants import SH_FLAGS
from elftools.elf.elffile import ELFFile
from unicorn import arm_const

from toolchain import zig

CPUS = {"cortex_m0plus": arm_const.UC_CPU_ARM_CORTEX_M0, "cortex_m4": arm_const.UC_CPU_ARM_CORTEX_M4}
GCC = "arm-none-eabi-gcc"
FLASH, RAM, SCRATCH, SIZE = 0x10000000, 0x20000000, 0x30000000, 0x100000
RETURN = FLASH + SIZE - 4
STACK_BYTES, PAINT = 0x4000, b"\xa5"
LINKER_SCRIPT = f"""SECTIONS {{
    .text {FLASH:#x} : {{ KEEP(*(.text.arm_*_entry)) *(.text*) *(.rodata*) }}
    .bss {RAM:#x} : {{ *(.bss*) *(COMMON) }}
    .data : {{ *(.data*) }}
    /DISCARD/ : {{ *(.ARM.exidx*) *(.ARM.extab*) }}
}}"""
GAUGE_SHELL = Path(__file__).with_name("arm_gauge.c")


def build(
    elf: Path, sources: Iterable[Path], cpu: str, options: Sequence[str], compiler: str = "zig"
) -> Path:
    """Link all that the functions named arm_*_entry need, and nothing else."""
    script = elf.with_suffix(".ld")
    script.write_text(LINKER_SCRIPT)
    common = [
        *options,
        *map(str, sources),
        f"-Wl,-T,{script},--gc-sections,-e,arm_start_entry",
        "-o",
        str(elf),
    ]
    if compiler == "zig":
        zig.cc(*zig.arm(cpu), "-fno-sanitize=all", "-fomit-frame-pointer", "-g", *common)
    else:
        target = [f"-mcpu={cpu.replace('_', '-')}", "-mthumb", "-ffunction-sections", "-fdata-sections"]
        subprocess.run([GCC, *target, "-nostartfiles", "--specs=nano.specs", *common], check=True)
    return elf


class Machine:
    SHELL: tuple[str, ...] = ()  # functions that stand for the user's firmware, and are not counted in flash

    def __init__(self, elf: Path, cpu: str) -> None:
        # In M-class mode unicorn would let an M0 run the M4's instructions.
        self.cpu = unicorn.Uc(unicorn.UC_ARCH_ARM, unicorn.UC_MODE_THUMB)
        self.cpu.ctl_set_cpu_model(CPUS[cpu])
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
        self.flash_bytes -= sum(size for name, (_, size) in self.symbols.items() if name in self.SHELL)
        self._blocks: Counter[tuple[int, int]] = Counter()

    def call(self, name: str, *arguments: int | bytes) -> int:
        """A bytes argument, of which there may be one, is passed by address."""
        for index, argument in enumerate(arguments):
            if isinstance(argument, bytes):
                self.cpu.mem_write(SCRATCH, argument)
            self.cpu.reg_write(
                arm_const.UC_ARM_REG_R0 + index, SCRATCH if isinstance(argument, bytes) else argument
            )
        self.cpu.reg_write(arm_const.UC_ARM_REG_SP, RAM + SIZE)
        self.cpu.reg_write(arm_const.UC_ARM_REG_LR, RETURN | 1)
        self.cpu.emu_start(self.symbols[name][0] | 1, RETURN)
        return self.cpu.reg_read(arm_const.UC_ARM_REG_R0)

    def read(self, address: int, size: int) -> bytes:
        return bytes(self.cpu.mem_read(address, size))

    @property
    def stack_bytes(self) -> int:
        return len(self.read(RAM + SIZE - STACK_BYTES, STACK_BYTES).lstrip(PAINT))

    def start_counting(self) -> None:
        self.cpu.hook_add(unicorn.UC_HOOK_BLOCK, lambda _, at, size, __: self._blocks.update([(at, size)]))
        self.cpu.ctl_flush_tb()

    def take_counts(self) -> Counter[int]:
        """How often the instruction at each address has run since the last call."""
        counts: Counter[int] = Counter()
        for (start, size), times in self._blocks.items():
            code, offset = self.read(start, size), 0
            while offset < size:
                counts[start + offset] += times
                offset += 4 if code[offset + 1] >> 3 >= 0b11101 else 2
        self._blocks.clear()
        return counts


class ArmGauge(Machine):
    """The folder that `generate --target c` writes, in the shell of arm_gauge.c."""

    SHELL = ("arm_start_entry", "arm_push_entry", "arm_control_entry", "arm_fault_entry", "arm_reading_entry")

    def __init__(self, folder: Path, cpu: str, options: Sequence[str], compiler: str = "zig") -> None:
        sources = [GAUGE_SHELL, folder / "roughcast_model.c", *sorted((folder / "core").glob("*.c"))]
        options = [*zig.STRICT, *options, f"-I{folder}"]
        super().__init__(build(folder / f"{cpu}.elf", sources, cpu, options, compiler), cpu)

    def start(self, calibration: bytes, values: Sequence[int]) -> None:
        """`calibration` is an rc_calibration, and `values` has one for each input of the model."""
        if self.call("arm_start_entry", calibration + struct.pack(f"<{len(values)}i", *values)) != 0:
            raise RuntimeError("the emulated gauge refused its model or its job")

    def push(self, frames: np.ndarray) -> Iterator[int]:
        """Yields each event, while the gauge holds its reading."""
        while len(frames):
            frames = frames[self.call("arm_push_entry", frames.tobytes(), len(frames)) :]
            if self.event:
                yield self.event

    @property
    def event(self) -> int:
        return int.from_bytes(self.read(*self.symbols["arm_event"]), "little")
