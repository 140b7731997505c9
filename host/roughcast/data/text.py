"""Text files as rows of cells, whatever separates them."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple, TextIO

from roughcast.data.cells import parse_number
from roughcast.data.limits import check_limit
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.file_limits import (
    MAX_COLUMNS,
    MAX_LINE_CHARACTERS,
    MAX_PREAMBLE_LINES,
    SPREADSHEET_COLUMNS,
)

SPACES = " "  # as a separator: any run of blanks
_SEPARATORS = "\t;|,"
_BLANK_IN_NAME = re.compile(r"(?<=^[#%]) | (?=[(\[])(?<![)\]] )")  # as in "# time", "Fz [N]"
SAMPLE_ROWS = 100  # of data, from which a file's layout is judged
_NOT_TEXT = 'is in no format that can be read; if it is text, save it as UTF-8 (in Excel, "CSV UTF-8")'


class Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, index: int) -> str:
        return self.cells[index] if index < len(self.cells) else ""

    @property
    def width(self) -> int:
        """Up to the last cell that holds anything."""
        return next((index for index in range(len(self.cells), 0, -1) if self.cells[index - 1]), 0)


@contextmanager
def open_text(path: Path) -> Iterator[TextIO]:
    try:
        with path.open(encoding="utf-8-sig") as stream:
            yield stream
    except UnicodeDecodeError:
        raise InputError(f"{path} {_NOT_TEXT}") from None


def read_lines(stream: TextIO, path: Path, first: int = 1) -> Iterator[str]:
    for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_CHARACTERS + 2), ""), first):
        check_limit(f"{path}, line {number}", len(line) - 1, MAX_LINE_CHARACTERS, "characters in a line")
        if "\0" in line:
            raise InputError(f"{path}, line {number}: the file {_NOT_TEXT}")
        yield line


def _reader(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == SPACES:
        lines = (_BLANK_IN_NAME.sub("\N{NO-BREAK SPACE}", " ".join(line.split())) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def tidy(cell: str) -> str:
    """An apostrophe before = + - or @ only keeps a spreadsheet from seeing a formula."""
    cell = cell.strip().replace("\N{NO-BREAK SPACE}", " ")
    return cell[1:] if cell.startswith(("'=", "'+", "'-", "'@")) else cell


def split_rows(lines: list[str], separator: str, path: Path, first: int = 1) -> Iterator[Row]:
    """The rows that hold anything, each with the number of the line on which it starts."""
    reader = _reader([*lines, "\n"], separator)
    taken = 0
    try:
        for cells in reader:
            row = Row(first + taken, [tidy(cell) for cell in cells])
            end = reader.line_num  # type: ignore[attr-defined]
            if cells and end > len(lines):
                raise csv.Error
            taken = end
            if len(cells) > MAX_COLUMNS:
                width = row.width if len(cells) <= SPREADSHEET_COLUMNS else len(cells)
                check_limit(f"{path}, line {row.line}", width, MAX_COLUMNS, "columns")
                del row.cells[MAX_COLUMNS:]
            if any(row.cells):
                yield row
    except csv.Error:
        raise InputError(f"{path}, line {first + taken}: a quotation mark is never closed") from None


def find_separator(lines: list[str]) -> str:
    """The separator that leaves the most digits in cells that are numbers."""
    filled = [
        line[:2000] for line in lines[: MAX_PREAMBLE_LINES + SAMPLE_ROWS] if any(c.isalnum() for c in line)
    ]
    sample = filled[:SAMPLE_ROWS] + filled[SAMPLE_ROWS:][-SAMPLE_ROWS:]
    scores = {separator: _score(sample, separator) for separator in _SEPARATORS}
    best = max(scores, key=scores.__getitem__)
    # Blanks also occur inside cells ("AISI 1045"), so they separate only where nothing else does.
    _, fits_header, splits = scores[best]
    return SPACES if not (fits_header and splits) and _score(sample, SPACES)[0] > scores[best][0] else best


def _score(sample: list[str], separator: str) -> tuple[int, bool, bool]:
    """Digits in numbers; whether a header is as wide as the data; whether the data has several columns."""
    digits = header_width = 0
    widths, ends_blank = [], True
    for line in sample:
        row = Row(0, [cell.strip() for cell in next(_reader([line], separator), [])])
        numbers = [cell for cell in row.cells if parse_number(cell)]
        digits += sum(c.isdigit() for cell in numbers for c in cell)
        if numbers:
            widths.append(row.width)
            ends_blank &= len(row.cells) > row.width
        else:
            header_width = max(header_width, row.width)
    width = sorted(widths)[len(widths) // 2] if widths else header_width
    return digits, header_width >= width or not header_width, width > 1 or (header_width > 1 and ends_blank)
