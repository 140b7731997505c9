"""Which rows are readings of one pass, and which passes share a fold."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from roughcast.data.tables import Table
from roughcast.data.units import split_unit
from roughcast.learn.dataset.columns import Columns
from roughcast.learn.dataset.leaks import is_coded, one_to_one
from roughcast.learn.dataset.names import Role, names_a_force_or_feed, names_a_setting, words
from roughcast.learn.dataset.survey import MIN_SETTINGS
from roughcast.learn.dataset.values import is_blank
from roughcast.learn.problem import MIN_GROUPS, Floats, Indices
from roughcast_codegen.errors import InputError

_TIME_BLOCKS = 5


def labels_of(frame: pd.DataFrame) -> Indices:
    """The same number for rows that agree, counted in order of first appearance."""
    if frame.columns.empty:
        return np.zeros(len(frame), np.intp)
    return np.asarray(frame.groupby(list(frame.columns), sort=False, dropna=False).ngroup(), np.intp)


def _count(labels: Indices) -> int:
    return len(np.unique(labels))


def pass_labels(rows: pd.DataFrame, columns: Columns, group: str | None) -> Indices:
    """Equal settings alone do not make two rows one pass: a name, a recording or equal forces must say so."""
    named = [c for c in columns.having(Role.RUN) + columns.having(Role.PART) if rows[c].nunique() >= 5]
    named = [column for column in named if not is_blank(rows[column]).any()]
    repeated = [column for column in named if not rows[column].is_unique]
    sheet, counters = columns.having(Role.SHEET), columns.having(Role.READING)
    key = [*columns.settings, *columns.measured, *(item.name for item in columns.inputs), *repeated, *sheet]
    key += [column for column in rows.columns if column == group or (sheet and words(column) == "pass")]
    same = pd.Series(labels_of(rows[list(dict.fromkeys(key))]), rows.index)
    if sheet or (columns.measured and same.duplicated(keep=False).mean() > 0.5):
        return same.to_numpy()
    if counters:  # a reading's number that comes again belongs to the next pass
        again = same.groupby([same, labels_of(rows[counters])]).cumcount()
        return labels_of(pd.DataFrame({"same": same, "again": again}))
    return same.to_numpy() if named and repeated == named else np.arange(len(rows))


def _snapped(values: pd.Series) -> pd.Series:
    """A logged speed of 2998 or 3001 is the setting 3000."""
    if not pd.api.types.is_numeric_dtype(values) or values.nunique() < 2:
        return values
    ordered = values.sort_values()
    step = (ordered.diff() > 0.02 * ordered.abs()).cumsum()
    width = ordered.groupby(step).agg(np.ptp) / ordered.abs().groupby(step).max()
    tight = (width.fillna(0) < 0.02).all() and step.nunique() <= values.nunique() / 3
    return step.reindex(values.index) if tight else values


def _may_count_repeats(values: pd.Series) -> bool:
    """1, 2, 3 ... under a name that says nothing."""
    name = str(values.name)
    said = names_a_setting(name) or names_a_force_or_feed(name) or split_unit(name)[1]
    return not said and values.min() == 1 and is_coded(values)


def settings_labels(passes: pd.DataFrame, columns: Columns) -> tuple[Indices, list[str]]:
    """The coarsest view of the settings that still has enough: a held-out one is new in every material."""
    inputs = [item.name for item in columns.inputs]
    varied = [column for column in columns.settings if passes[column].nunique() > 1]
    numeric = [column for column in varied if pd.api.types.is_numeric_dtype(passes[column])]
    snapped = passes[varied].apply(_snapped)
    used = [column for column in numeric if column in inputs]
    for view in (
        [column for column in used if not _may_count_repeats(passes[column])],
        used,
        numeric,
        varied,
    ):
        labels = labels_of(snapped[view])
        if _count(labels) >= MIN_SETTINGS:
            break
    return labels, view


def _joined(one: Indices, other: Indices) -> Indices:
    """Rows that share either label, directly or through other rows, share the result."""
    size = int(one.max() + other.max()) + 2
    links = coo_array((np.ones(len(one)), (one, other + one.max() + 1)), shape=(size, size))
    return pd.factorize(connected_components(links, directed=False)[1][one])[0]


def _own_labels(values: pd.Series) -> Indices:
    """A row with an empty cell stands alone."""
    codes = pd.factorize(values.replace("", None))[0]
    return np.where(codes < 0, codes.max() + 1 + np.arange(len(codes)), codes)


def group_column(table: Table, rows: pd.DataFrame, columns: Columns, asked: str | None) -> str | None:
    """A column called group is passed over if it only names the few levels of one setting."""
    column = (
        table.column(asked) if asked else next((c for c in rows.columns if c.casefold() == "group"), None)
    )
    if column is None or (not asked and column not in columns.roles):
        return None
    count = rows[column].nunique()
    names_levels = count < MIN_SETTINGS and any(one_to_one(rows[column], rows[c]) for c in columns.settings)
    if not asked and (count < MIN_GROUPS or names_levels):
        return None
    for line in rows.index[is_blank(rows[column])]:
        raise InputError(f"{table.path}, line {line}, column {column!r}: the group is missing")
    if count < MIN_GROUPS:
        raise InputError(f"{table.path}: {column!r} has {count} groups, and validation needs {MIN_GROUPS}")
    if column in columns.left_out:
        columns.left_out[column] = "groups the rows"
    return column


def groups_of(
    passes: pd.DataFrame, columns: Columns, group: str | None, order: Floats | None, cycles: Indices | None
) -> tuple[Indices, str]:
    """The fold-sharing label of each pass, and how it was chosen."""
    if group:
        return pd.factorize(passes[group])[0], f"by the column {group}"
    labels, view = settings_labels(passes, columns)
    how = f"by setting ({', '.join(view)})"
    if (count := _count(labels)) < MIN_SETTINGS:
        since = f", since there {'is only one setting' if count == 1 else f'are only {count} settings'}"
        if cycles is not None and _count(cycles) >= MIN_GROUPS:
            labels, how = cycles, f"by dressing cycle{since}"
        else:
            place = np.arange(len(passes)) if order is None else order.argsort(kind="stable").argsort()
            labels, how = place * _TIME_BLOCKS // len(passes), f"by block of time{since}"
    sharers = {column: _own_labels(passes[column]) for column in columns.having(Role.PART)}
    sharers |= {c: _own_labels(passes[c]) for c in columns.having(Role.SHEET) if words(c) == "recording"}
    for column, shared in sharers.items():
        joined = _joined(labels, shared)
        if _count(joined) == _count(labels):
            continue
        if _count(joined) >= MIN_GROUPS + (_count(labels) > MIN_SETTINGS) * 2:
            labels, how = joined, f"{how}, and by {column}"
        elif count < MIN_SETTINGS and _count(shared) >= MIN_GROUPS:
            labels, how = _part_blocks(labels, shared), f"{how}, with each {column} kept whole"
        else:
            how += f"; keeping each {column} whole too would leave too few groups"
    return pd.factorize(labels)[0], how


def _part_blocks(blocks: Indices, parts: Indices) -> Indices:
    """Each part goes to the block in which it began."""
    whole = pd.Series(blocks).groupby(parts).transform("min").to_numpy()
    return whole if _count(whole) >= MIN_GROUPS else parts
