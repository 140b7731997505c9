"""The cells of an input as numbers, read alike for training and for prediction."""

from dataclasses import replace

import numpy as np
import pandas as pd

from roughcast.data.cells import is_missing
from roughcast.data.job_values import level_index, level_key
from roughcast.data.tables import Table
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Input

_LARGEST = 1e50


def is_blank(cells: pd.Series) -> pd.Series:
    return cells.isna() | (cells == "")


def is_marked(cells: pd.Series) -> pd.Series:
    """Ticked in any way, such as x, yes or 1."""
    return ~is_blank(cells) & ~cells.map(str).str.casefold().isin(("no", "n", "false", "0", "0.0"))


def is_merged_down(cells: pd.Series) -> bool:
    """Filled only at the top of each equal block of rows, as merged cells come out in a CSV."""
    filled = np.flatnonzero(~is_blank(cells))
    return len(filled) > 1 and filled[0] == 0 and np.ptp(np.diff([*filled, len(cells)])) == 0


def levels_of(table: Table, item: Input, lines: pd.Index) -> Input:
    """ "Steel" and "steel" are one level, spelled as it first appears."""
    if item.kind != "category":
        return item
    spellings = {level_key(cell): cell for cell in table.text[item.name][lines][::-1] if not is_missing(cell)}
    return replace(item, levels=tuple(spellings[key] for key in sorted(spellings)))


def values_of(table: Table, item: Input, column: str, lines: pd.Index) -> pd.Series:
    """A category gives the index of its level, and a mean force its magnitude, as on the board."""
    chosen = replace(table, frame=table.frame.loc[lines, [column]], text=table.text.loc[lines, [column]])
    if item.kind != "category":
        numbers = chosen.numbers(column)
        for line, value in numbers[numbers.abs() > _LARGEST].items():
            raise InputError(f"{table.path}, line {line}, column {column!r}: {value:g} is too large to use")
        return numbers.abs() if item.feature else numbers
    indices = {}
    for line, cell in chosen.text[column].drop_duplicates().items():
        try:
            indices[cell] = level_index(item, cell)
        except InputError as error:
            raise InputError(f"{table.path}, line {line}, column {column!r}: {error}") from None
    return chosen.text[column].map(indices).astype(float)
