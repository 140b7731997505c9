"""The entries that a broker has not confirmed yet. With a log, they outlast the monitor."""

import json
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice, takewhile
from pathlib import Path
from typing import Any

from roughcast.production.state import Entry, PassEntry
from roughcast_codegen.files import write_atomically

MAX_OWED = 10_000  # entries: about 20 MB


def _identity(entry: Entry) -> list[object]:
    return [entry.time, *entry.position, isinstance(entry, PassEntry)]


def _follows(entry: Entry, confirmed: list[Any] | None) -> bool:
    """The time settles it where the confirmed entry is not in the log, as after a power cut."""
    if confirmed is None:
        return True
    is_earlier = datetime.fromisoformat(entry.time) < datetime.fromisoformat(confirmed[0])
    return _identity(entry) != confirmed and not is_earlier


def as_late(entry: Entry) -> Entry:
    return replace(entry, late=True) if isinstance(entry, PassEntry) else entry


class Outbox:
    """`bookmark` is a file that names the last entry that the broker confirmed.

    Whatever follows that in the log is still owed. `logged` gives the log's entries, newest first.
    """

    def __init__(self, bookmark: Path | None = None, logged: Iterable[Entry] = ()) -> None:
        self._bookmark = bookmark
        self.owed: deque[Entry] = deque()  # oldest first
        if bookmark and bookmark.exists():
            confirmed = json.loads(bookmark.read_bytes())
            unconfirmed = takewhile(lambda entry: _follows(entry, confirmed), logged)
            self.owed.extendleft(map(as_late, islice(unconfirmed, MAX_OWED)))
        elif bookmark:  # what was logged before this topic was first used is not owed to it
            newest = next(iter(logged), None)
            write_atomically(bookmark, json.dumps(newest and _identity(newest)))

    def add(self, entry: Entry) -> bool:
        """False if there is no room."""
        if has_room := len(self.owed) < MAX_OWED:
            self.owed.append(entry)
        return has_room

    def confirm_oldest(self) -> None:
        if self._bookmark:
            with suppress(OSError):  # at worst, the next monitor repeats some
                write_atomically(self._bookmark, json.dumps(_identity(self.owed[0])))
        self.owed.popleft()
