"""Small learning problems whose truth is known."""

from dataclasses import replace
from importlib.resources import files
from itertools import product

import numpy as np
import pandas as pd

from roughcast.learn.problem import Problem, TrainerOptions
from roughcast_codegen.model import Input

QUICK = TrainerOptions(iterations=10)  # the default trainer, with a student that hardly studies
LEVELS = ((100, 150, 200), (0.1, 0.15, 0.25), (0.5, 1, 1.5))


def problem_of(ra, groups=None, order=None, signals=(), **columns):
    inputs = tuple(Input(name, "signal" if name in signals else "parameter") for name in columns)
    values = np.column_stack(list(columns.values())).astype(float)
    return Problem(
        inputs, values, np.asarray(ra, float), np.arange(len(ra)) if groups is None else groups, order
    )


def with_input(problem, item, values):
    return replace(problem, inputs=(*problem.inputs, item), values=np.column_stack([problem.values, values]))


def milling():
    """All 54 runs."""
    with (files("roughcast.data") / "end-milling.csv").open() as stream:
        frame = pd.read_csv(stream).drop(columns="run")
    return problem_of(frame.pop("Ra"), **frame)


def turning_ra(speed, feed, wear=0.0):
    return (40 * feed**2 + 0.4 * (150 / speed) ** 2) * (1 + 0.5 * wear)


def turning(seed=0, replicates=1, settings=None, scatter=0.04):
    """Three parameters, and six collinear signals that show a wear on which Ra also depends."""
    rng = np.random.default_rng(seed)
    if settings is None:
        settings = np.tile(list(product(*LEVELS)), (replicates, 1))
    speed, feed, depth = np.transpose(settings)
    wear = rng.random(len(speed))

    def noise(size):
        return rng.lognormal(0, size, len(speed))

    force = 1500 * feed**0.75 * depth * (1 + 0.6 * wear) * noise(0.03)
    signals = {
        "force": force,
        "rms": force * noise(0.002),
        "thrust": 0.4 * force * (1 + wear) * noise(0.03),
        "centroid": speed / 3 * noise(0.05),
        "share": (0.1 + 0.1 * wear) * noise(0.15),
        "skew": rng.normal(0, 0.3, len(speed)),
    }
    groups = np.unique(settings, axis=0, return_inverse=True)[1].ravel()
    ra = turning_ra(speed, feed, wear) * noise(scatter)
    return problem_of(ra, groups, signals=signals, speed=speed, feed=feed, depth=depth, **signals)
