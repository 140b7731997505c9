"""Builds the core as a shared library, with cffi declarations made from its headers."""

import re
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import cffi

from roughcast_codegen.files import write_atomically
from toolchain import BUILT, zig
from toolchain.platforms import Platform


def declarations(scratch: Path) -> str:
    """What `rc_api.h` declares, with its integer macros, in the subset of C that cffi reads."""
    for known_to_cffi in ("stdbool.h", "stddef.h", "stdint.h"):
        (scratch / known_to_cffi).touch()
    (scratch / "limits.h").write_text("#define INT_MAX 2147483647\n")
    source = zig.cc("-E", "-P", "-dD", "-nostdinc", f"-I{scratch}", *zig.INCLUDES, zig.CORE / "rc_api.h")
    integer_macro = re.compile(r"#define RC_\w+ (0x[0-9a-fA-F]+|\d+)u?")
    lines = (line.strip() for line in source.splitlines())
    return "\n".join(line for line in lines if not line.startswith("#") or integer_macro.fullmatch(line))


def build(platform: Platform) -> None:
    with TemporaryDirectory() as folder:
        scratch = Path(folder)
        library = scratch / platform.library
        options = ("-target", platform.zig_target, "-O2", "-mcpu=baseline", "-shared", "-fPIC", "-s")
        zig.cc(*zig.STRICT, *zig.INCLUDES, *options, *zig.core_sources(), "-o", library)
        ffi = cffi.FFI()
        ffi.cdef(declarations(scratch))
        ffi.set_source("declarations", None)
        ffi.emit_python_code(str(scratch / "declarations.py"))
        for other in BUILT.glob("libroughcast.*"):
            if other.name != library.name:
                other.unlink()
        for product in (library, scratch / "declarations.py"):
            write_atomically(BUILT / product.name, product.read_bytes())
    # `generate --target c` hands the sources on.
    shutil.rmtree(BUILT / "core", ignore_errors=True)
    (BUILT / "core").mkdir()
    for source in zig.CORE.rglob("*.[ch]"):
        shutil.copy(source, BUILT / "core")
