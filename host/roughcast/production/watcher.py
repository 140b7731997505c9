"""Follows one board through gaps, pulled cables and reboots, and hands on every pass once."""

import time
from collections.abc import Callable, Generator, Iterator, Mapping
from dataclasses import replace

from roughcast.core.reading import Reading
from roughcast.data.names import listing
from roughcast.device.client import Board
from roughcast.device.messages import Event, Job, Status
from roughcast.production.state import TREND_LENGTH, Entry, Position, View
from roughcast_codegen.errors import DeviceError, InputError

POLL_S = 0.25
QUIET_S = 2.5  # two heartbeats missed: the screens say so, well before the link is given up
RETRY_S = 0.5
JOB_EVERY_S = 1.0


def _carries(reading: Reading, job: Job) -> bool:
    fields = ("parameters", "ra_min_um", "ra_max_um", "part")
    return all(getattr(reading, name) == getattr(job, name) for name in fields)


def _contradicts(held: Job, ours: Job) -> bool:
    """Limits do not count: a board starts with those that were saved."""
    return held.part not in (None, ours.part) or any(
        ours.parameters.get(name, value) != value for name, value in held.parameters.items()
    )


class Watcher:
    def __init__(
        self,
        port: str,
        settings: Mapping[str, str],
        dressed: bool,
        resume: Position | None,
        timeout: float,
        note: Callable[[str], None],
    ) -> None:
        self._port, self._settings, self._timeout, self._note = port, dict(settings), timeout, note
        self._dressed = dressed
        self._view = View()
        self._position = resume
        self._missed: int | None = 0
        self._session: tuple[str, str | None] | None = None  # the boot and model that were given the settings
        self._job: Job | None = None
        self._joined_at: Position | None = None  # the pass that was running when we came
        self._settled_at = 0  # every pass after this one began with our settings in force
        self._job_checked = 0.0
        self._since_dressing = 0

    def events(self) -> Generator[Entry | View, None, None]:
        """Ends only if the very first connection fails."""
        while True:
            try:
                with Board(self._port, timeout=self._timeout) as board:
                    yield from self._follow(board)
            except (DeviceError, InputError) as error:
                if self._session is None:
                    raise
                if self._view.state != "no_link":
                    self._note(f"Link lost, trying again: {error}")
            yield self._change(state="no_link", reading=None, faults=())
            time.sleep(RETRY_S)

    def _follow(self, board: Board) -> Iterator[Entry | View]:
        heard = caught_up = time.monotonic()
        yield from self._on_event(board, board.status())
        while True:
            if (event := board.poll(0)) is None:
                caught_up = time.monotonic()
                event = board.poll(POLL_S)
            held_up = time.monotonic() - min(heard, caught_up) > QUIET_S
            if event is None:
                if held_up:
                    if self._view.state != "no_link":
                        self._note("The board has gone quiet.")
                    yield self._change(state="no_link", reading=None, faults=())
                continue
            if held_up:
                yield from self._work_off(board, event)
                caught_up = time.monotonic()
            else:
                yield from self._on_event(board, event)
            heard = time.monotonic()

    def _work_off(self, board: Board, event: Event | None) -> Iterator[Entry | View]:
        """Lines that waited, in the link or for us, are history: their passes are late and never shown."""
        board.status()  # all of them come before its answer
        while event:
            for item in self._on_event(board, event):
                yield replace(item, late=True) if isinstance(item, Entry) else item.unconfirmed()
            event = board.poll(0)
        yield self._view

    def _on_event(self, board: Board, event: Event) -> Iterator[Entry | View]:
        if isinstance(event, Status):
            yield from self._on_status(board, event)
            if board.info.model:
                self._check_job(board)
        elif isinstance(event, Reading):
            yield from self._on_reading(board, event)
        else:
            # The lost line may have said that a new pass began.
            self._note(f"{event.lines} line(s) from the board were lost or damaged.")
            yield self._change(reading=None)

    def _change(self, **changes: object) -> View:
        self._view = replace(self._view, position=self._position, **changes)  # type: ignore[arg-type]
        return self._view

    def _on_status(self, board: Board, status: Status) -> Iterator[Entry | View]:
        if self._session != (status.boot, status.model):
            status = self._begin_session(board, status)
        elif self._view.state == "no_link":
            self._note("The link is back.")
        self._since_dressing = status.since_dressing
        yield from self._catch_up(board, status.passes)
        reading = self._view.reading
        if not status.current:
            reading = reading if reading and not reading.final and status.state == "cutting" else None
        elif status.passes != self._last:
            reading = None
        elif reading is None or not reading.final or reading.number != status.passes:
            reading = board.resend(status.passes)
        yield self._change(state=status.state, reading=reading, faults=status.faults)

    def _begin_session(self, board: Board, status: Status) -> Status:
        """A board forgets its parameters at each boot and with each new model."""
        first = self._session is None
        if status.model and self._job and _contradicts(board.job(), self._job):
            self._give_way()
        if self._settings and (first or status.model):
            try:
                self._job = board.set(self._settings)
            except InputError as error:
                if first:
                    raise
                self._job = None
                self._note(f"The settings no longer suit the board: {error}")
            status = board.status()
        if first and self._dressed:
            board.dressed()
        if self._position is None:
            self._position = Position(status.boot, status.passes)
            if status.state == "cutting":
                self._joined_at = Position(status.boot, status.passes + 1)
        elif self._position.boot != status.boot:
            if self._since_dressing and status.model:
                board.dressed(self._since_dressing + status.since_dressing)
            self._note(
                f"The board has restarted. Any passes between pass {self._last} and the restart are lost."
            )
            self._position, self._missed = Position(status.boot, 0), None
        self._remind_of_parameters(board)
        self._session, self._settled_at = (status.boot, status.model), status.passes + 1
        if first:  # only now, since a break before this ends the monitor and one after it does not
            self._note(f"Watching {board.info.board} on {self._port}, from pass {self._last + 1}.")
        return status

    def _check_job(self, board: Board) -> None:
        """A new job must be noticed before its first pass, which a restart may forestall."""
        if self._job is None or time.monotonic() - self._job_checked < JOB_EVERY_S:
            return
        self._job_checked = time.monotonic()
        if board.job() != self._job:
            status = board.status()
            if self._session == (status.boot, status.model):
                self._give_way()

    def _give_way(self) -> None:
        """A PLC or a part program has taken over; after a reboot, our job would be wrong for its parts."""
        self._settings, self._job = {}, None
        self._note("Another sender has changed the job, so --set will not be sent again.")

    def _remind_of_parameters(self, board: Board) -> None:
        known = board.job().parameters if board.info.parameters else {}
        if unset := [item.name for item in board.info.parameters if item.name not in known]:
            self._note(f"There will be no Ra until the board is told {listing(unset)}; see --set.")

    @property
    def _last(self) -> int:
        return self._position.number if self._position else 0

    def _on_reading(self, board: Board, reading: Reading) -> Iterator[Entry | View]:
        yield from self._catch_up(board, reading.number - 1)
        if reading.number > self._last:
            yield from self._hand_on(reading, late=False)
            yield self._change(state="air" if reading.final else "cutting", reading=reading, faults=())

    def _catch_up(self, board: Board, newest: int) -> Iterator[Entry]:
        # Newest first: the board keeps only so many, and the first that it has forgotten ends the search.
        fetched: list[Reading] = []
        while newest - len(fetched) > self._last and (reading := board.resend(newest - len(fetched))):
            fetched.append(reading)
        forgotten = newest - len(fetched)
        if self._position and forgotten > self._last:
            self._note(f"Passes {self._last + 1} to {forgotten} are lost: the board no longer has them.")
            self._missed = None if self._missed is None else self._missed + forgotten - self._last
            self._position = self._position._replace(number=forgotten)
        for reading in reversed(fetched):
            yield from self._hand_on(reading, late=True)

    def _hand_on(self, reading: Reading, late: bool) -> Iterator[Entry]:
        assert self._position is not None
        if reading.final:
            self._position = self._position._replace(number=reading.number)
        if self._job and not _carries(reading, self._job):
            if (self._position.boot, reading.number) == self._joined_at:
                if reading.final:
                    self._note(f"Pass {reading.number} is left out: it began before --set.")
                return
            if reading.number > self._settled_at:
                self._give_way()
        entry = Entry(reading, self._position.boot, late, self._missed)
        if reading.final:
            self._missed = 0
            self._view = replace(self._view, trend=(*self._view.trend[1 - TREND_LENGTH :], reading))
        yield entry
