"""The table in an xlsx workbook as rows of cells."""

import bisect
import logging
import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from roughcast.data.damage import reading
from roughcast.data.layout import Layout, find_layout
from roughcast.data.limits import check_limit, check_packing, unpacked_size
from roughcast.data.names import matches
from roughcast.data.text import Row, tidy
from roughcast_codegen.tables.file_limits import MAX_COLUMNS, MAX_TABLE_BYTES, MAX_TABLE_CELLS, MAX_TABLE_ROWS

log = logging.getLogger(__name__)

_MAX_VISITED_CELLS = 25 * MAX_TABLE_CELLS  # empty but formatted ones included
_EMPTY_ROW_CELLS = 25  # what a row costs even if it has none


def workbook_rows(path: Path) -> list[Row]:
    """From the first visible sheet with a column of Ra, or else from the one with the most rows."""
    import openpyxl

    with path.open("rb") as stream, reading(path, "an xlsx workbook"):
        size = unpacked_size(zipfile.ZipFile(stream))
        check_limit(path, size, MAX_TABLE_BYTES, "bytes unpacked")
        check_packing(path, size)
        book = openpyxl.load_workbook(stream, read_only=True, data_only=True, keep_links=False)
        visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
        tables = []
        for sheet in visible:
            if rows := _squared(list(_rows(sheet, path)), path):
                layout = find_layout(rows)
                if layout.numeric and matches("Ra", layout.names, layout.aliases):
                    tables = [(sheet, rows, layout)]
                    break
                tables = [max([*tables, (sheet, rows, layout)], key=lambda table: len(table[1]))]
        for sheet, rows, layout in tables:
            if len(visible) > 1:
                log.warning(f"{path}: reading the sheet {sheet.title!r}, one of {len(visible)}")
            _unmerge(sheet, rows, layout, path)
            return rows
    return []


def _rows(sheet: Any, path: Path) -> Iterator[Row]:
    sheet.reset_dimensions()  # the stated size is often wrong
    visited = kept = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        check_limit(
            path,
            visited := visited + len(values) + _EMPTY_ROW_CELLS,
            _MAX_VISITED_CELLS,
            "cells, empty or not",
        )
        if values.count(None) < len(values):
            row = Row(number, ["" if value is None else _as_text(value) for value in values])
            if width := row.width:
                check_limit(f"{path}, row {number}", width, MAX_COLUMNS, "columns")
                check_limit(path, kept := kept + 1, MAX_TABLE_ROWS, "rows in a table")
                yield Row(number, row.cells[:width])


def _as_text(value: object) -> str:
    text = tidy(str(value))
    # A stored number is never in doubt: a fourth decimal keeps 1.234 from looking like thousands.
    return text + "0" if isinstance(value, float) and re.search(r"\.\d{3}$", text) else text


def _squared(rows: list[Row], path: Path) -> list[Row]:
    width = max((len(row.cells) for row in rows), default=0)
    check_limit(path, len(rows) * width, MAX_TABLE_CELLS, "cells")
    return [Row(row.line, row.cells + [""] * (width - len(row.cells))) for row in rows]


def _unmerge(sheet: Any, rows: list[Row], layout: Layout, path: Path) -> None:
    """A value merged down several passes belongs to each, as does a name merged across columns."""
    from openpyxl.utils import range_boundaries

    with sheet._get_source() as source:  # a streamed sheet has no public list of its merged cells
        areas = re.findall(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"', source.read())
    lines, merged = [row.line for row in rows], 0
    for area in areas:
        left, top, right, bottom = range_boundaries(area.decode())
        first, last = bisect.bisect_left(lines, top), bisect.bisect_right(lines, bottom)
        if first == last or lines[first] != top or not (value := rows[first].cell(left - 1)):
            continue
        cells = rows[first].cells
        check_limit(path, merged := merged + last - first, MAX_TABLE_CELLS, "merged cells")
        if first >= layout.start:
            for row in rows[first:last]:
                row.cells[left - 1] = value
        elif first == layout.start - 1:
            cells[left:right] = [value] * len(cells[left:right])
