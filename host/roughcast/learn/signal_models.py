"""Measured inputs, estimated from the settings: a pass that is only being planned has no forces yet."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from roughcast.core.network import columns
from roughcast.learn.problem import Floats
from roughcast_codegen.model import Input

_MAX_RESIDUALS = 32
_RIDGE = 1e-2
_DECIMALS = 6


def _terms(settings: Sequence[Input], values: Floats) -> Floats:
    scaled = [columns(settings, values)] if settings else []
    return np.column_stack([np.ones(len(values)), *scaled])


def fit_stand_ins(inputs: Sequence[Input], values: Floats) -> dict[str, Any] | None:
    """A linear fit in the network's own scaling, so mostly a power law, and some of its leave-one-out misses.

    The misses keep what the settings do not explain, such as wear, and how the inputs vary together.
    """
    is_set = np.array([item.settable for item in inputs])
    if is_set.all():
        return None
    measured = [item for item in inputs if not item.settable]
    x = _terms([item for item in inputs if item.settable], values[:, is_set])
    y = columns(measured, values[:, ~is_set])
    solver = np.linalg.solve(x.T @ x + _RIDGE * np.eye(x.shape[1]), x.T)
    leverage = np.einsum("ij,ji->i", x, solver)
    misses = (y - x @ (solver @ y)) / np.maximum(1 - leverage, 0.2)[:, None]
    kept = np.random.default_rng(0).permutation(len(y))[:_MAX_RESIDUALS]
    return {
        "inputs": [item.name for item in measured],
        "weights": np.round(solver @ y, _DECIMALS).tolist(),
        "misses": np.round(misses[kept], _DECIMALS).tolist(),
    }


def with_stand_ins(inputs: Sequence[Input], stand_ins: Mapping[str, Any], values: Floats) -> Floats:
    """(variants, rows, inputs): the rows with the expected measurements first, and then with each miss."""
    is_set = np.array([item.name not in stand_ins["inputs"] for item in inputs])
    x = _terms([item for item, given in zip(inputs, is_set, strict=True) if given], values[:, is_set])
    misses = np.pad(np.array(stand_ins["misses"], float), ((1, 0), (0, 0)))
    scaled = x @ np.array(stand_ins["weights"], float) + misses[:, None]
    variants = np.repeat(values[None], len(misses), axis=0)
    for place, column in zip(np.flatnonzero(~is_set).tolist(), np.moveaxis(scaled, 2, 0), strict=True):
        raw = inputs[place].centre + inputs[place].scale * column
        variants[:, :, place] = np.exp(raw) if inputs[place].log else raw
    return variants
