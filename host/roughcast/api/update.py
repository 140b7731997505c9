"""`roughcast.update`: a new model from an old one and the passes that have been measured since."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from roughcast.api.outputs import refuse_to_overwrite
from roughcast.data.channels import Roles
from roughcast.data.job_values import settings_of
from roughcast.data.recordings import Progress
from roughcast.data.tables import TableSource
from roughcast.data.workbook import SheetChoice
from roughcast.learn.dataset.check_sources import chosen_checks
from roughcast.learn.dataset.choices import Choices, Names
from roughcast.learn.dataset.logged import holds_log, log_queries, logged_passes
from roughcast.learn.dataset.queries import Queries, as_table, measured_in, table_queries
from roughcast.learn.problem import Floats, Indices
from roughcast.learn.training_rows import keep_rows
from roughcast.learn.update import MIN_CHECKS, checks_before_last_change, is_learnt, update_model
from roughcast_codegen.errors import InputError
from roughcast_codegen.files import refuse_if_read
from roughcast_codegen.image import build_image
from roughcast_codegen.model import Model
from roughcast_codegen.model_file import as_model, model_id, save_model


@dataclass(frozen=True)
class Updated:
    """The model to use from now on, with the evidence. The fields from `id` on are the keys of `--json`.

    Errors are fractions: the mean of |estimated / measured - 1|. The figures "after" are of checks that the
    correction had not seen, and are given even where it was not taken.
    """

    model: Model = field(repr=False)  # the old one itself, unless `updated`
    path: Path | None = field(repr=False)  # of the model file, if one was written

    id: str
    parent: str  # the id of the old model
    quantity: str
    updated: bool  # whether the model is a new one
    corrected: bool  # whether its estimates are new
    widened: bool  # whether it has the old estimates, in a wider interval
    checks: int  # the measured passes that were used
    already_learnt: int  # further ones, which the old model had seen
    before_change: int  # further logged ones, from before the roughness last moved to a new level
    change: str | None  # the first check at that level
    outliers: list[str]  # the checks that the others contradict, which are in none of the figures
    bias_before: float  # below 0, the parts were rougher than the old model said
    error_before: float
    error_after: float
    coverage_before: float  # the share of checks inside the 90 % interval
    coverage_after: float
    interval: list[float]  # of the model to use, as two factors on its estimate

    def summary(self) -> dict[str, Any]:
        """What `--json` prints. There, `model` is the path of the model file."""
        figures = {item.name: getattr(self, item.name) for item in fields(self) if item.repr}
        return figures | {"model": self.path and str(self.path)}


class _Measured(NamedTuple):
    """Passes that have both an estimate and a measurement."""

    values: Floats
    ra: Floats
    names: list[str]

    @classmethod
    def of(cls, queries: Queries) -> _Measured:
        rows = np.flatnonzero(queries.estimable & ~np.isnan(queries.measured))
        return cls(queries.values[rows], queries.measured[rows], [queries.name(row) for row in rows.tolist()])

    def take(self, rows: Indices) -> _Measured:
        return _Measured(self.values[rows], self.ra[rows], [self.names[row] for row in rows])


@dataclass(frozen=True)
class _Reader:
    """Reads the measured passes of tables for one model."""

    model: Model
    choices: Choices
    sheet: SheetChoice
    output: Path | None
    progress: Progress | None

    def table(self, source: TableSource, fixed: Mapping[str, float]) -> _Measured:
        table = as_table(self.model, source, self.sheet)
        if self.output:
            refuse_to_overwrite(table, self.output)
        measured = measured_in(self.model, table, self.choices.target)
        if np.isnan(measured).all():
            raise InputError(
                f"{table.path} has no measured {self.model.quantity}; name its column with `target=`"
            )
        queries = table_queries(self.model, table, fixed, self.choices, self.progress)
        return _Measured.of(replace(queries, measured=measured))


def _joined(parts: Sequence[_Measured]) -> _Measured:
    """A pass that two sources hold counts once."""
    seen: set[tuple[float, ...]] = set()
    kept = []
    for part in parts:
        rows = [tuple(row) for row in np.column_stack([part.values, part.ra]).tolist()]
        kept.append(part.take(np.flatnonzero([row not in seen for row in rows])))
        seen.update(rows)
    values, ra, names = zip(*kept, strict=True)
    return _Measured(np.vstack(values), np.concatenate(ra), [name for some in names for name in some])


def _since_last_change(model: Model, logged: _Measured) -> _Measured:
    """The next parts will be like the newest, so checks from before a new lot or insert are left out."""
    earlier = checks_before_last_change(model, logged.values, logged.ra)
    latest = logged.take(np.arange(earlier, len(logged.ra)))
    if earlier and len(latest.ra) < MIN_CHECKS:
        raise InputError(
            f"{model.quantity} has moved to a new level from {latest.names[0]} on; "
            f"an update needs at least {MIN_CHECKS} measured passes since then, and has {len(latest.ra)}"
        )
    return latest


def _check_output(output: Path, sources: Sequence[object]) -> None:
    refuse_if_read(output, sources)
    if output.suffix.lower() in (".html", ".csv", ".tsv", ".jsonl", ".xlsx", ".xls", ".ods"):
        raise InputError(f"a model file is JSON; give the output a name such as {output.stem}.json")


def update(
    model: Model | str | PathLike[str],
    checks: TableSource | Sequence[TableSource],
    output: str | PathLike[str] | None = None,
    *,
    table: TableSource | None = None,
    machine: str | Sequence[str] | None = None,
    lot: str | None = None,
    settings: Mapping[str, object] | None = None,
    target: Names = None,
    sheet: SheetChoice = None,
    normal: str | None = None,
    tangential: str | None = None,
    axial: str | None = None,
    rate: float | None = None,
    scale: str | None = None,
    progress: Progress | None = None,
) -> Updated:
    """Correct a model with passes that were measured after a change of lot, wheel, insert or material.

    The correction is taken only if it does better than the old model on checks that it did not see.

    Parameters
    ----------
    model : Model or path
    checks : path or DataFrame, or a list of them
        The monitor's logs, or tables of new passes with their measured roughness: three passes or more.
        Of logged checks, only those since the roughness last moved to a new level are used.
    output : path, optional
        Where to write the model to use from now on, which is the old one if the new is no better.
    table : path or DataFrame, optional
        The table that the model was trained on. Only a version 1 model needs it.
    machine : str or list of str, optional
        Use only the logged checks of these machines. It is needed where several ran side by side.
    lot : str, optional
        Use only the logged checks of this lot.
    settings : dict, optional
        Values for inputs that the checks lack, or that override theirs.
    target, sheet, normal, tangential, axial, rate, scale, progress : optional
        As for `roughcast.predict`.

    Returns
    -------
    Updated
        With `model`, `updated`, `error_before` and `error_after`.
    """
    old, path = as_model(model), None if output is None else Path(output)
    sources = list(checks) if isinstance(checks, list | tuple) else [checks]
    if not sources:
        raise InputError("give a log or a table of measured passes")
    if path:
        _check_output(path, [model, *sources])
    choices = Choices(target, roles=Roles(normal, tangential, axial), rate=rate, scale=scale)
    reader = _Reader(old, choices, sheet, path, progress)
    if old.rows is None:
        if table is None:
            raise InputError(
                "this model is of version 1, and does not hold its training rows; "
                "give the table that it was trained on with `table=`"
            )
        old = replace(old, rows=keep_rows(*reader.table(table, {})[:2]))

    fixed = settings_of(old, {} if settings is None else dict(settings))
    parts, before_change, change = [], 0, None
    if logs := [source for source in sources if holds_log(source)]:
        machines = [machine] if isinstance(machine, str) else machine or []
        passes = chosen_checks(logged_passes(logs, target), machines, lot)
        logged = _Measured.of(log_queries(old, passes, fixed))
        parts.append(_since_last_change(old, logged))
        if before_change := len(logged.ra) - len(parts[0].ra):
            change = parts[0].names[0]
    elif machine or lot is not None:
        raise InputError("`machine=` and `lot=` choose among the passes of a log, and no log was given")
    parts += [reader.table(source, fixed) for source in sources if not holds_log(source)]
    values, ra, names = _joined(parts)
    # A pass that the model has learnt from would flatter it, and count twice.
    learnt = is_learnt(old, values, ra)
    fresh = np.flatnonzero(~learnt)
    if learnt.any() and len(fresh) < MIN_CHECKS:
        raise InputError(
            f"the model has learnt from {learnt.sum()} of these {len(ra)} measured passes already; "
            f"an update needs at least {MIN_CHECKS} new ones"
        )
    result = update_model(old, values[fresh], ra[fresh])
    build_image(result.model)  # refuses now what no board could load
    if path:
        save_model(result.model, path)
    return Updated(
        model=result.model,
        path=path,
        id=f"{model_id(result.model):08x}",
        parent=f"{model_id(old):08x}",
        quantity=old.quantity,
        updated=result.model is not old,
        corrected=result.corrected,
        widened=result.widened,
        checks=len(fresh),
        already_learnt=int(learnt.sum()),
        before_change=before_change,
        change=change,
        outliers=[names[row] for row in fresh[result.outliers]],
        bias_before=result.before.bias,
        error_before=result.before.error,
        error_after=result.after.error,
        coverage_before=result.before.coverage,
        coverage_after=result.after.coverage,
        interval=list(result.model.interval),
    )
