"""What the first lines of a text recording show: its separator, its columns and their units."""

from dataclasses import replace
from itertools import dropwhile, islice
from pathlib import Path
from typing import NamedTuple

from roughcast.data.cells import is_missing, is_text, parse_number
from roughcast.data.formats.preamble import LVM_START, lvm_layout, stated_units
from roughcast.data.formats.si_prefixes import with_exponent, with_exponents
from roughcast.data.layout import Layout, find_layout
from roughcast.data.text import SAMPLE_ROWS, Row, find_separator, open_text, read_lines, split_rows
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.file_limits import MAX_PREAMBLE_LINES


class Survey(NamedTuple):
    separator: str
    layout: Layout
    head: list[Row]  # the first rows of samples


def sample_rows(lines: list[str], separator: str, path: Path, first: int = 1) -> list[Row]:
    """Like `split_rows`, with SI prefixes written as exponents."""
    rows = split_rows(lines, separator, path, first)
    return [Row(row.line, [with_exponent(cell) for cell in row.cells]) for row in rows]


def survey(path: Path, file: Path) -> Survey:
    """`file` holds the text, and `path` is its name in messages."""
    with open_text(file) as stream:
        lines = list(islice(read_lines(stream, path), MAX_PREAMBLE_LINES + SAMPLE_ROWS))
    separator = find_separator([with_exponents(line) for line in lines])
    rows = sample_rows(lines, separator, path)
    if not rows:
        raise InputError(f"{path} is empty")
    layout = lvm_layout(rows, path) if rows[0].cells[0] == LVM_START else find_layout(rows)
    head = list(dropwhile(lambda row: all(map(is_missing, row.cells)), rows[layout.start :]))  # as in -,-,-
    if not head or not layout.numeric:
        where = " near its start" if len(lines) > MAX_PREAMBLE_LINES else ""
        raise InputError(f"{path} has no rows of samples{where}")
    layout.check_names(head, path)
    for row in head if layout.header or separator == "," else ():
        if not is_text(row.cells[0]):
            layout.check_width(row, path)
    return Survey(separator, replace(layout, units=_units(layout, head[0])), head[:SAMPLE_ROWS])


def _units(layout: Layout, first: Row) -> list[str]:
    """From the header, or else from beside the first sample, or else from the lines above the header."""
    numbers = [parse_number(first.cell(index)) for index in range(len(layout.names))]
    return [
        own or (number.unit if number else "") or stated
        for own, number, stated in zip(layout.units, numbers, stated_units(layout), strict=True)
    ]
