"""The recent passes and checks of one board: what the trend shows, and what the log already has."""

from collections.abc import Iterable

from roughcast.production.state import CheckEntry, Entry, PassEntry, Position
from roughcast_codegen.tables.commands import HISTORY


class History:
    """It reaches back as far as the board does, since the board may report a check of any pass it holds."""

    def __init__(self, logged: Iterable[Entry] = ()) -> None:
        """`logged` is the end of the log, newest first."""
        self.passes: tuple[PassEntry, ...] = ()  # oldest first
        self.checks: dict[Position, float] = {}  # replaced, never changed: views in other threads share it
        entries, pass_count = [], 0
        for entry in logged:
            entries.append(entry)
            pass_count += isinstance(entry, PassEntry)
            if pass_count == HISTORY:
                break
        for entry in reversed(entries):
            self.add(entry)

    def find(self, position: Position) -> PassEntry | None:
        return next((entry for entry in self.passes if entry.position == position), None)

    def add(self, entry: Entry) -> None:
        if isinstance(entry, CheckEntry):
            others = {
                position: value for position, value in self.checks.items() if position != entry.position
            }
            self.checks = others | ({entry.position: entry.measured_um} if entry.measured_um else {})
            return
        dropped = {old.position for old in self.passes[: 1 - HISTORY]}
        self.passes = (*self.passes[1 - HISTORY :], entry)
        if dropped & self.checks.keys():
            self.checks = {
                position: value for position, value in self.checks.items() if position not in dropped
            }

    def add_earlier(self, entry: PassEntry) -> None:
        """A pass from before the monitor came, for the trend alone."""
        self.passes = (entry, *self.passes)
