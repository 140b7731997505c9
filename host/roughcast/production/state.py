"""What the monitor knows of a board. Every screen and topic is drawn from one `View`, so they agree."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, NamedTuple

from roughcast.core.reading import Reading
from roughcast.device.messages import Check, Info, Job

TREND_LENGTH = 40  # passes
STALE_S = 3.0  # a view that is not renewed for this long is no longer shown as the present


def timestamp(epoch_s: float | None = None) -> str:
    """ISO 8601 with the UTC offset; by default, of now."""
    moment = datetime.now() if epoch_s is None else datetime.fromtimestamp(epoch_s)
    return moment.astimezone().isoformat(timespec="milliseconds")


class Position(NamedTuple):
    """Names a pass: its number starts again at each boot of the board."""

    boot: str
    number: int


@dataclass(frozen=True)
class PassEntry:
    """A reading as it is handed on."""

    reading: Reading
    boot: str
    late: bool = False  # fetched or sent after a gap
    missed: int | None = 0  # passes just before it that could not be fetched; None: unknown, after a reboot
    time: str = field(default_factory=timestamp)  # when it reached the host
    cut_time: str | None = None  # when the pass ended, if that was earlier
    machine: str = ""
    simulated: bool = False

    @property
    def position(self) -> Position:
        return Position(self.boot, self.reading.number)

    @property
    def cut_s(self) -> float:
        """When the pass ended, as from `time.time`."""
        return datetime.fromisoformat(self.cut_time or self.time).timestamp()

    def to_json(self) -> dict[str, Any]:
        arrival = {name: value for name, value in vars(self).items() if name != "reading"}
        return self.reading.to_json() | arrival | {"cut_time": self.cut_time or self.time}


@dataclass(frozen=True)
class CheckEntry:
    """A profilometer check of a pass. A later one for the same pass replaces it."""

    boot: str
    number: int
    measured_um: float | None  # None takes the pass's check back
    estimate_um: float | None = None
    agrees: bool | None = (
        None  # False if it contradicts the model; None if the board could not take the check
    )
    part: str | None = None
    time: str = field(default_factory=timestamp)
    machine: str = ""
    correction: float | None = None  # the factor on the model's estimates from then on

    @classmethod
    def from_board(cls, check: Check) -> "CheckEntry":
        fields = check.boot, check.number, check.measured_um, check.ra_um, check.agrees
        return cls(*fields, correction=check.correction)

    @property
    def position(self) -> Position:
        return Position(self.boot, self.number)

    def to_json(self) -> dict[str, Any]:
        fields = dict(vars(self))
        return {"pass": fields.pop("number"), **fields}


Entry = PassEntry | CheckEntry


@dataclass(frozen=True)
class View:
    """One board at one moment."""

    state: str = "no_link"
    reading: Reading | None = None  # only while the board says that it is current
    faults: tuple[str, ...] = ()
    trend: tuple[PassEntry, ...] = ()  # the last finished passes, oldest first
    checks: Mapping[Position, float] = field(default_factory=dict)  # those that stand, in micrometres
    position: Position | None = None  # the last pass that was accounted for
    info: Info | None = None
    job: Job | None = None  # for the next pass
    since_dressing: int | None = None
    parts_left: int | None = None
    correction: float = 1.0
    check_disagrees: bool = False  # a check contradicted the model, and none has agreed since

    def unconfirmed(self) -> "View":
        """What is left of it when the board cannot be heard."""
        return replace(self, state="no_link", reading=None, faults=(), parts_left=None)


class Outlet:
    """Somewhere that one board's entries or views go."""

    def publish(self, entry: Entry) -> None:
        """Called once for each reading and each check."""

    def show(self, view: View) -> None:
        """Called on every change, and at least once a second while the board is heard."""

    def close(self) -> None:
        """Called once, last."""


class Screen(Outlet):
    """Holds the view for another thread to show, and drops its reading if the monitor is blocked."""

    _latest = View(), 0.0

    def show(self, view: View) -> None:
        self._latest = view, time.monotonic()

    @property
    def view(self) -> View:
        view, shown = self._latest
        return view if time.monotonic() - shown < STALE_S else view.unconfirmed()
