"""Matplotlib figures as inline SVG. Text stays text, so the browser finds the glyphs of any script."""

import io
import re
import warnings
from collections.abc import Callable
from functools import wraps
from typing import Concatenate, ParamSpec

import matplotlib.style
import numpy as np
from markupsafe import Markup
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from roughcast.learn.problem import Indices
from roughcast.report.page import figure

BLUE, ORANGE, GREY, PALE = "#1f5f99", "#c8551b", "#66707a", "#e3ecf4"
SERIES = (BLUE, ORANGE, "#2e8266", "#7d5ba6", GREY, "#b08a00", "#b0457a", "#3aa0b8")
MAX_POINTS = 1200
_RULE = "#b4bcc4"
_STYLE = {
    "svg.fonttype": "none", "svg.hashsalt": "roughcast", "text.parse_math": False, "font.size": 9,
    "axes.spines.top": False, "axes.spines.right": False, "axes.edgecolor": _RULE, "axes.labelcolor": GREY,
    "xtick.color": _RULE, "ytick.color": _RULE, "xtick.labelcolor": GREY, "ytick.labelcolor": GREY,
    "legend.frameon": False, "legend.labelcolor": GREY, "lines.markeredgewidth": 0, "lines.markersize": 5,
}  # fmt: skip
_MARGINS = (0.45, 0.2, 0.1)  # inches: bottom, right, top
Arguments = ParamSpec("Arguments")


def chart(
    width: float, height: float, left: float = 0.58
) -> Callable[[Callable[Concatenate[Axes, Arguments], None]], Callable[Arguments, Markup]]:
    """Makes a function that draws on axes give the SVG instead. Fixed margins save a second drawing."""

    def decorate(draw: Callable[Concatenate[Axes, Arguments], None]) -> Callable[Arguments, Markup]:
        @wraps(draw)
        def drawn(*arguments: Arguments.args, **options: Arguments.kwargs) -> Markup:
            bottom, right, top = _MARGINS
            box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (bottom + top) / height)
            with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
                warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
                canvas, stream = Figure((width, height)), io.StringIO()
                draw(canvas.add_axes(box), *arguments, **options)
                unsigned = dict.fromkeys(("Date", "Creator", "Format", "Type"))
                canvas.savefig(stream, format="svg", transparent=True, metadata=unsigned)
            return _inline(stream.getvalue())

        return drawn

    return decorate


def _inline(document: str) -> Markup:
    """A page needs no prologue, and the ids of groups would repeat from figure to figure."""
    svg = re.sub(
        r"<svg [^>]*(viewBox=\"[^\"]*\")[^>]*>", r'<svg \1 role="img">', document[document.index("<svg") :]
    )
    return Markup(re.sub(r'<g id="[^"]*"|<style.*?</style>', lambda m: "<g" * (m[0][1] == "g"), svg))


def plain_ticks(axis: Axis, most: int = 5) -> None:
    """Ordinary numbers, on a logarithmic axis too."""
    low, high = sorted(axis.get_view_interval())
    if axis.get_scale() == "log" and high > 10 * low:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5) if high < 300 * low else (1,), numticks=8))
    else:
        axis.set_major_locator(MaxNLocator(most, steps=[1, 2, 5, 10]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, place: figure(round(value, 12), 6)))


def some_rows(count: int, most: int = MAX_POINTS) -> Indices:
    """All of them, or as many as can be told apart, evenly spread."""
    return np.unique(np.linspace(0, count - 1, min(count, most)).round().astype(np.intp))
