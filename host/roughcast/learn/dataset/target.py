"""Which columns hold Ra, and each row's readings of it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from roughcast.data.names import listing
from roughcast.data.tables import Table
from roughcast.learn.dataset.choices import Names
from roughcast.learn.dataset.names import names_a_numbered_reading, ra_kind, words
from roughcast_codegen.errors import InputError
from roughcast_codegen.soundness import MAX_RA_UM, MIN_RA_UM

_ROUNDING = 0.02  # a typed mean agrees with its readings this closely


@dataclass(frozen=True)
class Target:
    columns: list[str]
    ra: pd.Series  # by line; NaN where it was not measured
    readings: pd.DataFrame  # the single readings behind it


@dataclass(frozen=True)
class Repeatability:
    """How the readings of one surface scatter."""

    readings: int
    passes: int
    deviation_um: float
    relative: float
    floor: float  # the mean relative error that this scatter alone puts into a pass's Ra


def repeatability(target: Target, passes: pd.Series) -> Repeatability | None:
    """`passes` labels the lines that are readings of one pass alike."""
    readings = target.readings.loc[passes.index].set_axis(passes).stack().dropna()
    each = readings.groupby(level=0).agg(["count", "mean", "var"])
    repeated = each[each["count"] > 1]
    if repeated.empty:
        return None
    variance, relative = (
        float(np.average(squares, weights=repeated["count"] - 1))
        for squares in (repeated["var"], repeated["var"] / repeated["mean"] ** 2)
    )
    floor = float(np.sqrt(2 / np.pi * relative / each["count"]).mean())
    return Repeatability(len(readings), len(each), variance**0.5, relative**0.5, floor)


def spellings_in(table: Table, listed: Names) -> list[str]:
    """The names in a list, or in "A,B". A column's own name may hold commas."""
    if listed is not None and not isinstance(listed, str):
        return list(dict.fromkeys(listed))
    pieces, found = (listed or "").split(","), []
    while pieces:
        whole = (
            count for count in range(len(pieces), 1, -1) if ",".join(pieces[:count]).strip() in table.frame
        )
        count = next(whole, 1)
        found.append(",".join(pieces[:count]).strip())
        del pieces[:count]
    return list(dict.fromkeys(filter(None, found)))


def find_target(table: Table, asked: Names) -> Target:
    spellings = spellings_in(table, asked)
    if spellings and (list(map(words, spellings)) != ["ra"] or _is_alone(table, spellings[0])):
        whole, readings = None, [table.column(spelling) for spelling in spellings]
    else:
        whole, readings = _ra_columns(table)
        readings = readings or _unnamed_readings(table, whole)
    columns = [whole, *readings] if whole else readings
    values = pd.DataFrame({column: _positive(table, column) for column in columns})
    mean = values[readings].mean(axis=1)
    if whole and readings and ra_kind(whole) == "plain" and _differ(values[whole], mean):
        return Target(columns, values.mean(axis=1), values)  # not their mean, but the first of them
    ra = values[whole].fillna(mean) if whole else mean
    return Target(columns, ra, values[readings or columns])


def _differ(whole: pd.Series, mean: pd.Series) -> bool:
    return bool(((whole / mean - 1).abs().dropna() > _ROUNDING).mean() > 0.25)


def _unnamed_readings(table: Table, whole: str | None) -> list[str]:
    """Columns such as "Trial 1" and "Trial 2", if Ra is their mean."""
    numbers = table.frame.select_dtypes("number")
    columns = [column for column in numbers.columns if names_a_numbered_reading(column)]
    if whole not in numbers or len(columns) < 2 or _differ(numbers[whole], numbers[columns].mean(axis=1)):
        return []
    return columns


def _is_alone(table: Table, spelling: str) -> bool:
    return not any(ra_kind(column) == "reading" for column in table.frame.columns) and bool(
        table.find(spelling)
    )


def _ra_columns(table: Table) -> tuple[str | None, list[str]]:
    """The column of a pass's Ra, if there is one, and the columns of single readings."""
    kinds = {column: ra_kind(column) for column in table.frame.columns}
    filled = {column: kind for column, kind in kinds.items() if kind and table.text[column].any()}
    plain, means, readings, others = (
        [column for column, found in (filled or kinds).items() if found == kind]
        for kind in ("plain", "mean", "reading", "other")
    )
    if means and readings:
        plain, readings = [], plain + readings
    candidates = plain or means or ([] if readings else others)
    if len(candidates) > 1:  # a log of readings has ra_um, which is a prediction, beside the typed Ra
        measured = [
            column for column in candidates if {"measured", "actual", "exp"} & {*words(column).split()}
        ]
        candidates = measured or [column for column in candidates if column.casefold() == "ra"] or candidates
    if len(candidates) > 1:
        raise InputError(f"{table.path}: Ra could be any of {listing(candidates)}; name one with --target")
    if not candidates and not readings:
        raise InputError(
            f"{table.path} has no column of Ra; name one of {listing(table.frame.columns)} with --target"
        )
    return next(iter(candidates), None), readings


def _positive(table: Table, column: str) -> pd.Series:
    values = table.numbers(column, allow_missing=True)
    for line, value in values[values <= 0].items():
        raise InputError(
            f"{table.path}, line {line}, column {column!r}: Ra is {value:g}, but must be above 0; "
            "leave the cell empty if it was not measured"
        )
    for line, value in values[(values < MIN_RA_UM) | (values > MAX_RA_UM)].items():
        raise InputError(
            f"{table.path}, line {line}, column {column!r}: {value:g} um is no Ra; check the unit"
        )
    return values
