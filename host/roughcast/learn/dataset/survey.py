"""Sorts a table's columns into settings, measurements, and those that are no input at all.

Names are heard first. The values then judge the columns whose names say nothing.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable
from itertools import product

import numpy as np
import pandas as pd

from roughcast.data.names import stem
from roughcast.data.tables import Table
from roughcast.data.units import split_unit
from roughcast.learn.dataset import leaks, names
from roughcast.learn.dataset.names import Role
from roughcast.learn.dataset.values import is_blank, is_marked, is_merged_down
from roughcast_codegen.tables.features import Feature

MIN_SETTINGS = 5
_MAX_STEPS = 12  # a setting that was stepped has few values; a measurement has many
_MAX_LEVELS = 16
_MAX_FEED = 2.0  # for each turn or tooth; a symbol such as Fz with larger values is a force


class Survey:
    def __init__(
        self, table: Table, rows: pd.DataFrame, ra: pd.Series, marked: Collection[str], group: str | None
    ) -> None:
        """The user has `marked` some columns as measured, and may have named one as the `group`."""
        self.table, self.rows, self.ra = table, rows, ra
        self.roles: dict[str, Role] = {}
        self.left_out: dict[str, str] = {}
        self.settings: list[str] = []
        self.measured: list[str] = []
        self.distinct = rows.replace("", None).nunique()
        for column in rows.columns:
            if column not in marked:
                self._hear_name(column)
        if group in self.open() and not self._is_known_setting(group):
            self.leave_out([group], "groups the rows")
        # Repeated readings of a pass would make every column look as if it were stepped.
        self._passes = len(rows[self.open()].drop_duplicates())
        self._leave_out_codes()
        self._sort(marked)

    def open(self) -> list[str]:
        return [column for column in self.rows.columns if column not in self.left_out]

    def leave_out(self, columns: Iterable[str], why: str, role: Role | None = None) -> None:
        for column in columns:
            self.left_out[column] = why
            if role:
                self.roles[column] = role

    def is_category(self, column: str) -> bool:
        return not self._is_numeric(column) or (names.names_a_category(column) and self._is_stepped(column))

    def is_known_measurement(self, column: str) -> bool:
        if self.feature(column):
            return True
        if not self._is_numeric(column) or self._is_stepped(column):
            return False
        return self._is_force(column) or self._is_called(column, names.names_a_measurement)

    def feature(self, column: str) -> Feature | None:
        """The paper's short names have other uses: Fc is a cutting force, and fn a feed."""
        feature, unit = names.feature_named(column), self.table.units[column].casefold()
        if not feature or not self._is_numeric(column) or unit not in ("", feature.unit.casefold()):
            return None
        if unit or stem(column) == stem(feature.name):
            return feature
        exact = split_unit(column)[0] in feature.paper_names
        if feature.name == "centroid_hz":
            others = set(map(stem, self.rows.columns))
            among_forces = others & {"ff", "fp", "fr", "fa"}
            return feature if others & {"e4", "e08", "frms"} or (exact and not among_forces) else None
        is_feed = self._is_stepped(column) or self._is_feed(column)
        return feature if exact or not is_feed else None

    def _is_numeric(self, column: str) -> bool:
        return pd.api.types.is_numeric_dtype(self.rows[column])

    def _is_stepped(self, column: str) -> bool:
        return bool(self.distinct[column] <= max(MIN_SETTINGS, min(_MAX_STEPS, self._passes / 3)))

    def _is_called(self, column: str, test: Callable[[str], bool]) -> bool:
        return any(map(test, self.table.aliases.get(column) or [column]))

    def _is_feed(self, column: str) -> bool:
        unit = self.table.units[column]
        if not names.names_a_force_or_feed(column) or not self._is_numeric(column) or unit == "N":
            return False
        return "/" in unit or bool(self.rows[column].abs().max() <= _MAX_FEED)

    def _is_force(self, column: str) -> bool:
        """An F on its own is more likely a feed in mm/min."""
        symbols = [other for other in self.rows.columns if names.names_a_force_or_feed(other)]
        alone = names.words(column) == "f" and len(symbols) == 1
        return self.table.units[column] == "N" or (
            column in symbols and not alone and not self._is_feed(column)
        )

    def _is_known_setting(self, column: str) -> bool:
        return self._is_called(column, names.names_a_setting) or self._is_feed(column)

    def _role(self, column: str) -> Role | None:
        role = names.role_of(column)
        if not role and self._is_called(column, lambda name: names.role_of(name) is Role.RESULT):
            return Role.RESULT
        many = self._is_numeric(column) and self.distinct[column] >= min(_MAX_STEPS, len(self.rows))
        if names.words(column) == "n" and many and leaks.counts(self.rows[column]):
            return Role.RUN  # N°, and no spindle speed
        if names.words(column) == "rms" and self.table.units[column] == "um":
            return Role.ROUGHNESS  # the American name of Rq
        return None if role is Role.SHEET and not self.table.find("recording") else role

    def _hear_name(self, column: str) -> None:
        role = self._role(column)
        if not self.distinct[column]:
            self.leave_out([column], "empty")
        elif role and not (names.has_two_meanings(column) and self._has_levels(column, role)):
            self.leave_out([column], role.value, role)
        elif is_blank(self.rows[column]).mean() > 0.5 and not is_merged_down(self.rows[column]):
            self.leave_out([column], "mostly empty")

    def _has_levels(self, column: str, role: Role) -> bool:
        """A few values, which are neither yes and no, nor the count that an identifier would be."""
        values = self.rows[column]
        may_count = role is not Role.ROUGHNESS and not self.table.units[column]
        if may_count and self._is_numeric(column) and (np.diff(np.unique(values)) == 1).all():
            return False
        return 1 < values[is_marked(values)].nunique() <= min(MIN_SETTINGS, len(values) / 3)

    def _leave_out_codes(self) -> None:
        """Papers print a design's coded levels beside the settings themselves."""
        stepped = [c for c in self.open() if self.distinct[c] > 1 and self._is_stepped(c)]
        bare = [column for column in stepped if self._is_numeric(column) and not self.table.units[column]]
        coded = [column for column in bare if leaks.is_coded(self.rows[column])]
        for code, actual in product(coded, stepped):
            plain = actual not in coded and self._is_numeric(actual)
            if plain and leaks.one_to_one(self.rows[code], self.rows[actual]):
                self.leave_out([code], f"the coded levels of {actual}")

    def _sort(self, marked: Collection[str]) -> None:
        measured = [column for column in self.open() if column in marked or self.is_known_measurement(column)]
        others = [column for column in self.open() if column not in measured]
        known = [column for column in others if self._is_known_setting(column)]
        numeric = [column for column in others if not self.is_category(column)]
        stepped = [column for column in numeric if self._is_stepped(column)]
        combinations = len(self.rows[stepped].drop_duplicates()) if stepped else 1
        designed = combinations >= MIN_SETTINGS or bool({*known} & {*stepped})
        design = self.rows[[c for c in numeric if self.distinct[c] > 1 and (c in stepped or c in known)]]
        for column in measured:
            if column not in marked and leaks.copies(self.rows[column], self.ra):
                self.leave_out([column], "a copy of Ra")
            else:
                self.measured.append(column)
        for column in others:
            if column not in numeric:
                self._sort_text(column, column in known or names.names_a_category(column), design)
            elif names.names_a_removal_rate(column) and len({*known} & {*design.columns}) > 1:
                self.leave_out([column], "worked out from the settings")
            elif column in known:
                self.settings.append(column)
            else:
                self._sort_unknown(column, designed, design.drop(columns=column, errors="ignore"))

    def _sort_text(self, column: str, known: bool, design: pd.DataFrame) -> None:
        levels = self.rows[column].map(str).str.casefold().nunique()
        fewest_rows_a_level = 2 if known else 3 if levels <= _MAX_LEVELS / 2 else 8
        if levels > min(_MAX_LEVELS, len(self.rows) / fewest_rows_a_level):
            self.leave_out([column], f"text with {levels} different values, so a label", Role.LABEL)
        elif names.names_design_points(self.rows[column].map(str).unique()):
            self.leave_out([column], "names the points of the design")
        elif not known and leaks.grades(self.rows[column], self.ra, design):
            self.leave_out([column], "sorts the rows by their Ra")
        else:
            self.settings.append(column)

    def _rivals(self, column: str, designed: bool, design: pd.DataFrame) -> pd.DataFrame | None:
        """None where the column is no setting: it is about as scattered as Ra, and the settings are not."""
        if self.distinct[column] < self.ra.nunique() / _MAX_STEPS and not design.columns.empty:
            return design
        return None if designed else self.rows[self.open()].drop(columns=column).select_dtypes("number")

    def _is_like_roughness(self, column: str) -> bool:
        named = self.table.units[column] == "um" or names.names_a_numbered_reading(column)
        return named and leaks.rank_correlation(self.rows[column], self.ra) > 0.5

    def _sort_unknown(self, column: str, designed: bool, design: pd.DataFrame) -> None:
        values, stepped = self.rows[column], self._is_stepped(column)
        scattered = designed and self.distinct[column] > max(MIN_SETTINGS, self._passes / 2)
        labels = self.rows[[other for other, role in self.roles.items() if role is Role.LABEL]]
        if not stepped and leaks.follows(values, self.ra, self._rivals(column, designed, design)):
            self.leave_out([column], "follows Ra so closely that it looks like a result")
        elif not self.table.units[column] and leaks.numbers_settings(values, design):
            self.leave_out([column], "numbers the rows or the settings", Role.LABEL)
        elif designed and leaks.only_rises(values):
            self.leave_out([column], "rises with every row, like the run order", Role.ORDER)
        elif designed and (label := leaks.stands_in_for(values, labels)):
            self.leave_out([column], f"changes only with {label}, so it would act as an identifier")
        elif stepped and leaks.grades(values, self.ra, design):
            self.leave_out([column], "sorts the rows by their Ra")
        elif scattered and self._is_like_roughness(column):
            self.leave_out([column], "looks like another reading of the surface")
        elif scattered:
            self.measured.append(column)
        else:
            self.settings.append(column)
