"""A session of recording: which run comes next, the tool's wear, and saving each good pass."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime

from roughcast.data.capture import Notes
from roughcast.device.client import Board
from roughcast.experiment.operator import Operator, PartReport
from roughcast.experiment.recorder import REASONS, Take, record_pass
from roughcast.experiment.run_sheet import Run, RunSheet
from roughcast.experiment.sampling import stored_calibration
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Chain


class RunQueue:
    """The runs of a sheet that are still to be recorded: the `chosen` ones, or else all with no recording."""

    def __init__(self, sheet: RunSheet, chosen: Sequence[int] = ()) -> None:
        self.sheet = sheet
        self.last_saved: int | None = None
        for number in chosen:
            self._check_repeatable(number)
        self._first = list(dict.fromkeys(chosen))  # run numbers to take before any other
        self._only_chosen = bool(chosen)
        self._skipped: set[int] = set()

    def next_run(self) -> Run | None:
        """The run that is due, until it is saved or skipped."""
        if self._first:
            return self.sheet.find(self._first[0])
        waiting = (run for run in self.sheet.runs if run.notes is None and run.number not in self._skipped)
        return None if self._only_chosen else next(waiting, None)

    def saved(self, run: Run) -> None:
        """The run that was due has its recording."""
        self.last_saved, self._first = run.number, self._first[1:]

    def skip(self, run: Run) -> None:
        """Leave the run that is due for another session."""
        self._skipped.add(run.number)
        self._first = self._first[1:]

    def repeat_last(self) -> None:
        """Make the run that was saved last due again."""
        if self.last_saved is not None:
            self._check_repeatable(self.last_saved)
            self._first.insert(0, self.last_saved)
            self.last_saved = None

    def _check_repeatable(self, number: int) -> None:
        run = self.sheet.find(number)
        if not run:
            raise InputError(f"{self.sheet.path} has no run {number}")
        if run.notes is not None and run.measured and not run.notes.get("simulated_ra_um"):
            raise InputError(
                f"run {number} has an Ra, which belongs to the earlier part: clear that cell first"
            )


class Session:
    """Records runs from a calibrated board.

    Stroke mode and the count of passes since dressing go on from the sheet's last recording, unless given.
    """

    def __init__(
        self, queue: RunQueue, board: Board, operator: Operator, chain: Chain, since_dressing: int | None
    ) -> None:
        stored_calibration(board.info)
        self.queue, self.sheet, self.chain = queue, queue.sheet, chain
        self._board, self._operator = board, operator
        latest = self.sheet.latest
        if not chain.strokes and (strokes := latest.get("strokes")):
            self.chain = replace(chain, strokes=int(strokes), part_gap_s=float(latest["part_gap_s"] or 0))
        self.since_dressing = (
            int(latest.get("since_dressing") or 0) if since_dressing is None else since_dressing
        )
        if not self.since_dressing:
            operator.dress()

    def dressed(self) -> None:
        """The wheel was dressed, or the tool changed."""
        self.since_dressing = 0
        self._operator.dress()
        self._board.dressed()

    def record(self, run: Run, tell: Callable[[str], None]) -> Take:
        """Have one pass cut, and save it unless it has faults. `tell` shows what happens on the way."""
        self._set_job(run)
        self.sheet.prepare(run)
        report = PartReport()

        def on_event(event: str) -> None:
            nonlocal report
            if event == "ready":
                report = self._operator.cut(run.parameters)
            else:
                tell("Contact." if event == "contact" else f"REJECTED. {REASONS[event]}")

        take = record_pass(self._board, self.chain, on_event)
        self.since_dressing = report.since_dressing or self.since_dressing + 1
        if not take.faults:
            self.sheet.save(run, take.counts, self._notes(report))
            self.queue.saved(run)
        return take

    def _set_job(self, run: Run) -> None:
        """A board that has a model already would otherwise go on judging passes by earlier settings."""
        known = {item.name for item in self._board.info.inputs if item.kind in ("parameter", "category")}
        if known:
            self._board.set(dict.fromkeys(known))
            with suppress(InputError):  # such as a level that the model does not have
                self._board.set({name: value for name, value in run.parameters.items() if name in known})

    def _notes(self, report: PartReport) -> Notes:
        return {
            "since_dressing": self.since_dressing,
            "time": datetime.now().astimezone().isoformat(timespec="seconds"),
            "board": self._board.info.board,
            "calibration": self._board.info.calibration,
            "strokes": self.chain.strokes,
            "part_gap_s": self.chain.part_gap_s,
            "simulated": report.simulated,
            "simulated_ra_um": report.measured_ra_um,
        }
