"""What the monitor knows. Every screen and topic is drawn from a `View`, so they cannot disagree."""

import time
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, NamedTuple

from roughcast.core.reading import Reading, format_ra
from roughcast_codegen.tables.flags import FLAGS

TREND_LENGTH = 40
STALE_S = 3.0
MEANINGS = {flag.name: flag.meaning for flag in FLAGS}
STATE_WORDS = {
    "no_link": "NO LINK",
    "air": "READY",
    "cutting": "CUTTING",
    "inhibited": "INHIBITED",
    "fault": "FAULT",
    "no_model": "NO MODEL",
    "storing": "SAVING",
}
VERDICT_WORDS = {
    "ok": "OK",
    "high": "TOO ROUGH",
    "low": "TOO SMOOTH",
    "measure": "MEASURE",
    "none": "NO LIMIT SET",
}


def timestamp() -> str:
    return datetime.now().astimezone().isoformat(timespec="milliseconds")


class Position(NamedTuple):
    """The last pass that was accounted for."""

    boot: str
    number: int


@dataclass(frozen=True)
class Entry:
    """A reading as it is handed on."""

    reading: Reading
    boot: str
    late: bool = False  # fetched after a gap, so `time` is not when it was cut
    missed: int | None = 0  # passes just before it that could not be fetched; None: unknown, after a reboot
    time: str = field(default_factory=timestamp)

    def to_json(self) -> dict[str, Any]:
        arrival = {"time": self.time, "boot": self.boot, "late": self.late, "missed": self.missed}
        return self.reading.to_json() | arrival


@dataclass(frozen=True)
class View:
    state: str = "no_link"
    reading: Reading | None = None  # only while it is current
    faults: tuple[str, ...] = ()
    trend: tuple[Reading, ...] = ()  # the last final readings, oldest first
    position: Position | None = None

    def unconfirmed(self) -> "View":
        """What is left of it when the board cannot be heard."""
        return View(trend=self.trend, position=self.position)

    @property
    def headline(self) -> tuple[str, str]:
        """A word for the operator, and the name of its colour's meaning."""
        if self.reading is None:
            return STATE_WORDS[self.state], self.state
        if not self.reading.final:
            return "CUTTING: SO FAR", "cutting"
        if self.reading.ra_um is None:
            return "NO Ra", "fault"
        if self.reading.verdict == "none" and self.reading.flags:
            return VERDICT_WORDS["measure"], "measure"
        return VERDICT_WORDS[self.reading.verdict], self.reading.verdict

    @property
    def figure(self) -> str:
        return format_ra(self.reading.ra_um if self.reading else None)

    @property
    def details(self) -> list[str]:
        """Lines to stand under the figure, the most important first."""
        reading = self.reading
        if reading is None:
            return []
        about = [f"pass {reading.number}", *([f"part {reading.part}"] if reading.part else [])]
        limits = {"min": reading.ra_min_um, "max": reading.ra_max_um}
        about += [f"{name} {limit:g} µm" for name, limit in limits.items() if limit]
        interval = f"90 % within {format_ra(reading.low_um)} to {format_ra(reading.high_um)}"
        return [*([interval] if reading.ra_um else []), "  ·  ".join(about)]

    @property
    def reasons(self) -> list[str]:
        if self.state == "no_link":
            return ["The board does not answer: check its cable and power."]
        return [MEANINGS.get(name, name) for name in (self.reading.flags if self.reading else self.faults)]


class Outlet:
    """Somewhere that readings or views go."""

    def publish(self, entry: Entry) -> None:
        """Called once for each reading."""

    def show(self, view: View) -> None:
        """Called on every change, and at least once a second while the board is heard."""

    def close(self) -> None:
        """Called once, last."""


class Screen(Outlet):
    """Shows the present from a thread of its own, so an Ra goes even while the monitor is blocked."""

    _latest = View(), 0.0

    def show(self, view: View) -> None:
        self._latest = view, time.monotonic()

    @property
    def view(self) -> View:
        view, shown = self._latest
        return view if time.monotonic() - shown < STALE_S else view.unconfirmed()
