"""When each pass was cut: the run order, and the dressing cycles."""

from __future__ import annotations

import warnings

import numpy as np
import pandas as pd

from roughcast.data.capture import Notes
from roughcast.learn.dataset.columns import Columns
from roughcast.learn.dataset.grouping import labels_of, settings_labels
from roughcast.learn.dataset.names import Role, words
from roughcast.learn.dataset.survey import MIN_SETTINGS
from roughcast.learn.dataset.values import is_marked
from roughcast.learn.problem import Floats, Indices

_NOTED = {"order": Role.ORDER, "since_dressing": Role.SINCE_DRESSING}


def with_notes(passes: pd.DataFrame, columns: Columns, notes: dict[int, Notes]) -> pd.DataFrame:
    """A capture knows what `record` could not write into a sheet that was open elsewhere."""
    for name, role in _NOTED.items():
        noted = pd.to_numeric(pd.Series({n: notes[n].get(name) for n in passes.index}), errors="coerce")
        if noted.notna().any():
            column = next((column for column in passes.columns if words(column) == words(name)), name)
            typed = pd.to_numeric(passes[column], errors="coerce") if column in passes else noted
            passes = passes.assign(**{column: typed.fillna(noted)})
            columns.roles[column] = role
    return passes


def _sortable(values: pd.Series) -> pd.Series:
    """Numbers, times, or the number in a name such as "run-07". Empty where they are none of these."""
    if pd.api.types.is_numeric_dtype(values):
        return values
    if values.str.fullmatch(r"\D*\d+").all():
        return values.str.extract(r"(\d+)")[0].astype(float)
    with warnings.catch_warnings(action="ignore"):  # pandas remarks on each format that it had to infer
        readings = [pd.to_datetime(values, errors="coerce", dayfirst=day, utc=True) for day in (False, True)]
    whole = [times for times in readings if times.notna().all()]
    return min(whole, key=lambda times: times.max() - times.min(), default=readings[0])


def _clocks(passes: pd.DataFrame, columns: Columns) -> pd.DataFrame:
    """The columns that put the passes in order, the most telling first."""
    runs = [column for column in columns.having(Role.RUN) if words(column).startswith(("run", "pass"))]
    stated = sorted(columns.having(Role.ORDER), key=lambda column: "date" not in words(column))
    clocks = {c: _sortable(passes[c]) for c in stated + [run for run in runs if passes[run].is_unique]}
    telling = {c: values for c, values in clocks.items() if values.notna().all() and values.nunique() > 1}
    return pd.DataFrame(telling, passes.index)


def _sequence(clocks: pd.DataFrame) -> Indices:
    return clocks.reset_index(drop=True).sort_values(list(clocks.columns), kind="stable").index.to_numpy()


def run_order(passes: pd.DataFrame, columns: Columns) -> tuple[Floats | None, str]:
    """Each pass's place in time, and how that is known. A published table's "run" is often just sorted."""
    clocks = _clocks(passes, columns)
    settings, varied = settings_labels(passes, columns)
    logged = columns.having(Role.SINCE_DRESSING) or columns.having(Role.DRESSING)
    if clocks.columns.empty and not logged and settings.max() + 1 >= MIN_SETTINGS:
        return None, "not known"
    sequence = _sequence(clocks)
    real = logged or columns.having(Role.SHEET) or {*clocks} & {*columns.having(Role.ORDER)}
    for column in () if real else varied:
        changes = np.count_nonzero(np.diff(labels_of(passes[[column]])[sequence]))
        if changes < passes[column].nunique() <= len(passes) / 3:
            return None, f"not known, since the rows are sorted by {column}"
    return sequence.argsort().astype(float), f"from {next(iter(clocks), 'the order of the rows')}"


def dressing(
    passes: pd.DataFrame, others: pd.DataFrame, columns: Columns
) -> tuple[Indices | None, int | None]:
    """Each pass's dressing cycle, and the most passes since a dressing. The `others` wore the wheel too."""
    counters = [c for c in columns.having(Role.SINCE_DRESSING) if pd.api.types.is_numeric_dtype(passes[c])]
    if counters:
        since = passes[counters[0]].iloc[_sequence(_clocks(passes, columns))]
        cycle = (since.dropna().diff() <= 0).cumsum().reindex(since.index).ffill().fillna(0)
    elif marks := columns.having(Role.DRESSING):
        every = pd.concat([passes, others]).sort_index()
        cells = every[marks[0]].iloc[_sequence(_clocks(every, columns))].map(str).str.casefold()
        marked = is_marked(cells)
        are_marks = cells[marked].nunique() <= 1 or (~marked).mean() > 0.5  # or else they name the cycles
        cycle = (marked if are_marks else cells != cells.shift()).cumsum()
        since = cycle.groupby(cycle).cumcount() + 1
    else:
        return None, None
    return pd.factorize(cycle[passes.index])[0], max(int(since[passes.index].max()), 1)
