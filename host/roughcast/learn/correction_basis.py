"""The columns that a correction is made of. Each is a part of the network, so a board runs the result."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from roughcast.core.network import activations, columns, network_ra, setting_indices
from roughcast.learn.correction import Design
from roughcast.learn.problem import Floats
from roughcast_codegen.model import Model

MIXED_ROWS = 2000  # that a network with another output is refitted on
RIDGE = 1e-6  # keeps that refit's weights finite where columns are collinear
MIN_SPREAD = 1e-6  # a column that varies less is constant


def _units(model: Model, values: Floats) -> Floats:
    """What the output layer weighs: the columns, and then the hidden units."""
    x = columns(model.inputs, values)
    return np.column_stack([x, activations(model.network, x)])


def _with_output_layer(model: Model, bias: float, weights: Floats) -> Model:
    """A model whose ln Ra is `bias` plus `weights` times its units."""
    linear, output = np.split(weights, [len(model.network.linear_weights)])
    network = replace(
        model.network,
        output="exp",
        offset=float(bias),
        span=1.0,
        output_bias=0.0,
        linear_weights=tuple(linear.tolist()),
        output_weights=tuple(output.tolist()),
    )
    return replace(model, network=network)


def with_log_output(model: Model, rows: Floats) -> Model:
    """The papers' networks give Ra itself. This refits their output layer to its logarithm, near `rows`."""
    if model.network.output == "exp":
        return model
    random = np.random.default_rng(0)
    first, second = rows[random.integers(len(rows), size=(2, MIXED_ROWS))]
    share = random.random((MIXED_ROWS, 1)) * [not item.levels for item in model.inputs]
    values = first + share * (second - first)
    units, log_ra = _units(model, values), np.log(network_ra(model, values))
    centred = units - units.mean(axis=0)
    penalty = RIDGE * len(units) * np.eye(units.shape[1])
    weights = np.linalg.solve(centred.T @ centred + penalty, centred.T @ log_ra)
    return _with_output_layer(model, log_ra.mean() - units.mean(axis=0) @ weights, weights)


class Basis:
    """A shift, a gain, a slope for each unit, and an offset for each of `recipes`.

    The model has a logarithmic output. The columns are centred and scaled over `rows`, where it has been.
    `recipes` are indices of its measured settings.
    """

    def __init__(self, model: Model, rows: Floats, recipes: Sequence[int]) -> None:
        self._model, self.recipes = model, list(recipes)
        network, units = model.network, _units(model, rows)
        self._weights = network.span * np.array([*network.linear_weights, *network.output_weights])
        self._centre = units.mean(axis=0)

        kinds = [
            "parameters" if item.settable else "signals" for item in model.inputs for _ in range(item.width)
        ]
        terms = np.array(kinds + ["hidden"] * len(network.hidden_weights))
        spread = units.std(axis=0)
        spread[terms == "signals"] *= np.sqrt(np.sum(terms == "signals"))
        spread[terms == "hidden"] = np.linalg.norm(spread[terms == "hidden"])
        self._scales = np.where(spread > MIN_SPREAD, 1 / np.maximum(spread, MIN_SPREAD), 0)
        self._terms = ("shift", "gain", *terms.tolist(), *["recipes"] * len(recipes))

    def design(self, values: Floats) -> Design:
        units = _units(self._model, values) - self._centre
        in_recipe = setting_indices(self._model, values)[:, None] == self.recipes
        x = np.column_stack([np.ones(len(units)), units @ self._weights, units * self._scales, in_recipe])
        return Design(x, self._terms)

    def corrected(self, weights: Floats) -> Model:
        """The model whose ln Ra is greater by these weights times the design."""
        (shift, gain), slopes, offsets = np.split(weights, [2, 2 + len(self._scales)])
        change, network = gain * self._weights + slopes * self._scales, self._model.network
        bias = network.offset + network.span * network.output_bias + shift - change @ self._centre
        settings = list(self._model.measured_settings)
        for index, offset in zip(self.recipes, offsets.tolist(), strict=True):
            settings[index] = replace(settings[index], offset=settings[index].offset + offset)
        model = _with_output_layer(self._model, bias, self._weights + change)
        return replace(model, measured_settings=tuple(settings))
