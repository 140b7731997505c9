"""The part of a table that can be trained on: its target, its columns, and the rows with no bad cell."""

from __future__ import annotations

from typing import NamedTuple

import pandas as pd

from roughcast.data.tables import Table
from roughcast.learn.dataset.bad_rows import BadCell, BadRowsError, bad_input, blank_cells, mistyped_levels
from roughcast.learn.dataset.choices import Choices
from roughcast.learn.dataset.columns import Columns, choose_columns
from roughcast.learn.dataset.grouping import stated_group
from roughcast.learn.dataset.target import Target, find_target
from roughcast.learn.dataset.values import only_lines


class Usable(NamedTuple):
    table: Table  # without the bad rows
    target: Target
    columns: Columns
    group: str | None  # the column that sets the folds
    faults: dict[int, str]  # line of a bad row -> what is wrong with it


def usable_rows(table: Table, choices: Choices) -> Usable:
    """Bad rows are left out if the user allows that. Otherwise they are all counted in one refusal."""
    bad: list[BadCell] = []
    # Which cells matter depends on the columns, which are judged against Ra: so drop rows, and look again.
    while len(lines := table.frame.index.drop([cell.line for cell in bad])):
        rest = only_lines(table, lines)
        try:
            target, columns, group = _checked_columns(rest, choices)
        except BadRowsError as error:
            bad += error.cells
            continue
        if choices.skip_bad_rows or not bad:
            return Usable(
                rest,
                target,
                columns,
                group,
                {line: f"in column {column}, {fault}" for line, column, fault in bad},
            )
        break
    raise BadRowsError(table, bad)


def _checked_columns(table: Table, choices: Choices) -> tuple[Target, Columns, str | None]:
    target = find_target(table, choices.target)
    rows = table.frame[target.ra.notna()]
    columns = choose_columns(table, rows, target, choices)
    group = table.column(choices.group) if choices.group else stated_group(rows, columns)
    _check_cells(table, rows.index, columns, group, choices)
    return target, columns, group


def _check_cells(
    table: Table, lines: pd.Index, columns: Columns, group: str | None, choices: Choices
) -> None:
    bad = [cell for item in columns.inputs for cell in bad_input(table, item, lines)]
    if group:
        bad += blank_cells(table, group, lines, "group")
    if choices.inputs is None:
        guessed = (
            item for item in columns.inputs if item.kind == "category" and item.name not in columns.planned
        )
        bad += [cell for item in guessed if not item.levels for cell in mistyped_levels(table, item, lines)]
    if bad:
        raise BadRowsError(table, bad)
