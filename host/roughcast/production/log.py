"""Appends each finished pass and each check to a CSV or JSON-lines file, so that a kill costs nothing."""

import json
import os
import shutil
import time
from collections.abc import Iterator
from pathlib import Path

from filelock import FileLock, Timeout

from roughcast.data import log_format
from roughcast.data.log_format import FIRST_COLUMNS, LAST_COLUMNS, PARAMETER_PREFIX, VERSION_2_COLUMNS
from roughcast.production.log_lines import csv_cells, csv_line, json_line, read_line
from roughcast.production.state import Entry, Outlet, PassEntry, View
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import replacing

SYNC_S = 1.0  # lines reach the disk this soon; a sync for each would wear out an SD card
TAIL_BYTES = 1 << 24  # how far back a monitor looks for its board: over 15,000 passes
UTF8_MARK = "\ufeff"  # tells Excel the encoding


class Log(Outlet):
    """One file, for any number of boards. Only one monitor at a time can hold it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._is_csv = path.suffix.lower() == ".csv"
        self._unsynced_since: float | None = None
        self._parameters: dict[str, None] = {}  # of the boards' models, in order
        path.parent.mkdir(parents=True, exist_ok=True)
        # The lock is a file of its own, since Windows would keep readers out of a locked log.
        self._lock = FileLock(self.companion("lock"), blocking=False, thread_local=False)
        try:
            self._lock.acquire()
            self._open()
        except Timeout:
            raise InputError(f"another monitor is writing {path}; give `log=` a new file") from None
        except BaseException:
            self._lock.release()
            raise

    def companion(self, suffix: str) -> Path:
        """The name for a hidden file that belongs to this log."""
        path = self.path.resolve()
        return path.with_name(f".{path.name}.{suffix}")

    def _open(self) -> None:
        self._header: list[str] = []
        if first := log_format.first_line(self.path) if self.path.exists() else "":
            self._check_format(first)
        if self._header and (new := [name for name in VERSION_2_COLUMNS if name not in self._header]):
            self._add_columns(new)
        self._file = self.path.open("a+b")
        if first:
            self._file.seek(-1, os.SEEK_END)
            if self._file.read() != b"\n":  # a power cut tore the last line
                self._append("\n")

    def _check_format(self, first_line: str) -> None:
        if self._is_csv:
            self._header, separator = log_format.csv_header(first_line) or ([], "")
            ours = separator == "," and {*LAST_COLUMNS} <= {*self._header}
        else:
            ours = log_format.json_version(first_line) in range(1, log_format.VERSION + 1)
        if not ours:
            raise InputError(f"{self.path} is not a log that this release can add to; give `log=` a new file")

    def _add_columns(self, names: list[str]) -> None:
        """Widens a version 1 CSV. Its cells stay as they are, and a crash leaves the old file or the new."""
        with replacing(self.path) as new, self.path.open("rb") as old:
            new.write(old.readline().rstrip(b"\r\n") + b"," + csv_cells(names).encode())
            new.writelines(line.rstrip(b"\r\n") + b"," * len(names) + b"\n" for line in old)
            shutil.copymode(self.path, new.name)
        self._header += names

    def _replaced(self) -> bool:
        """Whether the file was moved, deleted, emptied or saved over, so that lines would go astray."""
        try:
            found = self.path.stat()
        except FileNotFoundError:
            return True
        return (
            not os.path.samestat(found, os.fstat(self._file.fileno())) or found.st_size != self._file.tell()
        )

    def newest_first(self, machine: str | None) -> Iterator[Entry]:
        """The last entries of one machine, or with None of any."""
        with self.path.open("rb") as stream:
            stream.seek(max(stream.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
            lines = stream.read().split(b"\n")
        # Most lines of other machines can be passed over without parsing them.
        written = (machine or "").replace('"', '""') if self._is_csv else json.dumps(machine or "")[1:-1]
        for line in reversed(lines):
            if line and written.encode() in line:
                entry = read_line(line.decode("utf-8-sig", "replace"), self._header if self._is_csv else None)
                if entry and machine in (None, entry.machine):
                    yield entry

    def _append(self, text: str) -> None:
        self._file.write(text.encode())
        self._file.flush()
        self._unsynced_since = self._unsynced_since or time.monotonic()

    def _start_csv(self, entry: Entry) -> str:
        names = self._parameters | (entry.reading.parameters if isinstance(entry, PassEntry) else {})
        parameters = (PARAMETER_PREFIX + name for name in names)
        self._header = [*FIRST_COLUMNS, *parameters, *LAST_COLUMNS, *VERSION_2_COLUMNS]
        return UTF8_MARK + csv_cells(self._header)

    def publish(self, entry: Entry) -> None:
        if isinstance(entry, PassEntry) and not entry.reading.final:
            return
        if self._replaced():
            self._close_file()
            self._open()
        if self._is_csv:
            start = "" if self._header else self._start_csv(entry)
            self._append(start + csv_line(entry, self._header))
        else:
            self._append(json_line(entry))

    def show(self, view: View) -> None:
        if view.info:
            self._parameters |= dict.fromkeys(item.name for item in view.info.parameters)
        if self._unsynced_since and time.monotonic() - self._unsynced_since > SYNC_S:
            self._sync()

    def _sync(self) -> None:
        os.fsync(self._file.fileno())
        self._unsynced_since = None

    def _close_file(self) -> None:
        if not self._file.closed:
            self._sync()
            self._file.close()

    def close(self) -> None:
        try:
            self._close_file()
        finally:
            self._lock.release()
