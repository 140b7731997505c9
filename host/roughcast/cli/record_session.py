"""The dialogue of `record`: what to grind next, and what came of it."""

from contextlib import suppress
from dataclasses import replace
from datetime import datetime

import numpy as np

from roughcast.cli.output import note, print_json, say
from roughcast.cli.prompts import choose
from roughcast.data.capture import Notes
from roughcast.device.client import SIMULATOR, Board
from roughcast.experiment.design import spell_level
from roughcast.experiment.recorder import REASONS, Take, record_pass
from roughcast.experiment.run_sheet import Run, RunSheet
from roughcast.experiment.sampling import stored_calibration
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.model import Chain
from roughcast_codegen.tables.features import FEATURES

MAX_TRIES = 3  # of one run, when nobody is there to put things right
PLOT_COLUMNS, PLOT_ROWS = 64, 6


class Session:
    def __init__(
        self, sheet: RunSheet, chain: Chain, wanted: list[int], worn: int | None, asking: bool, json: bool
    ) -> None:
        self.sheet, self.chain, self.asking, self.json = sheet, chain, asking, json
        sheet.refresh()
        if not chain.strokes and (strokes := sheet.latest.get("strokes")):  # go on as it was begun
            self.chain = replace(
                chain, strokes=int(strokes), part_gap_s=float(sheet.latest["part_gap_s"] or 0)
            )
        for number in wanted:
            self._check_repeat(number)
        self.queue = list(dict.fromkeys(wanted))  # runs to take before the rest
        self.only_queue = bool(wanted)
        self.skipped: set[int] = set()
        self.last: int | None = None
        self.worn = int(sheet.latest.get("since_dressing") or 0) if worn is None else worn

    def next_run(self) -> Run | None:
        if self.queue:
            return next((run for run in self.sheet.runs if run.number == self.queue[0]), None)
        waiting = (run for run in self.sheet.runs if run.notes is None and run.number not in self.skipped)
        return None if self.only_queue else next(waiting, None)

    def record(self, board: Board, count: int | None) -> None:
        stored_calibration(board.info)
        board.operate("hold")
        if not self.worn:
            board.operate("dress")
        saved = tries = 0
        while saved != count and (run := self.next_run()):
            settings = ", ".join(f"{name} = {spell_level(value)}" for name, value in run.parameters.items())
            note(f"\nRun {run.number} of {len(self.sheet.runs)}: {settings}")
            action = self._ask() if self.asking else "grind"
            if action == "quit":
                return
            if action != "grind":
                self._obey(action, run, board)
            elif self._grind(board, run):
                saved, tries, self.last = saved + 1, 0, run.number
                self.queue = self.queue[1:]
            elif (tries := tries + 1) == MAX_TRIES and not self.asking:
                raise DeviceError(
                    f"run {run.number} was rejected {tries} times: put that right, and run this again"
                )
            self._refresh()

    def sum_up(self) -> None:
        runs, path = self.sheet.runs, self.sheet.path
        recorded = [run for run in runs if run.notes is not None]
        unmeasured = sum(not run.measured for run in recorded)
        note(f"\n{len(recorded)} of {len(runs)} runs are recorded.")
        if self.sheet.unwritten:
            note(f"{path} is open in a spreadsheet, and was left alone. The recordings hold what it lacks.")
        if len(recorded) < len(runs):
            note("Run `roughcast record` again to go on.")
        if unmeasured:
            note(f"Type the measured Ra into {path}. Recorded runs with none: {unmeasured}.")
        elif len(recorded) == len(runs):
            note("Next: `roughcast train SHEET -o MODEL`.")

    def _ask(self) -> str:
        note(f"Passes since dressing: {self.worn}." if self.worn else "The wheel counts as just dressed.")
        return choose("Go?", "grind", "dressed", "skip", *["redo the last"] * bool(self.last), "quit")

    def _obey(self, action: str, run: Run, board: Board) -> None:
        if action == "dressed":
            self.worn = 0
            board.operate("dress")
            board.dressed()
        elif action == "skip":
            self.skipped.add(run.number)
            self.queue = self.queue[1:]
        elif self.last:
            self._refresh()
            try:
                self._check_repeat(self.last)
            except InputError as error:
                note(str(error))
            else:
                self.queue.insert(0, self.last)
                self.last = None

    def _check_repeat(self, number: int) -> None:
        run = next((run for run in self.sheet.runs if run.number == number), None)
        if not run:
            raise InputError(f"{self.sheet.path} has no run {number}")
        if run.notes is not None and run.measured and not run.notes.get("simulated_ra_um"):
            raise InputError(
                f"run {number} has an Ra, which belongs to the earlier part: clear that cell first"
            )

    def _refresh(self) -> None:
        """A slip of the user's in the sheet must not end the session while a part is clamped."""
        try:
            self.sheet.refresh()
        except (InputError, OSError) as error:
            note(f"Going on from the sheet as it was, for now it cannot be read: {error}")

    def _grind(self, board: Board, run: Run) -> bool:
        # A board that has a model already would otherwise go on judging passes by earlier settings.
        known = {item.name for item in board.info.inputs if item.kind in ("parameter", "category")}
        if known:
            board.set(dict.fromkeys(known))
            with suppress(InputError):
                board.set({name: value for name, value in run.parameters.items() if name in known})
        self.sheet.prepare(run)
        simulated: dict[str, float] = {}

        def tell(event: str) -> None:
            if event == "ready":
                note("Ready: grind now.")
                numbers = {
                    name: value for name, value in run.parameters.items() if not isinstance(value, str)
                }
                simulated.update(board.operate("grind", numbers))
            else:
                note("Contact." if event == "contact" else f"REJECTED. {REASONS[event]}")

        take = record_pass(board, self.chain, tell)
        self.worn = int(simulated.get("since_dressing", self.worn + 1))
        if not take.faults:
            notes: Notes = {
                "since_dressing": self.worn,
                "time": datetime.now().astimezone().isoformat(timespec="seconds"),
                "board": board.info.board,
                "calibration": board.info.calibration,
                "strokes": self.chain.strokes,
                "part_gap_s": self.chain.part_gap_s,
                "simulated": board.info.board == SIMULATOR,
                "simulated_ra_um": simulated.get("measured_ra_um"),
            }
            self.sheet.save(run, take.counts, notes)
        self._show(run, take)
        return not take.faults

    def _show(self, run: Run, take: Take) -> None:
        found = take.found
        if self.json:
            result = {"run": run.number, "saved": not take.faults, "parameters": run.parameters}
            result |= {"recording": None if take.faults else run.recording, "since_dressing": self.worn}
            result |= {key: getattr(found, key, None) for key in ("start_s", "end_s", "features")}
            print_json(result | {"flags": take.faults})
            return
        say(plot(take))
        if take.faults or not found:
            say(f"Run {run.number} was not saved. Grind it again.")
            return
        means = [item for item in FEATURES if item.name.endswith("_mean") and item.name in found.features]
        forces = ", ".join(f"{item.axis} {found.features[item.name]:.1f} N" for item in means)
        say(f"Steady (#) for {found.steady_s:.1f} s: {forces}. Saved as {run.recording}")
        if "band_share" not in found.features and not self.chain.strokes:
            say("A pass under 1 s has no band shares, and `train` would then use them for no run.")


def plot(take: Take) -> str:
    """The normal force against time, from the level in air, with the steady part in #."""
    rate, calibration, frames = take.counts
    pieces = np.array_split(frames[:, calibration.channel[0]], PLOT_COLUMNS)
    levels = np.array([piece.mean() for piece in pieces])
    force = np.abs((levels - levels[0]) * calibration.newtons_per_count[0])
    heights = np.round(force / max(force.max(), 1e-9) * PLOT_ROWS)
    seconds = len(frames) / rate
    start, end = (take.found.start_s, take.found.end_s) if take.found else (0, 0)
    marks = [
        "#" if start <= (column + 0.5) * seconds / PLOT_COLUMNS <= end else ":"
        for column in range(PLOT_COLUMNS)
    ]
    lines = []
    for row in range(PLOT_ROWS, 0, -1):
        label = f"{force.max():.1f} N" if row == PLOT_ROWS else ""
        bars = "".join(mark if height >= row else " " for mark, height in zip(marks, heights, strict=True))
        lines.append(f"{label:>9} |{bars}".rstrip())
    return "\n".join([*lines, f"{0:>9} +{'-' * (PLOT_COLUMNS - 7)}{f' {seconds:.1f} s':->7}"])
