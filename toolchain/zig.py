"""The C compiler."""

import subprocess
import sys
from pathlib import Path

from toolchain import BUILT, EDGE

CORE = EDGE / "core"
STRICT = ("-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic")
# A generated folder has the whole core in one place, so includes name no folder.
INCLUDES = tuple(f"-I{folder}" for folder in (CORE, *sorted(CORE.glob("*/")), BUILT / "include"))


def core_sources() -> list[Path]:
    return sorted(CORE.rglob("*.c"))


def arm(cpu: str = "cortex_m0plus") -> tuple[str, ...]:
    """Flags for a bare Cortex-M, such as cortex_m0plus or cortex_m4."""
    return ("-target", "thumb-freestanding-eabi", f"-mcpu={cpu}", "-ffunction-sections", "-fdata-sections")


def cc(*arguments: str | Path) -> str:
    """Run `zig cc` and return what it printed; its complaints go to standard error."""
    command = [sys.executable, "-m", "ziglang", "cc", *map(str, arguments)]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
