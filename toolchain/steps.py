"""The steps of the build, in their order."""

from collections.abc import Collection

from toolchain import headers, host, micropython, pico
from toolchain.platforms import NATIVE, Platform


def build(only: Collection[str] = (), platform: Platform = NATIVE) -> None:
    """Runs every step, or `only` those named."""
    steps = {
        "headers": headers.build,
        "host": lambda: host.build(platform),
        "pico": pico.build,
        "micropython": micropython.build,
    }
    for name in only or steps:
        steps[name]()
