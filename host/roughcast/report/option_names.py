"""The library's messages name Python arguments. The commands and their pages show them as options."""

import re

_ARGUMENT = re.compile(r"`([a-z_]+)=([^`]*)`")


def as_options(message: str) -> str:
    """The library writes an argument as `max_ra=` or `scale=1`; a command user types --max-ra, --scale 1."""

    def option(argument: re.Match[str]) -> str:
        name, value = argument.groups()
        name = "set" if name == "settings" else name.replace("_", "-")
        return f"--{name}" if value in ("", "True") else f"--{name} " + value.strip("'")

    return _ARGUMENT.sub(option, message)
