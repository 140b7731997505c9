"""Entries as lines of the log, and back. `roughcast.data.log_format` names the columns."""

import csv
import io
import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import msgspec

from roughcast.core.reading import Reading
from roughcast.data.cells import as_text
from roughcast.data.log_format import (
    CHECK,
    FEATURE_COLUMNS,
    PARAMETER_PREFIX,
    PASS,
    VERSION,
    without_apostrophe,
)
from roughcast.production.state import CheckEntry, Entry, PassEntry

Fields = TypeVar("Fields", Reading, PassEntry, CheckEntry)


def _record(entry: Entry) -> dict[str, Any]:
    return {
        "log_version": VERSION,
        "event": CHECK if isinstance(entry, CheckEntry) else PASS,
    } | entry.to_json()


def json_line(entry: Entry) -> str:
    return json.dumps(_record(entry)) + "\n"


def csv_cells(cells: Sequence[object]) -> str:
    """One line, in which no text can be taken for a formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(
        as_text(cell) if isinstance(cell, str) else cell for cell in cells
    )
    return text.getvalue()


def csv_line(entry: Entry, header: Sequence[str]) -> str:
    """A parameter that has no column in `header` goes into `other_parameters`."""
    cells = _record(entry)
    if isinstance(entry, PassEntry):
        parameters = entry.reading.parameters
        others = {name: value for name, value in parameters.items() if PARAMETER_PREFIX + name not in header}
        cells |= {PARAMETER_PREFIX + name: value for name, value in parameters.items()}
        cells |= entry.reading.features | {"flags": " ".join(entry.reading.flags)}
        cells["other_parameters"] = json.dumps(others, ensure_ascii=False) if others else None
    return csv_cells([cells.get(column) for column in header])


def _number_or_text(cell: str) -> float | str:
    try:
        return float(cell)
    except ValueError:
        return cell


def _csv_record(line: str, header: Sequence[str]) -> dict[str, Any]:
    """The record that a JSON line would hold, but with text for the log's own numbers."""
    row = zip(header, next(csv.reader([line])), strict=True)
    cells = {name: without_apostrophe(cell) for name, cell in row if cell}
    parameters = {
        name.removeprefix(PARAMETER_PREFIX): _number_or_text(cell)
        for name, cell in cells.items()
        if name.startswith(PARAMETER_PREFIX)
    }
    return {
        **dict.fromkeys(("ra_um", "low_um", "high_um", "measured_um", "missed")),
        **cells,
        "final": True,
        "flags": cells.get("flags", "").split(),
        "features": {name: cells[name] for name in FEATURE_COLUMNS if name in cells},
        "parameters": parameters | json.loads(cells.get("other_parameters", "{}")),
    }


def _converted(record: dict[str, Any], kind: type[Fields]) -> Fields:
    """msgspec parses the fields that the record has, and `replace` fills in the defaults of the others."""
    return replace(msgspec.convert(record, kind, strict=False))


def read_line(line: str, header: Sequence[str] | None) -> Entry | None:
    """`header` is None for JSON lines. Gives None for the header itself, and for a line that was torn."""
    try:
        record = json.loads(line) if header is None else _csv_record(line, header)
        record["number"] = record["pass"]
        if record.get("event") == CHECK:
            return _converted(record, CheckEntry)
        return _converted(record | {"reading": _converted(record, Reading)}, PassEntry)
    except (ValueError, KeyError, TypeError, csv.Error, msgspec.ValidationError):
        return None
