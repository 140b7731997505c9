"""A folder of C that drops into someone's own firmware."""

import re
import struct
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from roughcast_codegen.errors import InputError
from roughcast_codegen.files import write_atomically
from roughcast_codegen.image import WORD, build_image, check_deployable
from roughcast_codegen.marks import MARK, refuse_to_replace_users_files
from roughcast_codegen.model import Model
from roughcast_codegen.model_file import model_id
from roughcast_codegen.native import BUILT, lib
from roughcast_codegen.tables.limits import DEFAULT_RATE
from roughcast_codegen.templating import render

RENDERED = ("roughcast.h", "roughcast_model.c", "example.c", "CMakeLists.txt")


def identifiers(names: Iterable[str]) -> list[str]:
    """Distinct upper-case C names, as like the users' names as ASCII allows."""
    chosen: list[str] = []
    for index, name in enumerate(names):
        plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
        word = "_".join(re.findall("[A-Z0-9]+", plain.upper())) or str(index)
        while word in chosen:
            word += f"_{index}"
        chosen.append(word)
    return chosen


def _is_generated(source: bytes) -> bool:
    return MARK.encode() in source


def generate(model: Model | None, directory: Path, rate: int | None, frontend: str | None) -> list[Path]:
    if model is None:
        raise InputError("the c target needs a model")
    if frontend is not None:
        raise InputError("the c target has no converter drivers; leave out --frontend")
    check_deployable(model)
    rate = DEFAULT_RATE if rate is None else rate
    image = build_image(model, rate)
    refuse_to_replace_users_files((directory / name for name in RENDERED), _is_generated)

    core = {
        f"core/{path.name}": path.read_bytes()
        for part in ("core", "include")
        for path in (BUILT / part).iterdir()
    }
    names = identifiers(item.name for item in model.inputs)
    settable = [(index, names[index], item) for index, item in enumerate(model.inputs) if item.settable]
    levels = [(name, index, level) for _, name, item in settable for index, level in enumerate(item.levels)]
    level_names = identifiers(f"{name} {level}" for name, _, level in levels)
    values = {
        "mark": f"{MARK} for model {model_id(model):08x}",
        "model": model,
        "rate": rate,
        "version": lib.RC_IMAGE_VERSION,
        "words": struct.unpack(f"<{len(image) // WORD}I", image),
        "settable": settable,
        "levels": [(name, index, level) for name, (_, index, level) in zip(level_names, levels, strict=True)],
        "sources": sorted(name for name in core if name.endswith(".c")),
    }
    files = {name: render(f"c/{name}.j2", **values).encode() for name in RENDERED} | core
    return [write_atomically(directory / name, content) for name, content in files.items()]
