"""Appends each final reading to a CSV or JSON-lines file, one write a line, so that a kill costs nothing."""

import csv
import io
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from roughcast.data.cells import as_text
from roughcast.production.state import Entry, Outlet, Position, View
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.features import FEATURES

VERSION = 1
JSON_START = f'{{"log_version": {VERSION},'
SYNC_S = 1.0
LONGEST_LINE = 65536
FIRST_COLUMNS = ("time", "boot", "pass", "part", "ra_um", "low_um", "high_um", "verdict", "flags")
LAST_COLUMNS = (
    *(feature.name for feature in FEATURES),
    *(
        "ra_min_um",
        "ra_max_um",
        "since_dressing",
        "start_s",
        "end_s",
        "model",
        "calibration",
        "late",
        "missed",
    ),
    *("other_parameters", "log_version"),
)


def _csv_line(cells: list[object]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerow(
        as_text(cell) if isinstance(cell, str) else cell for cell in cells
    )
    return text.getvalue()


class Log(Outlet):
    """`resume` is the last pass in the file, so that those cut while nothing was logging can be fetched."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._is_csv = path.suffix.lower() == ".csv"
        self._unsynced_since: float | None = None
        self.resume = self._open()

    def _open(self) -> Position | None:
        self._header: list[str] = []
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._file = self._path.open("a+b")
        try:
            self._lock()
            return self._read_ends()
        except InputError:
            self._file.close()
            raise

    def _lock(self) -> None:
        if sys.platform != "win32":
            import fcntl

            try:
                fcntl.flock(self._file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"another monitor is writing {self._path}; give --log a new file") from None

    def _replaced(self) -> bool:
        """Whether the file was moved, deleted, emptied or saved over, so that lines would go astray."""
        try:
            found = self._path.stat()
        except FileNotFoundError:
            return True
        return (
            not os.path.samestat(found, os.fstat(self._file.fileno())) or found.st_size != self._file.tell()
        )

    def _position(self, line: str) -> Position | None:
        """None for a line that a power cut tore."""
        try:
            if self._is_csv:
                row = dict(zip(self._header, next(csv.reader([line])), strict=True))
            else:
                row = json.loads(line)
            return Position(row["boot"], int(row["pass"]))
        except (ValueError, KeyError, TypeError, csv.Error):
            return None

    def _read_ends(self) -> Position | None:
        size = self._file.seek(0, os.SEEK_END)
        if size == 0:
            return None
        self._file.seek(0)
        first = self._file.readline(LONGEST_LINE).decode("utf-8-sig", "replace")
        if self._is_csv:
            self._header = next(csv.reader(first.splitlines()))
        if not ({*FIRST_COLUMNS, *LAST_COLUMNS} <= {*self._header} or first.startswith(JSON_START)):
            raise InputError(f"{self._path} is not a log in format {VERSION}; give --log a new file")
        self._file.seek(max(size - 2 * LONGEST_LINE, 0))
        tail = self._file.read().decode("utf-8-sig", "replace")
        if not tail.endswith("\n"):
            self._append("\n")
        return next(filter(None, map(self._position, reversed(tail.split("\n")))), None)

    def _append(self, text: str) -> None:
        self._file.write(text.encode())
        self._file.flush()
        self._unsynced_since = self._unsynced_since or time.monotonic()

    def _csv(self, record: dict[str, Any]) -> str:
        # A parameter's column is named "set NAME", so that no name can be taken for one of ours.
        parameters = {f"set {name}": value for name, value in record["parameters"].items()}
        text = ""
        if not self._header:
            self._header = [*FIRST_COLUMNS, *parameters, *LAST_COLUMNS]
            text = "\ufeff" + _csv_line([*self._header])  # the mark tells Excel that this is UTF-8
        others = {
            name: value for name, value in record["parameters"].items() if f"set {name}" not in self._header
        }
        cells = record | record["features"] | parameters | {"flags": " ".join(record["flags"])}
        cells["other_parameters"] = json.dumps(others, ensure_ascii=False) if others else None
        return text + _csv_line([cells.get(column) for column in self._header])

    def publish(self, entry: Entry) -> None:
        if entry.reading.final:
            if self._replaced():
                self.close()
                self._open()
            record = {"log_version": VERSION} | entry.to_json()
            self._append(self._csv(record) if self._is_csv else json.dumps(record) + "\n")

    def show(self, view: View) -> None:
        if self._unsynced_since and time.monotonic() - self._unsynced_since > SYNC_S:
            self._sync()

    def _sync(self) -> None:
        os.fsync(self._file.fileno())
        self._unsynced_since = None

    def close(self) -> None:
        if not self._file.closed:
            self._sync()
            self._file.close()
