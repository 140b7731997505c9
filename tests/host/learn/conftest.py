from importlib.resources import files
from itertools import product

import numpy as np
import pandas as pd
import pytest

from roughcast.data.tables import read_table
from roughcast.learn.dataset.build import build_dataset
from roughcast.learn.dataset.choices import Choices


@pytest.fixture(scope="session")
def milling():
    return files("roughcast.data") / "end-milling.csv"


@pytest.fixture
def turning():
    """A made-up 3x3x3 experiment, in standard order."""
    levels = product((100, 150, 200), (0.1, 0.2, 0.3), (0.5, 1.0, 1.5))
    frame = pd.DataFrame(levels, columns=["speed", "feed", "depth"])
    scatter = np.random.default_rng(0).normal(0, 0.05, len(frame))
    return frame.assign(Ra=(40 * frame.feed * frame.depth**0.3 / frame.speed**0.3 * np.exp(scatter)).round(3))


@pytest.fixture
def noise():
    """Factors near one."""
    random = np.random.default_rng(1)
    return lambda rows, size=0.05: np.exp(random.normal(0, size, len(rows)))


@pytest.fixture
def save(tmp_path):
    def write(frame, name="table.csv"):
        frame.to_csv(tmp_path / name, index=False)
        return tmp_path / name

    return write


@pytest.fixture
def dataset(save):
    """Of a DataFrame or a path."""

    def build(table, **choices):
        path = save(table) if isinstance(table, pd.DataFrame) else table
        return build_dataset(read_table(path), Choices(**choices))

    return build
