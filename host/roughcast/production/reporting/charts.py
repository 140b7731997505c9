"""The production report's control chart, and its chart of checks against estimates."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from roughcast.production.reporting.summary import JobSummary
from roughcast.production.units import Unit
from roughcast.report.drawing import BLUE, GREY, chart, plain_ticks, some_rows

VERDICT_COLOURS = {"ok": "#1f8a4c", "measure": "#e0a100", "high": "#c62828", "low": "#c62828", "none": GREY}
INK, BAND = "#1c2329", "#c9d8e6"
MAX_DOTS = 300  # more passes than this would overlap, and are drawn as a band
MAX_MARKS = 150  # likewise for checks and dressings
TIME_TICKS = 5


def _draw_passes(axes: Axes, rows: pd.DataFrame, unit: Unit) -> None:
    place = np.arange(len(rows))
    values = rows[["ra_um", "low_um", "high_um"]] / unit.micrometres
    if len(rows) <= MAX_DOTS:
        axes.fill_between(place, values["low_um"], values["high_um"], step="mid", color=BAND, alpha=0.6, lw=0)
        colours = rows["verdict"].map(VERDICT_COLOURS).fillna(GREY)
        axes.scatter(place, values["ra_um"], 12, colours, linewidths=0, zorder=3)
        return
    bins = values["ra_um"].groupby(place * MAX_DOTS // len(rows)).agg(["min", "median", "max"])
    centres = (bins.index + 0.5) * len(rows) / MAX_DOTS
    axes.fill_between(centres, bins["min"], bins["max"], color=BAND, lw=0)
    axes.plot(centres, bins["median"], color=BLUE, lw=1)


def _draw_marks(axes: Axes, rows: pd.DataFrame, unit: Unit) -> None:
    dressings = np.flatnonzero(rows["dressed"])
    if len(dressings) <= MAX_MARKS:
        foot = axes.get_xaxis_transform()
        axes.plot(dressings - 0.5, np.full(len(dressings), 0.02), "^", color=BLUE, transform=foot)
    checks = np.flatnonzero(rows["measured"])
    checks = checks[some_rows(len(checks), MAX_MARKS)]
    measured = rows["measured_um"].to_numpy()[checks] / unit.micrometres
    axes.plot(checks, measured, "D", markersize=4, markerfacecolor="none", color=INK, mew=0.8, zorder=4)


@chart(9.0, 2.9)
def control_chart(axes: Axes, job: JobSummary, rows: pd.DataFrame, unit: Unit) -> None:
    """`rows` of the job in the order of cutting, against its limits and its control limits."""
    _draw_passes(axes, rows, unit)
    _draw_marks(axes, rows, unit)
    for limit in filter(None, (job.ra_min_um, job.ra_max_um)):
        axes.axhline(limit / unit.micrometres, color=VERDICT_COLOURS["high"], lw=1.1)
    if control := job.control_limits:
        for level, style in ((control.lower_um, "--"), (control.centre_um, ":"), (control.upper_um, "--")):
            axes.axhline(level / unit.micrometres, color=GREY, lw=0.7, linestyle=style)
    axes.margins(y=0.1)
    axes.set_xlim(-1, len(rows))
    axes.set_ylim(bottom=max(axes.get_ylim()[0], 0))
    ticks = np.unique(((np.arange(TIME_TICKS) + 0.5) * len(rows) / TIME_TICKS).astype(int))
    axes.set_xticks(ticks, rows["local_time"].iloc[ticks].dt.strftime("%Y-%m-%d\n%H:%M"))
    axes.set_ylabel(f"{job.quantity}, {unit.label}")
    plain_ticks(axes.yaxis)


@chart(4.4, 3.6)
def checks_chart(axes: Axes, passes: pd.DataFrame, unit: Unit) -> None:
    """Each check against its estimate, in the colour of the verdict that the board gave."""
    checked = passes[passes["measured"] & passes["ra_um"].notna()]
    checked = checked.iloc[some_rows(len(checked))]
    values = checked[["ra_um", "measured_um"]] / unit.micrometres
    colours = checked["verdict"].map(VERDICT_COLOURS).fillna(GREY)
    axes.scatter(values["ra_um"], values["measured_um"], 16, colours, alpha=0.75, linewidths=0)
    ends = 0.9 * values.min(axis=None), 1.1 * values.max(axis=None)
    axes.plot(ends, ends, color=GREY, lw=0.7)
    axes.set(xlim=ends, ylim=ends, xlabel=f"estimated, {unit.label}", ylabel=f"measured, {unit.label}")
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
