"""Tables of passes, from text files and workbooks as people save them, or from a DataFrame."""

import logging
import re
from collections import Counter
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import NamedTuple, TypeAlias

import numpy as np
import pandas as pd

from roughcast.data.cells import Number, ambiguity, decimal_marks, is_missing, is_text, only, parse_number
from roughcast.data.layout import Layout
from roughcast.data.limits import check_limit
from roughcast.data.names import find_name, matches
from roughcast.data.table_rows import Grid, frame_grid, text_grid, workbook_grid
from roughcast.data.text import SPACES, Row
from roughcast.data.units import FINE_UNIT, is_roughness, split_unit, standard_unit, unit_key
from roughcast.data.workbook import SheetChoice, is_workbook, refuse_sheet
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.file_limits import MAX_TABLE_CELLS

log = logging.getLogger(__name__)

TableSource: TypeAlias = str | PathLike[str] | pd.DataFrame
DATAFRAME = Path("DataFrame")  # stands for the path in messages; its folder is the working one

_TOTAL = re.compile(r"((overall|grand) )?(mean|average|total|summ?e?|mittelwert|moyenne)[.:]?", re.IGNORECASE)
_STATISTIC = re.compile(r"(avg|median|min(imum)?|max(imum)?|sd|std?\.? ?(dev\w*)?)[.:]?", re.IGNORECASE)
_SIGNS = {"-": "-1", "−": "-1", "–": "-1", "0": "0", "+": "1", "": ""}  # the levels of a factorial design


@dataclass(frozen=True)
class Table:
    """A row for each pass. The rows of a DataFrame have the lines that they would have in a CSV file."""

    path: Path
    frame: pd.DataFrame  # indexed by line; float64 with NaN for a missing number, or str with "" for no text
    units: dict[str, str]  # for every column; "" where the file gives none
    text: pd.DataFrame  # the same cells as they were typed
    aliases: dict[str, list[str]]  # what the rows of the header call each column
    labels: pd.Index | None = None  # of a DataFrame: its own index at each row of `frame`

    def where(self, line: int) -> str:
        """A row as a message names it: "runs.csv, line 7", or by a DataFrame's own label."""
        if self.labels is None:
            return f"{self.path}, line {line}"
        return f"{self.path}, row {self.labels[self.frame.index.get_loc(line)]}"

    def column(self, spelling: str) -> str:
        """The column that a user means by `spelling`."""
        return find_name(spelling, list(self.frame.columns), self.aliases, self.path)

    def find(self, spelling: str) -> str | None:
        """Like `column`, but None where the table has no such column."""
        return self.column(spelling) if matches(spelling, list(self.frame.columns), self.aliases) else None

    def numbers(self, column: str, allow_missing: bool = False) -> pd.Series:
        """A column that must hold numbers. The first cell that does not is refused by its line."""
        values = self.frame[column]
        numeric = values.dtype == np.float64
        for line, cell in (self.text[column][values.isna()] if numeric else self.text[column]).items():
            where = f"{self.where(line)}, column {column!r}"
            if is_missing(cell):
                if not allow_missing:
                    raise InputError(f"{where}: the value is missing")
            elif numeric or is_text(cell):
                raise InputError(f"{where}: {cell!r} is not a number{_in_unit(cell)}")
        if not numeric:
            raise InputError(f"{self.path}, column {column!r}: its numbers are not all in one unit")
        return values


def _in_unit(cell: str) -> str:
    return " in the unit of its column" if parse_number(cell) else ""


def read_table(table: TableSource, sheet: SheetChoice = None) -> Table:
    """Read a text file, a workbook or a DataFrame. `sheet` is a sheet's name, or its place counted from 1.

    Roughness comes in micrometres and forces in newtons. A converted column loses the unit in its name.
    """
    if isinstance(table, pd.DataFrame):
        refuse_sheet(DATAFRAME, sheet)
        read = _read(DATAFRAME, frame_grid(table, DATAFRAME))
        first_line = table.columns.nlevels + 1
        return replace(read, labels=table.index[read.frame.index - first_line])
    if not isinstance(table, str | PathLike):
        raise InputError(f"a table is a file's path or a DataFrame, not a {type(table).__name__}")
    path = Path(table)
    if path.is_file() and is_workbook(path):
        return _read(path, workbook_grid(path, sheet))
    grid = text_grid(path)
    refuse_sheet(path, sheet)
    return _read(path, grid)


def _read(path: Path, grid: Grid) -> Table:
    rows, layout, separator = grid
    _refuse_side_by_side(layout.header[0], path)
    body = [row for row in rows[layout.start :] if _is_pass(row, layout, path)]
    if not body:
        raise InputError(f"{path} has no rows below its column names")
    if separator == SPACES:  # blanks cannot show which cell is empty
        for row in body:
            layout.check_names([row], path)
    check_limit(path, len(body) * len(layout.names), MAX_TABLE_CELLS, "cells")
    table = _tabulate(path, layout, body)
    _refuse_unit_in_title(table, layout.preamble)
    return table


def _refuse_side_by_side(header: Row, path: Path) -> None:
    """A journal saves space by printing the two halves of a table side by side."""
    names = list(filter(None, header.cells))
    left, right = names[: len(names) // 2], names[len(names) // 2 :]
    if left == right and len(set(left)) > 2:
        raise InputError(
            f"{path}, line {header.line}: the same columns come twice; move the right half below the left"
        )


def _refuse_unit_in_title(table: Table, preamble: list[Row]) -> None:
    """A title that mentions µin or nm may mean the unit of Ra, so a column without one is in doubt."""
    for name in (name for name, unit in table.units.items() if is_roughness(name) and not unit):
        for row in preamble:
            if unit := FINE_UNIT.search(" ".join(row.cells)):
                raise InputError(
                    f"{table.path}, line {row.line}: it mentions {unit[0]!r}, but the column {name!r} has no "
                    f"unit; name it '{name} ({unit[0]})' or '{name} (um)'"
                )


def _is_pass(row: Row, layout: Layout, path: Path) -> bool:
    """False for the remarks, ruled lines, repeated headers and rows of totals among the passes."""
    filled = [cell for cell in row.cells if not is_missing(cell)]
    if not filled or layout.repeats_header(row):
        return False
    label = filled[0]
    if is_text(label):
        among_numbers = row.cells.index(label) in layout.numeric
        remark = len(filled) == 1 and len(layout.numeric) > 1
        # "Max" or "Std" may be a level of a text column; "Mean" and "Total" hardly.
        summary = _TOTAL.fullmatch(label) or (among_numbers and _STATISTIC.fullmatch(label))
        if remark or summary or (among_numbers and label.split()[0] == "#"):
            log.warning(f"{path}, line {row.line}: left out {label[:40]!r}, which is not a pass")
            return False
    layout.check_width(row, path)
    return True


class _Column(NamedTuple):
    name: str
    unit: str
    cells: pd.Series
    numbers: list[Number | None] | None  # None for a column of text


def _tabulate(path: Path, layout: Layout, body: list[Row]) -> Table:
    lines = pd.Index([row.line for row in body], name="line")
    columns = [
        _parse_column(
            name, layout.units[index], pd.Series([row.cell(index) for row in body], lines, dtype=object)
        )
        for index, name in enumerate(layout.names)
        if any(row.cell(index) for row in (*layout.header, *body))
    ]
    marks = decimal_marks(number for column in columns for number in column.numbers or ())
    frame, text, units, aliases = {}, {}, {}, {}
    taken = set(layout.names)
    for column in columns:
        name, unit, cells, numbers = column
        if numbers is None:
            values = cells.mask(cells.map(is_missing), "").astype(str)
        else:
            unit, factor = standard_unit(name, unit)
            values = factor * _values(path, column, numbers, marks)
            quantity = split_unit(name)[0]
            if factor != 1 and quantity != name:  # "Fz (kN)" would be a false name for newtons
                name = f"{name} in {unit}" if quantity in taken else quantity
                taken.add(name)
        frame[name], text[name], units[name] = values, cells.astype(str), unit
        aliases[name] = list(dict.fromkeys([column.name, *layout.aliases[column.name]]))
    return Table(path, pd.DataFrame(frame), units, pd.DataFrame(text), aliases)


def _parse_column(name: str, unit: str, cells: pd.Series) -> _Column:
    """Its unit is the header's, or else the one typed beside most of its numbers."""
    if {"+"} < set(cells) <= _SIGNS.keys():
        cells = cells.map(_SIGNS)
    numbers = list(map(parse_number, cells))
    typed = Counter(number.unit for number in numbers if number)
    unit = unit or max(typed, key=typed.__getitem__, default="")
    fitting = {one for one in typed if unit_key(one) in ("", unit_key(unit))}
    numbers = [number if number and number.unit in fitting else None for number in numbers]
    return _Column(name, unit, cells, numbers if _is_numeric(cells.tolist(), numbers) else None)


def _is_numeric(cells: list[str], numbers: list[Number | None]) -> bool:
    """Measurements with a few remarks among them are numbers; codes such as 1045, 4140 and 316L are text."""
    values = [number.value(".") or 0 for number in numbers if number]
    words = [cell for cell, number in zip(cells, numbers, strict=True) if not number and not is_missing(cell)]
    if len(words) >= len(values):
        return not words
    return any(value % 1 for value in values) or len(set(words)) == len(words) <= max(1, len(values) // 4)


def _values(path: Path, column: _Column, numbers: list[Number | None], marks: set[str]) -> pd.Series:
    """A number such as 1,234 is read by the decimal mark of its column, or else by that of the file."""
    own = decimal_marks(numbers)
    # Other columns are too little evidence that a roughness is in the thousands.
    doubtful = not own and is_roughness(column.name)
    mark, values = only(own or marks), []
    for line, cell, number in zip(column.cells.index, column.cells, numbers, strict=True):
        value = number.value(mark if marks or "," in cell else ".") if number else np.nan
        if value is None or (doubtful and mark and ("," if mark == "." else ".") in cell and number):
            raise InputError(f"{path}, line {line}, column {column.name!r}: {ambiguity(cell)}")
        values.append(value)
    return pd.Series(values, column.cells.index, dtype=float)
