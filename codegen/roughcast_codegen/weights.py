"""Rounds a model's weights to 16 bits where that provably costs little, and otherwise to 32."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Input, Model, Network, Novelty
from roughcast_codegen.native import lib
from roughcast_codegen.quantise import shift_for

MAX_RA_ERROR = 0.0015
MAX_NOVELTY_ERROR = 0.01  # of the bound
MIN_SHIFT = 8  # with fewer fraction bits, rounding a weight would show in Ra
SHORT_BITS = 15
STEEPEST_SIGMOID = 0.25

FloatRows = Sequence[Sequence[float]]


class Rows(NamedTuple):
    """Each row is a bias and then its weights, times 2**shift."""

    rows: list[list[int]]
    shift: int

    def errors(self, exact: FloatRows, sizes: Sequence[float]) -> list[float]:
        """The most that rounding can move each row's sum, where its terms are within `sizes`."""
        return [
            sum(abs(a / 2.0**self.shift - b) * size for a, b, size in zip(row, true, sizes, strict=False))
            for row, true in zip(self.rows, exact, strict=True)
        ]


class Weights(NamedTuple):
    hidden: Rows
    output: Rows
    novelty: Rows
    short: bool


def _hidden_rows(network: Network) -> FloatRows:
    return [(bias, *row) for bias, row in zip(network.hidden_biases, network.hidden_weights, strict=True)]


def _output_rows(network: Network) -> FloatRows:
    """For an exp output, the row takes in the span and gives a logarithm to base 2."""
    factor = network.span / math.log(2) if network.output == "exp" else 1
    return [
        [
            factor * weight
            for weight in (network.output_bias, *network.linear_weights, *network.output_weights)
        ]
    ]


def _novelty_rows(novelty: Novelty) -> FloatRows:
    """The mean is folded into each row's bias."""
    return [
        (-math.fsum(w * m for w, m in zip(row, novelty.mean, strict=False)), *row)
        for row in novelty.whitening
    ]


def _rounded(rows: FloatRows, bits: int) -> Rows:
    largest = max((abs(number) for row in rows for number in row), default=1.0)
    shift = shift_for(largest * (1 + 2.0**-bits), bits)  # so that it cannot round up out of range
    return Rows([[round(number * 2.0**shift) for number in row] for row in rows], shift)


def _largest_columns(item: Input) -> list[float]:
    if item.levels:
        return [1.0] * item.width
    ends = [math.log(end) if end > 0 else -math.inf for end in item.valid] if item.log else item.valid
    return [min(max(abs(end - item.centre) for end in ends) / item.scale, 128)]


def _is_close(model: Model, short: Weights, exact: Sequence[FloatRows]) -> bool:
    """Bounds the effect of rounding over all inputs within their valid ranges."""
    network, (hidden, output, novelty) = model.network, exact
    columns = [1.0, *(size for item in model.inputs for size in _largest_columns(item))]
    [error] = short.output.errors(output, columns + [1.0] * len(hidden))
    for weight, moved in zip(output[0][len(columns) :], short.hidden.errors(hidden, columns), strict=True):
        error += abs(weight) * STEEPEST_SIGMOID * moved
    linear = abs(network.span) / model.ra_range[0]
    slope = {"exp": math.log(2), "linear": linear, "sigmoid": STEEPEST_SIGMOID * linear}[network.output]
    distance = math.hypot(*short.novelty.errors(novelty, columns))
    return error * slope <= MAX_RA_ERROR and distance <= MAX_NOVELTY_ERROR * model.novelty.bound


def quantise_weights(model: Model) -> Weights:
    exact = (_hidden_rows(model.network), _output_rows(model.network), _novelty_rows(model.novelty))
    for name, rows in zip(Weights._fields, exact, strict=False):
        if not all(abs(number) < 2 ** (lib.RC_WEIGHT_BITS - MIN_SHIFT) for row in rows for number in row):
            raise InputError(f"the {name} weights are too large for a board; train again with a lower rate")

    def rounded(bits: int) -> Weights:
        hidden, output, novelty = (_rounded(rows, bits) for rows in exact)
        return Weights(hidden, output, novelty, bits == SHORT_BITS)

    short = rounded(SHORT_BITS)
    fits = min(group.shift for group in short[:3]) >= 0
    return short if fits and _is_close(model, short, exact) else rounded(lib.RC_WEIGHT_BITS)
