"""A table's rows of text cells and its layout, from a text file, a workbook or a DataFrame."""

from pathlib import Path
from typing import NamedTuple

import pandas as pd

from roughcast.data.cells import stored_as_text
from roughcast.data.layout import Layout, find_layout, layout_below_names
from roughcast.data.limits import check_limit
from roughcast.data.names import matches
from roughcast.data.text import SPACES, Row, find_separator, open_text, read_lines, split_rows, tidy
from roughcast.data.workbook import SheetChoice, Workbook
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.file_limits import MAX_COLUMNS, MAX_TABLE_BYTES, MAX_TABLE_CELLS, MAX_TABLE_ROWS


class Grid(NamedTuple):
    rows: list[Row]  # those that hold anything
    layout: Layout
    separator: str = ""


def text_grid(path: Path) -> Grid:
    check_limit(path, path.stat().st_size, MAX_TABLE_BYTES, "bytes in a table")
    lines = []
    with open_text(path) as stream:
        for line in read_lines(stream, path):
            lines.append(line)
            check_limit(path, len(lines), MAX_TABLE_ROWS, "rows in a table")
    separator = find_separator(lines)
    cells = (len(line.split(None if separator == SPACES else separator)) for line in lines)
    check_limit(path, sum(cells), MAX_TABLE_CELLS, "cells")
    if not (rows := list(split_rows(lines, separator, path))):
        raise InputError(f"{path} is empty")
    grid = Grid(rows, find_layout(rows), separator)
    _check_header(grid, str(path))
    return grid


def workbook_grid(path: Path, choice: SheetChoice) -> Grid:
    """With no choice, the first visible sheet with a column of Ra, or else the one with the most rows."""
    book = Workbook(path, MAX_TABLE_BYTES)
    best = None
    for sheet in book.sheets(choice):
        rows: list[Row] = []
        for row in book.rows(sheet):
            rows.append(row)
            check_limit(path, len(rows), MAX_TABLE_ROWS, "rows in a table")
            check_limit(path, len(rows) * len(row.cells), MAX_TABLE_CELLS, "cells")
        if not rows:
            continue
        layout = find_layout(rows)
        has_ra = layout.numeric and matches("Ra", layout.names, layout.aliases)
        if has_ra or best is None or len(rows) > len(best[1].rows):
            best = sheet, Grid(rows, layout)
        if has_ra:
            break
    if best is None:
        raise InputError(f"{path} is empty" if choice is None else f"{path}: the sheet {choice!r} is empty")
    sheet, (rows, layout, _) = best
    one_of_several = choice is None and len(book.visible) > 1
    _check_header(best[1], f"{path}, sheet {sheet.name!r}", f"; {book.how_to_choose()}" * one_of_several)
    if one_of_several:
        book.note_choice(sheet)
    book.unmerge(sheet, rows, layout)
    return Grid(rows, find_layout(rows))


def _check_header(grid: Grid, where: str, advice: str = "") -> None:
    if not grid.layout.header:
        line = grid.rows[grid.layout.start].line
        raise InputError(f"{where}, line {line}: no row of column names above the numbers{advice}")


def frame_grid(frame: pd.DataFrame, path: Path) -> Grid:
    """The rows have the lines that they would have in a CSV file. A named index counts as a column."""
    if levels := [name for name in frame.index.names if name is not None and name not in frame.columns]:
        frame = frame.reset_index(levels)
    if not frame.size:
        raise InputError(f"{path} is empty")
    check_limit(path, len(frame), MAX_TABLE_ROWS, "rows in a table")
    check_limit(path, frame.shape[1], MAX_COLUMNS, "columns")
    check_limit(path, frame.size, MAX_TABLE_CELLS, "cells")
    header = [
        [_column_name(name) for name in frame.columns.get_level_values(level)]
        for level in range(frame.columns.nlevels)
    ]
    columns = [_cells(column) for _, column in frame.items()]
    body = [list(cells) for cells in zip(*columns, strict=True)]
    rows = [Row(line, cells) for line, cells in enumerate(header + body, 1)]
    rows = [row for row in rows if row.line <= len(header) or any(row.cells)]
    return Grid(rows, layout_below_names(rows, len(header)))


def _column_name(name: object) -> str:
    """pandas calls a column with no name "Unnamed: 0"."""
    return "" if str(name).startswith("Unnamed: ") else tidy(str(name))


def _cells(column: pd.Series) -> list[str]:
    values = column.to_numpy() if column.dtype.kind == "f" else column  # a float32 keeps its short form
    return [
        "" if missing else tidy(stored_as_text(value))
        for value, missing in zip(values, column.isna(), strict=True)
    ]
