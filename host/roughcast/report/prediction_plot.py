"""The plot of `predict`: estimates against measurements, and their ratio from row to row."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from roughcast.report.drawing import (
    BLUE,
    GREY,
    INK,
    ORANGE,
    PALE,
    house_style,
    inline_svg,
    plain_ticks,
    some_rows,
)
from roughcast.report.page import percent, render_page
from roughcast_codegen.files import write_atomically

_SIZE = (9.5, 4.2)  # inches
_DOTS_PER_INCH = 130
_MARGIN = 1.15  # the axes reach this factor past the data


def _dots(axes: Axes, x: pd.Series, y: pd.Series, rows: pd.DataFrame) -> None:
    inside = rows["measured_um"].between(rows["low_um"], rows["high_um"])
    size = 5 if len(rows) < 200 else 3
    axes.plot(x[inside], y[inside], "o", color=BLUE, alpha=0.75, markersize=size, label="inside the interval")
    axes.plot(x[~inside], y[~inside], "D", color=ORANGE, markersize=size, label="outside it")


def _against_measured(axes: Axes, rows: pd.DataFrame, quantity: str) -> None:
    both = rows[["ra_um", "measured_um"]].to_numpy()
    ends = (both.min() / _MARGIN, both.max() * _MARGIN)
    axes.plot(ends, ends, color=GREY, linewidth=0.8)
    _dots(axes, rows["ra_um"], rows["measured_um"], rows)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    axes.set(xlabel=f"estimated {quantity}, µm", ylabel=f"measured {quantity}, µm")
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)


def _in_order(axes: Axes, rows: pd.DataFrame) -> None:
    place = rows.index.to_series()
    low, high, ratio = (rows[name] / rows["ra_um"] for name in ("low_um", "high_um", "measured_um"))
    edges = np.concatenate([[place.iloc[0] - 0.5], place.rolling(2).mean()[1:], [place.iloc[-1] + 0.5]])
    axes.stairs(high, edges, baseline=low.to_numpy(), fill=True, color=PALE, label="90 % interval")
    axes.axhline(1, color=GREY, linewidth=0.8)
    _dots(axes, place, ratio, rows)
    ends = (min(low.min(), ratio.min()) / _MARGIN, max(high.max(), ratio.max()) * _MARGIN)
    axes.set(yscale="log", ylim=ends, xlabel="row", ylabel="measured / estimated")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    plain_ticks(axes.yaxis)


def save_prediction_plot(result: pd.DataFrame, path: Path) -> None:
    """`result` is what `roughcast.predict` gave for measured rows. The name's ending gives the format."""
    figures, kind = result.attrs, path.suffix.lower().lstrip(".")
    rows = result.set_axis(range(1, len(result) + 1)).dropna(subset=["ra_um", "measured_um"])
    rows = rows.iloc[some_rows(len(rows))]
    title = (
        f"{figures['rows']} measured rows: error {percent(figures['error'])}, "
        f"bias {100 * figures['bias']:+.1f} %, {percent(figures['coverage'])} inside the 90 % interval"
    )
    with house_style():
        canvas = Figure(_SIZE, layout="constrained")
        left, right = canvas.subplots(1, 2, width_ratios=(1, 1.4))
        _against_measured(left, rows, figures["quantity"])
        _in_order(right, rows)
        canvas.suptitle(title, color=INK)
        canvas.legend(*right.get_legend_handles_labels(), loc="outside lower center", ncols=3)
        if kind == "html":
            write_atomically(path, render_page("prediction_plot.html.j2", chart=inline_svg(canvas)))
        else:
            stream = io.BytesIO()
            canvas.savefig(stream, format=kind, dpi=_DOTS_PER_INCH)
            write_atomically(path, stream.getvalue())
