"""Models with seeded random weights, for tests that need no training."""

from dataclasses import replace

import numpy as np

from roughcast_codegen.model import Chain, Input, MeasuredSetting, Model, Network, Novelty
from roughcast_codegen.tables.features import FEATURES


def parameter(name, low=1.0, high=10.0, unit="", log=True):
    ends = np.log([low, high]) if log else np.array([low, high])
    centre, scale = float(ends.mean()), float(np.ptp(ends) / 2) or 1.0
    return Input(
        name, "parameter", unit, log=log, centre=centre, scale=scale, trained=(low, high), valid=(low, high)
    )


def category(name, *levels):
    return Input(name, "category", levels=levels)


def feature(name):
    """With a range wide enough for any ordinary pass."""
    unit = next(entry.unit for entry in FEATURES if entry.name == name)
    low, high = (0.01, 5000.0) if unit else (0.0, 1.0)
    scaled = vars(parameter(name, low, high, unit, log=bool(unit)))
    return Input(**scaled | {"kind": "feature", "feature": name})


def random_model(inputs, hidden=5, output="exp", seed=0, chain=None, **changes):
    """Gives Ra near 1 um with an interval of +-10 %; no combination within the ranges is novel."""
    random = np.random.default_rng(seed)
    width = sum(item.width for item in inputs)

    def weights(count, size):
        return tuple(random.normal(0, size, count).tolist())

    network = Network(
        hidden_weights=tuple(weights(width, 1.5) for _ in range(hidden)),
        hidden_biases=weights(hidden, 1),
        output_weights=weights(hidden, 1 / (1 + hidden) ** 0.5),
        linear_weights=weights(width, 0.5 / width**0.5),
        output_bias=0.1,
        output=output,
        offset={"exp": 0.0, "linear": 1.0, "sigmoid": 0.5}[output],
        span={"exp": 0.3, "linear": 0.15, "sigmoid": 1.0}[output],
    )
    whitening = tuple((0.0,) * row + (1.0,) for row in range(width))
    novelty = Novelty((0.0,) * width, whitening, 2 * width**0.5)
    fields = {"interval": (0.9, 1.1), "novelty": novelty, "ra_range": (0.3, 3.0), "chain": chain or Chain()}
    return Model(tuple(inputs), network, **fields | changes)


def counter(name="since_dressing"):
    return replace(parameter(name, 1.0, 9.0), kind="counter")


def with_measured_settings(model, count=6, seed=0):
    """Overlapping boxes over the first two inputs, which must be settable. Every third is rough."""
    random, settings = np.random.default_rng(seed), []
    for index, corners in enumerate(np.sort(random_values(model, 2 * count, seed).reshape(count, 2, -1), 1)):
        named = model.inputs[: 1 + index % 2]
        ranges = {item.name: tuple(ends) for item, ends in zip(named, corners.T.tolist(), strict=False)}
        interval = (0.8, 1.3) if index % 2 else None
        settings.append(MeasuredSetting(ranges, float(random.normal(0, 0.3)), interval, index % 3 == 0))
    return replace(model, measured_settings=tuple(settings), quantity="Rz")


def random_values(model, rows, seed=0):
    random = np.random.default_rng(seed)
    return np.column_stack(
        [
            random.integers(len(item.levels), size=rows)
            if item.levels
            else random.uniform(*item.trained, rows)
            for item in model.inputs
        ]
    ).astype(float)
