"""Keeps the job that was chosen through the monitor in force, when the board or the monitor restarts."""

import json
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, replace
from pathlib import Path

from roughcast.data.job_text import names_a_job
from roughcast.device.client import Board
from roughcast.device.messages import Job, Status
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import write_atomically


def _without_part(job: Job) -> Job:
    """A part id labels one pass, and the board clears it by itself."""
    return replace(job, part=None)


class JobKeeper:
    """A board forgets its job at each boot and with each new model. A PLC or a part program may replace it.

    `memory` is a file that outlives a killed monitor. With it, the same command line started again does not
    put its `settings` back over a job that the operator has chosen since.
    """

    def __init__(self, settings: Mapping[str, str], memory: Path | None, note: Callable[[str], None]) -> None:
        self._given, self._memory, self._note = dict(settings), memory, note
        self._settings: dict[str, str] = {}  # to send again
        self.job: Job | None = None  # what the board made of them
        self._sent_at_s = 0.0  # by the board's clock
        self._started = False

    def start(self, board: Board, status: Status) -> None:
        """Sends the settings that the monitor was started with."""
        if self._recall(status.boot, board.job() if status.model else None):
            self._note("Keeping the job that was chosen on the page before the monitor was killed.")
        elif self._given:
            self._send(board, self._given)
        self._started = True

    def choose(self, board: Board, settings: Mapping[str, str]) -> None:
        """Sends the operator's recipe, part or lot."""
        self._send(board, settings)
        if self._memory and self.job:
            held = {"given": self._given, "boot": board.info.boot, "job": asdict(self.job)}
            write_atomically(self._memory, json.dumps({"held": held, "settings": self._settings}))

    def restore(self, board: Board) -> None:
        """Sends the job again after a boot or a new model, unless another sender came first."""
        if self.job and self._overruled(board.job(), self.job, board.info.boot_recipe):
            self._give_way()
        if self._settings:
            try:
                self._send(board, self._settings)
            except InputError as error:
                self.job = None
                self._note(f"The settings no longer suit the board: {error}")

    def observe(self, status: Status, job: Job) -> None:
        """Notices a job from another sender. After a reboot ours would be wrong for that sender's parts."""
        if self.job and status.uptime_s > self._sent_at_s and _without_part(job) != self.job:
            self._give_way()

    def close(self) -> None:
        """After a stop on purpose, the next command line means what it says."""
        if self._memory and self._started:
            self._memory.unlink(missing_ok=True)

    def _send(self, board: Board, settings: Mapping[str, str]) -> None:
        is_new = names_a_job(settings)
        self.job = _without_part(board.start_job(settings) if is_new else board.set(settings))
        merged = {**({} if is_new else self._settings), **settings}
        self._settings = {name: value for name, value in merged.items() if name.lower() != "part"}
        self._sent_at_s = board.status().uptime_s

    def _recall(self, boot: str, job: Job | None) -> bool:
        if self._memory and job:
            with suppress(OSError, ValueError, KeyError):
                memory = json.loads(self._memory.read_text("utf-8"))
                if memory["held"] == {"given": self._given, "boot": boot, "job": asdict(_without_part(job))}:
                    self._settings, self.job = memory["settings"], _without_part(job)
                    return True
        return False

    @staticmethod
    def _overruled(held: Job, ours: Job, boot_recipe: int | str | None) -> bool:
        """Stored limits and the boot recipe do not count: a board starts with them by itself."""
        if boot_recipe and held.recipe == boot_recipe:
            return False
        return held.part is not None or any(
            ours.parameters.get(name, value) != value for name, value in held.parameters.items()
        )

    def _give_way(self) -> None:
        if self._settings:
            self._note("Another sender has changed the job, so ours will not be sent again after a restart.")
        self._settings, self.job = {}, None
