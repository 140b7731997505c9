"""Renders the shared tables as C headers: each template sees every module of `roughcast_codegen.tables`."""

import pkgutil
import zlib
from importlib import import_module
from pathlib import Path
from types import ModuleType

from roughcast_codegen import tables
from roughcast_codegen.files import write_atomically
from roughcast_codegen.templating import ENVIRONMENT, render
from toolchain import BUILT, zig


def all_tables() -> dict[str, ModuleType]:
    names = [module.name for module in pkgutil.iter_modules(tables.__path__)]
    return {name: import_module(f"{tables.__name__}.{name}") for name in names}


def core_id() -> int:
    """A CRC of all that a caller of the core is compiled against: its headers, and the shared tables."""
    sources = [*zig.CORE.rglob("*.h"), *Path(tables.__path__[0]).glob("*.py")]
    texts = sorted(source.read_text(encoding="utf-8") for source in sources)
    return zlib.crc32("".join(texts).encode())


def build() -> None:
    values = all_tables() | {"core_id": core_id()}
    for template in ENVIRONMENT.list_templates(filter_func=lambda name: name.startswith("headers/")):
        write_atomically(BUILT / "include" / Path(template).stem, render(template, **values))
