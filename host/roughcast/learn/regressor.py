"""Training as a scikit-learn estimator."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d, validate_data

from roughcast.core.network import Estimates, IntegerNetwork
from roughcast.learn.fit import fit_model
from roughcast.learn.problem import Floats, Indices, Problem, TrainerOptions
from roughcast.learn.validation import FOLDS
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Input
from roughcast_codegen.tables.features import FEATURES
from roughcast_codegen.tables.flags import flag_names

_FEATURES = {name: feature for feature in FEATURES for name in (feature.name, *feature.paper_names)}


def _levels(column: pd.Series) -> tuple[str, ...]:
    """Empty for a column of numbers."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return tuple(map(str, column.cat.categories))
    is_text = pd.api.types.infer_dtype(column) == "string"
    return tuple(sorted(column.dropna().unique())) if is_text else ()


def _level_indices(column: pd.Series, levels: tuple[str, ...]) -> pd.Series:
    indices = column.astype(str).map({level: index for index, level in enumerate(levels)})
    if len(unknown := column[indices.isna() & column.notna()]):
        raise InputError(
            f"row {unknown.index[0]}, column {column.name!r}: {unknown.iloc[0]!r} is none of the trained "
            f"levels, {', '.join(map(repr, levels))}"
        )
    return indices.astype(float)


def _row_name(X: Any, row: np.intp) -> str:
    return f"row {X.index[int(row)] if isinstance(X, pd.DataFrame) else row}"


def _settings_as_groups(inputs: Sequence[Input], values: Floats) -> Indices:
    """Rows that share a setting; with too few settings, blocks of neighbouring rows."""
    settings = values[:, [item.settable for item in inputs]]
    labels = np.unique(settings if settings.size else values, axis=0, return_inverse=True)[1].ravel()
    return labels if labels.max() + 1 >= FOLDS else np.arange(len(values)) * FOLDS // len(values)


class RaRegressor(RegressorMixin, BaseEstimator):
    """Predicts Ra, in micrometres, with the integer network that a board would run.

    Parameters
    ----------
    trainer : "taught", "standard", "adaptive", "momentum" or "linear"
    signals : names or positions of the columns that a sensor measures
        The others are process parameters, or categories where a DataFrame holds text. A column named like
        one of the board's features (`normal_mean`, `Fn` ...) is that feature.
    random_state : int, RandomState or None
    hidden, iterations, rate, inertia : None leaves each to the trainer

    Attributes
    ----------
    model_ : for `roughcast.save_model`
    held_out_error_ : mean relative error in grouped cross-validation
    useful_ : False if that was no better than the mean Ra
    outliers_ : positions of the rows that were left out of training
    """

    def __init__(
        self,
        trainer: str = "taught",
        signals: Sequence[str | int] = (),
        random_state: int | np.random.RandomState | None = 0,
        hidden: int | None = None,
        iterations: int | None = None,
        rate: float | None = None,
        inertia: float | None = None,
    ) -> None:
        self.trainer = trainer
        self.signals = signals
        self.random_state = random_state
        self.hidden = hidden
        self.iterations = iterations
        self.rate = rate
        self.inertia = inertia

    def fit(self, X: Any, y: Any, groups: ArrayLike | None = None, order: ArrayLike | None = None) -> Self:
        """Rows with the same label in `groups` share a fold; by default, those with the same parameters.

        Give `order`, a number or time for each pass, to validate forward in time as well.
        """
        self._levels = [_levels(column) for _, column in X.items()] if isinstance(X, pd.DataFrame) else []
        values = self._values(X, reset=True)
        if y is None:
            raise InputError("RaRegressor requires y to be passed, but the target y is None")
        check_consistent_length(values, y, groups, order)
        ra = column_or_1d(y, dtype=np.float64, warn=True)
        for row in np.flatnonzero(~(np.isfinite(ra) & (ra > 0))):
            raise InputError(f"{_row_name(X, row)}: Ra must be a number above 0, not {ra[row]:g}")

        inputs = self._inputs()
        labels = _settings_as_groups(inputs, values) if groups is None else _ranks(X, groups, "groups")
        ranks = None if order is None else _ranks(X, order, "order").astype(float)
        state = self.random_state
        seed = int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31 - 1))
        settings = TrainerOptions(self.trainer, self.hidden, self.iterations, self.rate, self.inertia, seed)
        fit = fit_model(Problem(inputs, values, ra, labels, ranks), settings, baselines=False)
        self.model_, self.outliers_ = fit.model, fit.outliers
        self.held_out_error_, self.useful_ = fit.held_out.score.error, fit.model.useful
        return self

    def predict(self, X: Any) -> Floats:
        return self._estimates(X).ra

    def predict_interval(self, X: Any) -> Floats:
        """The low and the high end of each row's 90 % prediction interval."""
        estimates = self._estimates(X)
        return np.column_stack([estimates.low, estimates.high])

    def predict_flags(self, X: Any) -> list[list[str]]:
        """For each row, why a board would not vouch for it, such as `out_of_range`."""
        return [flag_names(bits) for bits in self._estimates(X).flags.tolist()]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = True
        return tags

    def _estimates(self, X: Any) -> Estimates:
        check_is_fitted(self, "model_")
        return IntegerNetwork(self.model_).predict(self._values(X, reset=False))

    def _names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", [f"x{i}" for i in range(self.n_features_in_)]))

    def _values(self, X: Any, reset: bool) -> Floats:
        numbers = X
        if any(self._levels):
            validate_data(self, X, reset=reset, skip_check_array=True)
            numbers = pd.DataFrame(X).copy()
            for position, levels in enumerate(self._levels):
                if levels:
                    numbers.isetitem(position, _level_indices(numbers.iloc[:, position], levels).to_numpy())
            if not isinstance(X, pd.DataFrame):
                numbers.columns = pd.Index(self._names())
        values = validate_data(self, numbers, reset=reset, dtype=np.float64, ensure_all_finite=False)
        for row, column in np.argwhere(~np.isfinite(values)):
            where = f"{_row_name(X, row)}, column {self._names()[column]!r}"
            raise InputError(f"{where}: the value is missing or infinite (NaN or inf)")
        return values

    def _inputs(self) -> tuple[Input, ...]:
        names, measured = self._names(), set()
        for signal in [self.signals] if isinstance(self.signals, str) else self.signals:
            if signal not in (*names, *range(len(names))):
                raise InputError(f"signal {signal!r} is not a column; the columns are {', '.join(names)}")
            measured.add(signal if isinstance(signal, str) else names[signal])
        inputs = []
        for name, levels in zip(names, self._levels or [()] * len(names), strict=True):
            if levels:
                inputs.append(Input(name, "category", levels=levels))
            elif feature := _FEATURES.get(name):
                inputs.append(Input(name, "feature", feature.unit, feature.name))
            else:
                inputs.append(Input(name, "signal" if name in measured else "parameter"))
        return tuple(inputs)


def _ranks(X: Any, labels: ArrayLike, name: str) -> Indices:
    ranks = pd.factorize(np.ravel(labels), sort=True)[0]
    for row in np.flatnonzero(ranks < 0):
        raise InputError(f"{_row_name(X, row)}: its entry in {name} is missing")
    return ranks
