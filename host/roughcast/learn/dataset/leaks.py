"""Columns whose names say nothing, but whose values give away Ra or merely number the rows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

_ROUNDING = 0.01
_LIKE_A_RESULT = 0.9  # rank correlation with Ra
_MIN_TO_JUDGE = 12
_MIN_LABELS = 5


def determines(one: pd.Series, other: pd.Series) -> bool:
    """Whether rows that agree in `one` always agree in `other`."""
    return len(pd.DataFrame({"one": one, "other": other}).drop_duplicates()) == one.nunique(dropna=False)


def one_to_one(one: pd.Series, other: pd.Series) -> bool:
    return one.nunique() == other.nunique() and determines(one, other)


def copies(values: pd.Series, ra: pd.Series) -> bool:
    """Ra again, in any unit."""
    ratio = values / ra
    return bool(ratio.std() < _ROUNDING * abs(ratio.mean()))


def rank_correlation(one: ArrayLike, other: ArrayLike) -> float:
    """Zero where either does not vary."""
    return float(pd.DataFrame({"one": one, "other": other}).corr("spearman").fillna(0).to_numpy()[0, 1])


def follows(values: pd.Series, ra: pd.Series, rivals: pd.DataFrame | None) -> bool:
    """The ruling setting may follow Ra too, but is independent of the other settings, its `rivals`."""
    closeness = abs(rank_correlation(values, ra))
    if rivals is None or closeness < _LIKE_A_RESULT:
        return closeness >= _LIKE_A_RESULT
    chance = max(0.3, 2.5 / len(values) ** 0.5)
    depends = any(abs(rank_correlation(values, rivals[column])) > chance for column in rivals.columns)
    return copies(values, ra) or depends


def grades(values: pd.Series, ra: pd.Series, settings: pd.DataFrame) -> bool:
    """Classes cut from Ra, such as good and bad. A designed factor is independent of the other settings."""
    ranges = ra.groupby(values).agg(["min", "max"]).sort_values("min")
    apart = (ranges["max"].to_numpy()[:-1] <= ranges["min"].to_numpy()[1:]).all()
    if len(ra) < _MIN_TO_JUDGE or len(ranges) < 2 or not apart:
        return False
    explained = settings.groupby(values).transform("mean").var() / settings.var()
    return bool((explained > 0.1).any())


def counts(values: pd.Series) -> bool:
    """Whole numbers with hardly a gap between them."""
    distinct = np.unique(values.dropna())
    whole = len(distinct) >= _MIN_LABELS and (distinct % 1 == 0).all()
    return bool(whole and np.ptp(distinct) < 1.2 * len(distinct))


def numbers_settings(values: pd.Series, settings: pd.DataFrame) -> bool:
    """A number for each row, or for each combination of other columns."""
    fixed = (determines(values, settings[column]) for column in settings.columns)
    return counts(values) and (values.is_unique or sum(fixed) >= 2)


def is_coded(values: pd.Series) -> bool:
    """Levels such as -1, 0, 1 or 1, 2, 3."""
    levels = np.unique(values.dropna())
    return np.allclose(levels, -levels[::-1]) or np.array_equal(levels, np.arange(len(levels)) + 1)


def only_rises(values: pd.Series) -> bool:
    """A clock or an odometer."""
    return len(values) >= _MIN_TO_JUDGE and bool((values.diff().iloc[1:] > 0).all())


def stands_in_for(values: pd.Series, labels: pd.DataFrame) -> str | None:
    """The identifier of a few tools or bars that this column merely repeats."""
    if not _MIN_LABELS <= values.nunique() <= len(values) / 4:
        return None
    return next((label for label in labels.columns if one_to_one(values, labels[label])), None)
