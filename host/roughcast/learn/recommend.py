"""The most productive settings whose whole interval meets a limit on Ra."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np

from roughcast.core.network import Estimates, IntegerNetwork
from roughcast.data.job_values import find_input
from roughcast.data.names import listing
from roughcast.learn.problem import Floats, Indices, Mask
from roughcast.learn.removal import removal_factors
from roughcast.learn.signal_models import with_stand_ins
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Input, Model

_FIRST_TRIES, _LATER_TRIES, _ROUNDS, _KEPT = 4000, 500, 14, 20
_STEPS_IN_A_RANGE = 100  # at least; a setting is rounded to a power of ten that gives this many
_DEVIATIONS = NormalDist().inv_cdf(0.95)


@dataclass(frozen=True)
class Recommendation:
    parameters: dict[str, float | str]
    ra_um: float
    low_um: float
    high_um: float
    maximised: list[str]  # the product of these
    expected: dict[str, float]  # the measured inputs, as estimated from the settings


class _Search:
    """Random tries over the whole range, and then ever closer around the best."""

    def __init__(self, model: Model, fixed: Mapping[str, float], limits: tuple[float, float]) -> None:
        self.model, self.fixed, self.limits = model, fixed, limits
        self.network, self.rng = IntegerNetwork(model), np.random.default_rng(0)
        self.stand_ins = model.training.get("stand_ins")

    def settings_at(self, places: Floats) -> Floats:
        """Each input from its place between 0 and 1, rounded as a person would dial it in."""
        values = [_value_at(item, place) for item, place in zip(self.model.inputs, places.T, strict=True)]
        return np.column_stack(
            [
                np.full(len(places), self.fixed[item.name]) if item.name in self.fixed else value
                for item, value in zip(self.model.inputs, values, strict=True)
            ]
        )

    def estimate(self, values: Floats) -> tuple[Floats, Estimates]:
        """Not knowing the forces adds its own scatter to the model's; the two add as squares of log Ra."""
        if not self.stand_ins:
            return values, self.network.predict(values)
        variants = with_stand_ins(self.model.inputs, self.stand_ins, values)
        for index, item in enumerate(self.model.inputs):
            variants[:, :, index] = self.fixed.get(item.name, variants[:, :, index])
        ra, low, high, flags = self.network.predict(variants[0])
        others = self.network.predict(variants[1:]).ra.reshape(-1, len(values))
        doubt = _DEVIATIONS * np.sqrt(np.mean(np.log(others / ra) ** 2, axis=0))
        below, above = (np.hypot(np.log(np.maximum(end / ra, 1e-9)), doubt) for end in (low, high))
        return variants[0], Estimates(ra, ra * np.exp(-below), ra * np.exp(above), flags)

    def run(self, goal: list[int]) -> tuple[Floats, Estimates, Mask]:
        """The last tries, the best first, and which of them meet the limits."""
        width = len(self.model.inputs)
        places = self.rng.uniform(-0.15, 1.15, (_FIRST_TRIES, width)).clip(0, 1)  # many lie on an edge
        for reach in np.geomspace(0.3, 0.003, _ROUNDS):
            best = places[self._ranked(self.settings_at(places), goal)[0][:_KEPT]]
            moves = self.rng.normal(0, reach, (_LATER_TRIES, width)) * (
                self.rng.random((_LATER_TRIES, width)) < 0.7
            )
            places = np.vstack([best, (best[self.rng.integers(_KEPT, size=_LATER_TRIES)] + moves).clip(0, 1)])
        settings = self.settings_at(places)
        ranked, meets = self._ranked(settings, goal)
        return *self.estimate(settings[ranked]), meets[ranked]

    def _ranked(self, settings: Floats, goal: list[int]) -> tuple[Indices, Mask]:
        values, estimates = self.estimate(settings)
        excess = np.maximum(self.limits[0] - estimates.low, 0) + np.maximum(
            estimates.high - self.limits[1], 0
        )
        flagged, gain = estimates.flags != 0, values[:, goal].prod(axis=1)
        return np.lexsort((estimates.high, -gain, excess, flagged)), ~flagged & (excess == 0)


def _value_at(item: Input, place: Floats) -> Floats:
    low, high = item.trained
    if item.levels or (low, high) == (0, 1):  # the latter is a switch, such as worn or not
        count = len(item.levels) or 2
        return np.minimum(np.floor(place * count), count - 1)
    if low == high:
        return np.full(len(place), low)
    decimals = -math.floor(math.log10((high - low) / _STEPS_IN_A_RANGE))
    return np.round(low + place * (high - low), decimals).clip(low, high)


def _goal(model: Model, settings: list[Input], asked: Sequence[str]) -> list[str]:
    numbers = [item.name for item in settings if not item.levels]
    goal = [find_input(model, spelling).name for spelling in asked] or removal_factors(settings)
    if not goal:
        raise InputError(
            f"the inputs' names do not tell the removal rate; say which of {listing(numbers)} "
            "to raise with --maximize NAME, once for each factor of a product"
        )
    for name in {*goal} - {*numbers}:
        raise InputError(f"--maximize {name}: only a number that is set can be raised: {listing(numbers)}")
    return goal


def _settings(model: Model, fixed: Mapping[str, float]) -> list[Input]:
    """The inputs that a user chooses. The others must have stand-ins."""
    if not model.useful:
        raise InputError("this model is no better than the mean Ra, so it cannot recommend settings")
    stand_ins = model.training.get("stand_ins")
    try:
        estimated = stand_ins["inputs"] if stand_ins else []
        if stand_ins:
            IntegerNetwork(model).predict(
                with_stand_ins(model.inputs, stand_ins, np.ones((1, len(model.inputs))))
            )
    except (KeyError, IndexError, TypeError, ValueError):
        raise InputError("the model's estimates of its measured inputs are damaged; train it again") from None
    unknown = [
        item.name for item in model.inputs if not item.settable and item.name not in {*estimated, *fixed}
    ]
    if unknown:
        raise InputError(
            f"the model cannot estimate {listing(unknown)}; use --set, or make it with `roughcast train`"
        )
    for item in model.inputs:
        if not item.levels and not item.valid[0] <= fixed.get(item.name, item.valid[0]) <= item.valid[1]:
            low, high = item.trained
            raise InputError(f"--set {item.name}: that is outside the trained range, {low:g} to {high:g}")
    settings = [item for item in model.inputs if item.settable and item.name not in estimated]
    if all(item.levels for item in settings):
        raise InputError("the model has no numeric process parameter to recommend")
    return settings


def recommend(
    model: Model,
    max_ra: float,
    maximise: Sequence[str] = (),
    fixed: Mapping[str, float] | None = None,
    min_ra: float = 0.0,
) -> Recommendation:
    """`fixed` holds inputs that are not free. A point that a board would flag is never given."""
    settings = _settings(model, fixed or {})
    names, goal = [item.name for item in model.inputs], _goal(model, settings, maximise)
    values, estimates, meets = _Search(model, fixed or {}, (min_ra, max_ra)).run(list(map(names.index, goal)))
    best = dict(zip(names, map(float, values[0]), strict=True))
    parameters = {i.name: i.levels[int(best[i.name])] if i.levels else best[i.name] for i in settings}
    ra, low, high = (float(column[0]) for column in estimates[:3])
    if estimates.flags[0]:
        raise InputError("no settings were found that are like those of the training; hold fewer with --set")
    if not meets[0]:
        where = ", ".join(f"{name}={v if isinstance(v, str) else f'{v:g}'}" for name, v in parameters.items())
        limit = f"between {min_ra:g} and {max_ra:g}" if min_ra else f"below {max_ra:g}"
        raise InputError(
            f"no settings in the trained range keep the whole interval {limit} um; "
            f"the nearest is Ra {ra:.3f} um ({low:.3f} to {high:.3f}) at {where}"
        )
    expected = {name: value for name, value in best.items() if name not in parameters}
    return Recommendation(parameters, ra, low, high, goal, expected)
