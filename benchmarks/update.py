"""`RaRegressor.update` on real experiments that were run again after a change, and on those that were not.

    python benchmarks/update.py [--json] [--tables FOLDER] [EXPERIMENT...]

changes    trained before a change of material, insert or wear; six random rows after it are the checks
unchanged  trained on half of a table's groups; six random rows of the other half are the checks

Each is scored on the rows that were not checks, over 20 draws. Errors and coverage are fractions.
"""

import json
from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import problems

from roughcast import RaRegressor

CHECKS, DRAWS = 6, 20
MIN_ROWS = 27  # of a table that is split in half

# A table and its twin in ../changes, or a table's column with its values before and after.
TWINS = {"chinchanikar-turning": "chinchanikar-45hrc", "keblouti-turning": "keblouti-uncoated"}
SPLITS = (
    *(("hannover-turning", "hardness_HV", *pair) for pair in ((175, 300), (300, 102), (102, 175))),
    ("aisi-12l14-turning", "worn", 0, 1),
    *(("kassel-turning", "HV", *pair) for pair in ((400, 600), (600, 400))),
)


class Pair(NamedTuple):
    name: str
    before: pd.DataFrame
    after: pd.DataFrame
    parameters: list[str]
    signals: list[str]


def scored(pair: Pair) -> dict[str, Any]:
    inputs = pair.parameters + pair.signals
    old, draws = RaRegressor(signals=pair.signals).fit(pair.before[inputs], pair.before["Ra"]), []
    for seed in range(DRAWS):
        shuffled = pair.after.sample(frac=1, random_state=seed)
        checks, rest = shuffled[:CHECKS], shuffled[CHECKS:]
        new = copy(old).update(checks[inputs], checks["Ra"])
        figures = {}
        for when, regressor in (("before", old), ("after", new)):
            low, high = regressor.predict_interval(rest[inputs]).T
            figures[f"error_{when}"] = np.mean(np.abs(regressor.predict(rest[inputs]) / rest["Ra"] - 1))
            figures[f"coverage_{when}"] = rest["Ra"].between(low, high).mean()
        draws.append(figures)
    return {"pair": pair.name, **pd.DataFrame(draws).mean().to_dict()}


def with_summary(pairs: list[Pair]) -> Iterator[dict[str, Any]]:
    """The last row has the geometric mean of the errors, and the mean coverage."""
    rows = pd.DataFrame(map(scored, pairs))
    yield from ({str(key): value for key, value in row.items()} for row in rows.to_dict("records"))
    yield {"pair": "all"} | {
        name: problems.geometric_mean(rows[name]) if name.startswith("error") else float(rows[name].mean())
        for name in rows.columns[1:]
    }


def columns_of(folder: Path) -> dict[str, dict[str, list[str]]]:
    return dict(json.loads((folder / "columns.json").read_text(encoding="utf-8")))


def changes(folder: Path) -> Iterator[dict[str, Any]]:
    columns, pairs = columns_of(folder), []
    for name, twin in TWINS.items():
        one, other = (
            pd.read_csv(folder / f"{name}.csv"),
            pd.read_csv(folder.parent / "changes" / f"{twin}.csv"),
        )
        pairs.append(Pair(f"to {twin}", one, other, columns[name]["parameters"], []))
        pairs.append(Pair(f"from {twin}", other, one, columns[name]["parameters"], []))
    for name, column, *values in SPLITS:
        table = pd.read_csv(folder / f"{name}.csv")
        before, after = (table[table[column] == value] for value in values)
        parameters = [parameter for parameter in columns[name]["parameters"] if parameter != column]
        label = "{}, {} {} to {}".format(name, column, *values)
        pairs.append(Pair(label, before, after, parameters, columns[name]["signals"]))
    return with_summary(pairs)


def unchanged(folder: Path) -> Iterator[dict[str, Any]]:
    pairs = []
    for name, columns in columns_of(folder).items():
        table = pd.read_csv(folder / f"{name}.csv")
        known = np.random.default_rng(0).permutation(table["group"].max() + 1)[table["group"]] % 2 == 0
        if len(table) >= MIN_ROWS:
            pairs.append(Pair(name, table[known], table[~known], columns["parameters"], columns["signals"]))
    return with_summary(pairs)


if __name__ == "__main__":
    problems.run_experiments(__doc__, changes, unchanged)
