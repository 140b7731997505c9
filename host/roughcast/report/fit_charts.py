"""Charts of a model's errors and of its training."""

import numpy as np
from matplotlib.axes import Axes

from roughcast.learn.problem import Floats
from roughcast.learn.results import Curve, Fit, HeldOut
from roughcast.report.drawing import BLUE, GREY, ORANGE, PALE, chart, plain_ticks, some_rows

_CURVE_POINTS = 500


def _dots(axes: Axes, x: Floats, y: Floats, held_out: HeldOut) -> None:
    shown, marked = some_rows(len(x)), held_out.outlier
    shown = shown[~marked[shown]]
    axes.plot(x[shown], y[shown], "o", color=BLUE, alpha=0.75, markersize=5 if len(x) < 200 else 3)
    if marked.any():
        axes.plot(x[marked], y[marked], "D", color=ORANGE, label="outlier")


@chart(4.4, 3.7)
def predicted_against_measured(axes: Axes, fit: Fit) -> None:
    held_out, (low, high) = fit.held_out, fit.model.interval
    both = np.concatenate([held_out.measured, held_out.predicted])
    ends = np.array([both.min() / 1.15, both.max() * 1.15])
    axes.fill_betweenx(
        ends, ends * max(low, 1e-3), ends * high, color=PALE, linewidth=0, label="90 % interval"
    )
    axes.plot(ends, ends, color=GREY, linewidth=0.8)
    _dots(axes, held_out.measured, held_out.predicted, held_out)
    axes.set(xscale="log", yscale="log", xlim=ends, ylim=ends)
    axes.set(xlabel=f"measured {fit.model.quantity}, µm", ylabel=f"predicted {fit.model.quantity}, µm")
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)
    axes.legend(loc="upper left")


@chart(4.4, 3.7)
def residuals_in_order(axes: Axes, fit: Fit, places: Floats, label: str) -> None:
    held_out, (low, high) = fit.held_out, fit.model.interval
    axes.axhspan(max(low, 1e-3), high, color=PALE, linewidth=0)
    axes.axhline(1, color=GREY, linewidth=0.8)
    _dots(axes, places, held_out.measured / held_out.predicted, held_out)
    if fit.forward is not None:
        shown = some_rows(len(fit.forward.rows), 300)
        ratio = (fit.forward.measured / fit.forward.predicted)[shown]
        later = places[fit.forward.rows[shown]]
        axes.plot(later, ratio, "x", color=ORANGE, markeredgewidth=1, label="from earlier passes only")
        axes.legend(loc="upper left")
    axes.set(yscale="log", xlabel=label, ylabel="measured / predicted")
    axes.margins(y=0.15)
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)


@chart(4.4, 2.6, left=0.8)
def training_error(axes: Axes, curve: Curve) -> None:
    error, shown = (
        np.clip(np.nan_to_num(curve.error), 1e-12, 1e12),
        some_rows(len(curve.error), _CURVE_POINTS),
    )
    shaken = curve.oscillations[some_rows(len(curve.oscillations), 200)]
    shown = np.union1d(shown, np.minimum(np.concatenate([shaken, shaken + 1]), len(error) - 1))
    axes.plot(shown + 1, error[shown], color=BLUE, linewidth=0.9)
    if len(shaken):
        axes.plot(shaken + 1, error[shaken], "v", color=ORANGE, markersize=4, label="weight oscillation")
        axes.legend(loc="upper right")
    axes.set(yscale="log", ylabel="mean squared error", xlabel="epoch", xlim=(0, len(error) + 1))
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis)


@chart(4.4, 2.6, left=0.8)
def training_rate(axes: Axes, curve: Curve) -> None:
    changes = np.flatnonzero(np.diff(curve.rate)) + 1
    shown = np.union1d([0, len(curve.rate) - 1], changes[some_rows(len(changes), _CURVE_POINTS)])
    axes.step(shown + 1, curve.rate[shown], where="post", color=GREY, linewidth=1.1)
    axes.set(ylabel="rate", xlabel="epoch", xlim=(0, len(curve.rate) + 1), ylim=(0, 1.1 * curve.rate.max()))
    plain_ticks(axes.xaxis)
    plain_ticks(axes.yaxis, 3)
