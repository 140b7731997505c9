"""The grinding paper's 3x3x3 campaign on the simulated grinder, as `plan` and `record` would leave it."""

from collections.abc import Callable
from pathlib import Path

from roughcast.data.capture import Counts, save_capture
from roughcast.experiment.design import Factor, plan_runs
from roughcast.experiment.sheet import Cell, create_sheet, recording_name, set_cells
from roughcast.processes.grinder import PARAMETERS, SINGLE_PASS, Cycle, Grinder
from roughcast_codegen.tables.limits import DEFAULT_RATE


def write_campaign(
    directory: Path,
    seed: int = 0,
    rate: int = DEFAULT_RATE,
    cycle: Cycle = SINGLE_PASS,
    replicates: int = 1,
    progress: Callable[[float], None] | None = None,
) -> Path:
    """Write `grinding.csv` and `grinding-recordings/`, which must not exist yet. Returns the sheet."""
    sheet = directory / "grinding.csv"
    factors = [Factor(name, tuple(map(float, cycle.levels[name]))) for name in PARAMETERS]
    runs = plan_runs(factors, replicates, centres=0, seed=seed)
    create_sheet(sheet, PARAMETERS, runs)

    grinder = Grinder(seed, rate, cycle=cycle)
    results: dict[int, dict[str, Cell]] = {}
    for run, levels in enumerate(runs, 1):
        parameters = dict(zip(PARAMETERS, map(float, levels), strict=True))
        part = grinder.grind(parameters)
        history = {"order": run, "since_dressing": part.since_dressing}
        counts = Counts(rate, grinder.calibration, part.frames)
        save_capture(
            directory / recording_name(sheet, run), counts, parameters, history | {"simulated": True}
        )
        results[run + 1] = {"Ra_um": round(part.measured_ra_um, 3), "note": "simulated", **history}
        if progress:
            progress(run / len(runs))
    set_cells(sheet, sheet.read_bytes(), results)
    return sheet
