"""The inputs of a trained model, from a table and from --set."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from roughcast.data.job_values import check_unit, settings_of
from roughcast.data.names import listing
from roughcast.data.recordings import Progress, Roles
from roughcast.data.tables import Table, read_table
from roughcast.data.units import split_unit
from roughcast.learn.dataset.choices import Choices
from roughcast.learn.dataset.names import feature_named
from roughcast.learn.dataset.recorded import recorded_passes
from roughcast.learn.dataset.values import values_of
from roughcast.learn.problem import Floats
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Input, Model
from roughcast_codegen.tables.features import AXES


class Queries(NamedTuple):
    values: Floats  # rows by inputs; NaN only where a flag withholds Ra
    flags: list[tuple[str, ...]]  # of each row's recorded pass
    lines: list[int]


def _column_for(table: Table, item: Input, roles: Roles) -> str | None:
    axes = {} if table.find("recording") else {f"{axis}_mean": getattr(roles, axis) for axis in AXES}
    if spelling := axes.get(item.feature or ""):
        return table.column(spelling)
    named = [c for c in table.frame.columns if (feature := feature_named(c)) and feature.name == item.feature]
    return table.find(item.name) or next(iter(named), None) or table.find(split_unit(item.name)[0])


def values_for(
    model: Model,
    table: Path | None,
    settings: Mapping[str, str],
    roles: Roles = Roles(),  # noqa: B008
    rate: float | None = None,
    scale: str | None = None,
    progress: Progress | None = None,
) -> Queries:
    """A row for each row of the table, or a single one. `settings` override the table's columns."""
    known: dict[str, float | Floats] = dict(settings_of(model, settings))
    rows = read_table(table) if table else None
    lines = list(rows.frame.index) if rows else []
    flags: dict[int, tuple[str, ...]] = {}
    if rows:
        known |= _from_columns(rows, [item for item in model.inputs if item.name not in known], model, roles)
    wanted = [item for item in model.inputs if item.name not in known]
    if rows and rows.find("recording") and wanted and all(item.feature for item in wanted):
        choices = Choices(roles=roles, rate=rate, scale=scale, chain=model.chain)
        recorded = recorded_passes(rows, lines, choices, [item.feature or "" for item in wanted], progress)
        passes = {line: found for line, _, found in recorded}
        flags = {line: found.flags for line, found in passes.items()}
        for item in wanted:
            known[item.name] = np.array([passes[n].features.get(item.feature or "", np.nan) for n in lines])
    elif wanted:
        lacking = listing(
            item.name for item in wanted if not (rows and item.feature and rows.find("recording"))
        )
        where = f"{table} has no column {lacking}; add it, or" if rows else f"the model needs {lacking};"
        raise InputError(f"{where} give a value with --set NAME=VALUE")
    values = np.column_stack([np.broadcast_to(known[item.name], len(lines) or 1) for item in model.inputs])
    return Queries(values.astype(float), [flags.get(line, ()) for line in lines] or [()], lines)


def _from_columns(table: Table, wanted: list[Input], model: Model, roles: Roles) -> dict[str, Floats]:
    found = {}
    for item in wanted:
        column = _column_for(table, item, roles)
        taken = column != item.name and any(other.name == column for other in model.inputs)  # f is not F
        if column is None or taken:
            continue
        try:
            check_unit(item, table.units[column])
        except InputError as error:
            raise InputError(f"{table.path}: {error}") from None
        found[item.name] = values_of(table, item, column, table.frame.index).to_numpy()
    return found
