"""Passes for a trained model from the monitor's logs, with their profilometer checks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd

from roughcast.data.job_text import level_key
from roughcast.data.log_format import csv_header, first_line
from roughcast.data.logs import read_logs
from roughcast.data.names import listing
from roughcast.data.tables import read_table
from roughcast.learn.dataset.choices import Names
from roughcast.learn.dataset.names import ra_kind
from roughcast.learn.dataset.queries import Queries
from roughcast.learn.dataset.target import find_target
from roughcast.learn.problem import Floats
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Input, Model
from roughcast_codegen.tables.flags import BITS, withholds_ra

# These spoke of the model and the checks that the board had then. The others speak of the pass itself.
_FLAGS_OF_THE_OLD_MODEL = {
    "parameter_unset", "missing_channel", "out_of_range", "new_combination", "weak_model", "rough_trial",
    "check_disagrees",
}  # fmt: skip
_OWN_COLUMNS = {"ra_um", "ra_min_um", "ra_max_um"}


def _level_indices(item: Input, cells: pd.Series) -> pd.Series:
    """NaN for a level that the model does not know."""
    indices: dict[str | float, int] = {}
    for index, level in enumerate(item.levels):
        indices[level_key(level)] = index
        with suppress(ValueError):  # a CSV log gives a level such as 4140 as a number
            indices[float(level)] = index
    found = {c: indices.get(level_key(c) if isinstance(c, str) else c) for c in cells.dropna().unique()}
    return cells.map(found).astype(float)


def _column(item: Input, log: pd.DataFrame) -> pd.Series | None:
    if item.feature or item.kind == "counter":
        return log.get(item.feature or "since_dressing")
    if item.name not in log.attrs["parameters"]:
        return log.get(item.name) if item.name == "since_dressing" else None
    cells = log[item.name]
    return _level_indices(item, cells) if item.levels else pd.to_numeric(cells, errors="coerce")


def _flags(model: Model, log: pd.DataFrame, values: Floats) -> list[tuple[str, ...]]:
    """The flags of each pass itself, and a flag that says why if an input is missing."""
    kept = {
        text: tuple(name for name in text.split() if name in BITS and name not in _FLAGS_OF_THE_OLD_MODEL)
        for text in log["flags"].unique()
    }
    flags = [kept[text] for text in log["flags"]]
    for row, column in np.argwhere(np.isnan(values)).tolist():
        if not withholds_ra(flags[row]):
            flags[row] += ("missing_channel" if model.inputs[column].feature else "parameter_unset",)
    return flags


def _typed_in(path: Path, target: Names, passes: int) -> Floats | None:
    """The roughness that someone has typed into a column of their own, in a log of passes alone."""
    header = csv_header(first_line(path))
    added = [name for name in header[0] if ra_kind(name) and name not in _OWN_COLUMNS] if header else []
    if not header or not (target or added):
        return None
    table = read_table(path)
    if len(table.frame) != passes:
        raise InputError(f"{path}: its added column of roughness cannot be matched to its passes")
    return find_target(table, target or added).ra.to_numpy(float)


def log_queries(
    model: Model,
    paths: Sequence[Path],
    fixed: Mapping[str, float],
    target: Names = None,
    lot: str | None = None,
) -> Queries:
    """The passes of these logs, or of one lot in them. `fixed` values override what was logged."""
    log, names = read_logs(paths), listing(map(str, paths))
    if log.empty:
        raise InputError(f"{names}: no pass has been logged")
    if len(paths) == 1 and (typed := _typed_in(paths[0], target, len(log))) is not None:
        log["measured_um"] = log["measured_um"].fillna(pd.Series(typed))
    if lot is not None:
        if not (log["lot"] == lot).any():
            lots = listing(log["lot"].dropna().unique()) or "none"
            raise InputError(f"{names}: no pass is of lot {lot!r}; the lots are {lots}")
        log = log[log["lot"] == lot]
    columns = {item.name: fixed.get(item.name, _column(item, log)) for item in model.inputs}
    if missing := [name for name, column in columns.items() if column is None]:
        raise InputError(f"{names}: {listing(missing)} was not logged; give a value with `settings=`")
    values = pd.DataFrame(columns, index=log.index).to_numpy(float)
    measured = log["measured_um"].where(log["quantity"] == model.quantity).to_numpy(float)
    return Queries(values, _flags(model, log, values), pd.Index(log["pass"], name="pass"), measured)
