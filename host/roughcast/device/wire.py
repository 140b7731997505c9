"""The line protocol's framing, as the host sees it. docs/protocol.md describes it."""

import re
import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple
from urllib.parse import quote, unquote

UNSET = "?"
MAX_LINE_BYTES = 4096

# No line holds a second #, so a whole one is found again whatever noise comes before or after it.
_BOARD_LINE = re.compile(rb"(#(\d{1,10}) ([a-z]+)([ -\"$-)+-~]*))\*([0-9a-f]{8})")
_HOST_LINE = re.compile(rb"(\$(\d+),([A-Z]+)([^$*]*))\*([0-9a-f]{8})")


class Line(NamedTuple):
    number: int  # the sequence number of a board's line, or the tag of a host's
    kind: str
    fields: dict[str, str]


def escape(text: str) -> str:
    return quote(text, safe="", errors="replace")


def pairs(values: Mapping[str, object]) -> list[str]:
    return [f"{escape(name)}={escape(str(value))}" for name, value in values.items()]


def command_line(tag: int, verb: str, *arguments: object) -> bytes:
    """`arguments` must be escaped already."""
    body = ",".join([f"${tag}", verb.upper(), *map(str, arguments)]).encode("ascii")
    return b"%s*%08x\n" % (body, zlib.crc32(body))


def _whole_lines(pattern: re.Pattern[bytes], data: bytes, separator: str) -> Iterator[Line]:
    for body, number, kind, rest, crc in pattern.findall(data):
        if zlib.crc32(body) == int(crc, 16):
            text = rest.decode("latin-1")
            fields = dict(field.partition("=")[::2] for field in text.split(separator)[1:])
            if "%" in text:
                fields = {unquote(name): unquote(value) for name, value in fields.items()}
            yield Line(int(number), kind.decode().lower(), fields)


def board_lines(data: bytes) -> Iterator[Line]:
    """The lines in `data` that pass their CRC."""
    return _whole_lines(_BOARD_LINE, data, " ")


def host_lines(data: bytes) -> Iterator[Line]:
    return _whole_lines(_HOST_LINE, data, ",")


class LineBuffer:
    """Holds back the start of a line until its end comes, in bounded memory."""

    def __init__(self) -> None:
        self._rest = b""

    def complete(self, data: bytes) -> bytes:
        data = self._rest + data
        end = max(data.rfind(b"\n"), data.rfind(b"\r")) + 1
        self._rest = data[end:][-MAX_LINE_BYTES:]
        return data[:end]
