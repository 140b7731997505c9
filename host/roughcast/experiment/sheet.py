"""The run sheet: a CSV file that `plan` writes, `record` and the user fill in, and `train` reads.

It names each recording before that exists, so a spreadsheet that saves a stale copy cannot lose the link.
"""

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from roughcast.data.capture import SUFFIX
from roughcast.data.cells import as_text, decimal_marks, only, parse_number
from roughcast.data.layout import find_layout
from roughcast.data.names import matches
from roughcast.data.text import find_separator, split_rows
from roughcast.experiment.design import spell_level
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import write_atomically

Cell = float | str
BYTE_ORDER_MARK = "\ufeff"


def recordings_folder(sheet: Path) -> str:
    return f"{sheet.stem}-recordings"


def recording_name(sheet: Path, run: object) -> str:
    """Relative to the sheet's folder."""
    return f"{recordings_folder(sheet)}/run-{run:0>3}{SUFFIX}"


def check_is_new(path: Path) -> None:
    """A new sheet never replaces an earlier one, nor adopts its recordings."""
    if path.suffix.lower() != ".csv":
        raise InputError(f"{path}: a run sheet is a CSV file, so end its name with .csv")
    for earlier in (path, path.with_name(recordings_folder(path))):
        if earlier.exists():
            raise InputError(f"{earlier} exists already: give the new sheet another name")


def create_sheet(
    path: Path,
    factors: Sequence[str],
    runs: Iterable[Sequence[Cell]],
    ra_columns: Sequence[str] = ("Ra_um",),
    separator: str = ",",
) -> None:
    check_is_new(path)
    rows: list[list[Cell]] = [["run", *factors, *ra_columns, "note", "order", "since_dressing", "recording"]]
    blanks = [""] * (len(ra_columns) + 3)
    rows += [[run, *levels, *blanks, recording_name(path, run)] for run, levels in enumerate(runs, 1)]
    mark = "," if separator == ";" else "."
    text = _join([[_spell(cell, mark) for cell in row] for row in rows], separator, "\n")
    write_atomically(path, text if text.isascii() else BYTE_ORDER_MARK + text)  # or Excel garbles accents


def is_open_in_spreadsheet(path: Path) -> bool:
    """Whether LibreOffice or Excel has put its lock file beside the sheet."""
    return any(path.with_name(lock).exists() for lock in (f".~lock.{path.name}#", f"~${path.name}"))


def set_cells(path: Path, seen: bytes, cells: Mapping[int, Mapping[str, Cell]]) -> bool:
    """Set `cells`, by line and column, in a sheet whose content was `seen`. All else stays as it was typed.

    Returns False, and changes nothing, if the user has the sheet open or has saved it since.
    """
    text = seen.decode("utf-8-sig")
    lines = list(io.StringIO(text, newline=""))
    separator = find_separator(lines)
    filled = list(split_rows(lines, separator, path))
    layout = find_layout(filled)
    numbers = (parse_number(cell) for row in filled[layout.start :] for cell in row.cells)
    mark = only(decimal_marks(numbers)) or ("," if separator == ";" else ".")

    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    rows, start = {}, 1
    for row in reader:
        rows[start], start = row, reader.line_num + 1
    names = list(layout.names)
    for line, changes in cells.items():
        for column, value in changes.items():
            if not matches(column, names, layout.aliases):
                _put(rows[layout.header[0].line], len(names), column)
                names.append(column)
            _put(rows[line], names.index(matches(column, names, layout.aliases)[0]), _spell(value, mark))
    for line, _ in filled[layout.start :]:
        rows[line] += [""] * (len(names) - len(rows[line]))

    prefix = BYTE_ORDER_MARK if seen.startswith(BYTE_ORDER_MARK.encode()) else ""
    patched = prefix + _join(rows.values(), separator, "\r\n" if "\r\n" in text else "\n")
    if is_open_in_spreadsheet(path) or path.read_bytes() != seen:
        return False
    try:
        write_atomically(path, patched)
    except PermissionError:  # how Windows tells that a program has it open
        return False
    return True


def _put(row: list[str], index: int, text: str) -> None:
    row += [""] * (index + 1 - len(row))
    row[index] = text


def _spell(cell: Cell, mark: str) -> str:
    if isinstance(cell, str):
        return as_text(cell)
    return spell_level(cell).replace(".", mark)


def _join(rows: Iterable[Sequence[str]], separator: str, line_end: str) -> str:
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=line_end).writerows(rows)
    return text.getvalue()
