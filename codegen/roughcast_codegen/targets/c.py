"""A folder of C that drops into someone's own firmware, and is an ESP-IDF component and a Zephyr module."""

from pathlib import Path

from roughcast_codegen.model import Model
from roughcast_codegen.targets import c_sources
from roughcast_codegen.templating import render

EXTRAS = ("example.c", "CMakeLists.txt", "zephyr/module.yml")


def generate(model: Model, directory: Path, rate: int | None = None, name: str | None = None) -> list[Path]:
    """Models of other names that are in `directory` already stay, and share the core."""
    values = c_sources.template_values(model, rate, name)
    values["models"] = c_sources.model_names(directory, values["name"])
    values["core_sources"] = [path for path in c_sources.core_files() if path.endswith(".c")]
    extras = {directory / path: render(f"c/{path}.j2", **values) for path in EXTRAS}
    return c_sources.write_sources(directory, values, extras)
