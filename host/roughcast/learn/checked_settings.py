"""Keeps a model's measured settings in step with its checks: their recipes, and which of them are rough."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from roughcast.core.network import float_ra, is_within, setting_indices
from roughcast.learn.problem import Floats, Mask
from roughcast_codegen.model import MeasuredSetting, Model
from roughcast_codegen.tables.limits import MAX_MEASURED_SETTINGS, MAX_SETTING_RANGES

SAME_RECIPE = 0.01  # of a parameter's value: rounding, or a speed as the control logs it
NEAR = 0.15  # of a parameter's trained span: how far a rough check casts doubt


def _ranges(model: Model, row: Floats, reach: float = 0.0) -> dict[str, tuple[float, float]]:
    """Around the parameters of a row, by at least `reach` times their trained spans."""
    ranges = {}
    for item, value in zip(model.inputs, row.tolist(), strict=True):
        if item.settable:
            span = item.trained[1] - item.trained[0]
            margin = 0 if item.levels else max(SAME_RECIPE * abs(value), reach * span)
            ranges[item.name] = (value - margin, value + margin)
    return ranges


def _room(model: Model) -> int:
    """How many more measured settings the image can hold."""
    parameters = sum(item.settable for item in model.inputs)
    most = min(MAX_MEASURED_SETTINGS, MAX_SETTING_RANGES // parameters) if parameters else 0
    return max(most - len(model.measured_settings), 0)


def _recipes(model: Model, values: Floats, rows: Mask) -> Iterator[tuple[MeasuredSetting, Mask]]:
    """Each recipe among the marked rows, and which of them it holds."""
    rows = rows.copy()
    for _ in range(MAX_MEASURED_SETTINGS):
        if not rows.any():
            return
        first = rows.argmax()
        recipe = MeasuredSetting(_ranges(model, values[first]))
        held = rows & is_within(model, recipe, values)
        held[first] = True
        rows &= ~held
        yield recipe, held


def _in_rough_setting(model: Model, values: Floats) -> Mask:
    rough = np.array([setting.rough for setting in model.measured_settings] + [False])
    return rough[setting_indices(model, values)]


def with_checked_recipes(model: Model, values: Floats) -> Model:
    """Gives an entry to each recipe that was checked more than once and has none. No estimate changes."""
    unlisted = setting_indices(model, values) < 0
    found = sorted(_recipes(model, values, unlisted), key=lambda pair: -pair[1].sum())
    repeated = [recipe for recipe, held in found if held.sum() > 1][: _room(model)]
    return replace(model, measured_settings=(*model.measured_settings, *repeated))


def with_rough_marks(model: Model, values: Floats, ra: Floats, rough: Mask) -> Model:
    """Marks the settings near a recipe whose checks were mostly `rough`; clears one that was run again."""
    was_rough, cleared, marked = _in_rough_setting(model, values), [], []
    for recipe, held in _recipes(model, values, was_rough):
        ratio = np.median(ra[held] / float_ra(model, values[held]))
        if ratio <= model.interval[1] and not rough[held].any():
            offset = model.measured_settings[setting_indices(model, values[held])[0]].offset
            cleared.append(replace(recipe, offset=offset))
    for recipe, held in _recipes(model, values, rough & ~was_rough):
        if 2 * held.sum() > is_within(model, recipe, values).sum():
            marked.append((recipe, MeasuredSetting(_ranges(model, values[held][0], NEAR), rough=True)))
    # The recipe itself goes first, to overrule any entry that it had. Its surroundings go last, so that
    # they overrule no recipe that measured as it should.
    room = _room(model)
    marked = marked[: room // 2]
    first = [replace(recipe, rough=True) for recipe, _ in marked] + cleared[: room - 2 * len(marked)]
    return replace(model, measured_settings=(*first, *model.measured_settings, *(near for _, near in marked)))
