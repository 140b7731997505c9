"""Months of simulated grinding through the C gauge: what profilometer checks catch, and what they cost.

    python benchmarks/checks.py [--json] [--seeds N] [lots] [forecast]

lots      1,200 parts a seed. A part is measured only when its verdict is `measure`, and the gauge is not
          told of any change. Each seed has its own model, trained on 27 passes, and its own lots.
forecast  the parts left before dressing, against the parts that were really made within the limit
"""

import argparse
import json
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from roughcast.api.train import train
from roughcast.core.gauge import Gauge
from roughcast.core.reading import Reading
from roughcast.data.job_values import job_of
from roughcast.experiment.campaign import write_campaign
from roughcast.processes.grinder import Grinder
from roughcast.processes.machine_tool import Part
from roughcast_codegen.model import Model

RATE, PARTS = 4000, 1200
LOT_FACTORS = (0.85, 1.3)  # the smoothest and the roughest lot
LIMIT, WIDE_LIMIT = 1.4, 1.6  # times the typical Ra of the recipe
ORDERS = 4  # of the lots, for each seed
USUAL = {"wheel_speed_rpm": 2000, "work_speed_mm_min": 200, "depth_um": 100}
RECIPES = (USUAL, USUAL | {"wheel_speed_rpm": 5000}, USUAL | {"work_speed_mm_min": 500})
PARTS_A_TURN = 18  # of one recipe, where several take turns

Recipe = Mapping[str, float]
Floats = np.ndarray


def in_lots(size: int) -> Callable[[np.random.Generator], Floats]:
    """Lots that are evenly spread from the smoothest to the roughest, in a random order."""
    return lambda random: np.repeat(random.permutation(np.linspace(*LOT_FACTORS, PARTS // size)), size)


@dataclass(frozen=True)
class Scenario:
    factors: Callable[[np.random.Generator], Floats] = field(default=in_lots(100))  # on each part's Ra
    limit: float = LIMIT
    gain: float = 1.0  # of the sensor, once a quarter of the parts are made
    slip: float = 1.0  # the factor on the tenth check, which is mistyped
    checks: bool = True


ONE_RECIPE = {
    "lots of 100, with checks turned off": Scenario(checks=False),
    "lots of 100": Scenario(),
    "lots of 30": Scenario(in_lots(30)),
    "lots of 300": Scenario(in_lots(300)),
    "slow drift": Scenario(lambda random: np.geomspace(*LOT_FACTORS, PARTS)),
    "sensor's gain falls 20 %": Scenario(gain=0.8),
    "one check ten times too high": Scenario(slip=10),
    "one check ten times too low": Scenario(slip=0.1),
    "steady, limit at 1.6": Scenario(lambda random: np.ones(PARTS), WIDE_LIMIT),
}
SEVERAL_RECIPES = {
    "three recipes in turn": Scenario(),
    "three recipes, steady, limit at 1.6": Scenario(lambda random: np.ones(PARTS), WIDE_LIMIT),
}


def trained_model(seed: int) -> Model:
    with TemporaryDirectory() as folder:
        return train(write_campaign(Path(folder), seed, RATE)).model


def wear_curve(recipe: Recipe) -> Floats:
    """The mean true Ra of the first part on a dressing, of the second, and so on."""
    grinder = Grinder(seed=999, rate=RATE)
    parts = [grinder.cut(recipe) for _ in range(90)]
    counts, ra = np.array([(part.since_dressing, part.true_ra_um) for part in parts]).T
    return np.array([ra[counts == count].mean() for count in np.unique(counts)])


def job(model: Model, recipe: Recipe, limit: float) -> Any:
    return job_of(model, {name: f"{value:g}" for name, value in {**recipe, "ra_max": limit}.items()})


def reading_of(gauge: Gauge, part: Part, gain: float = 1.0) -> Reading:
    if part.dressed:
        gauge.dressed()
    frames = part.frames if gain == 1 else np.rint(part.frames * gain).astype(np.int16)
    [reading] = [reading for reading in gauge.push(frames) if reading.final]
    return reading


class Line:
    """One gauge under one scenario. No force shows a lot, so many lines can share one grinder's frames."""

    def __init__(
        self, model: Model, grinder: Grinder, scenario: Scenario, random: np.random.Generator
    ) -> None:
        self.gauge = Gauge(model, RATE, grinder.calibration, checks=scenario.checks)
        self.scenario, self._factors = scenario, scenario.factors(random)
        self.counts: Counter[str] = Counter()

    def judge(self, index: int, part: Part, limit: float) -> None:
        scenario, factor = self.scenario, self._factors[index]
        reading = reading_of(self.gauge, part, scenario.gain if index >= PARTS // 4 else 1)
        bad = part.true_ra_um * factor > limit
        asked = reading.verdict == "measure"
        self.counts.update(
            parts=1,
            bad=int(bad),
            bad_ok=int(bad and reading.verdict == "ok"),
            good_high=int(not bad and reading.verdict == "high"),
            measured=int(asked),
        )
        if asked and scenario.checks:
            slip = scenario.slip if self.counts["measured"] == 10 else 1
            self.gauge.measured(reading.number, part.measured_ra_um * factor * slip)


def run_lines(
    model: Model, seed: int, scenarios: Mapping[str, Scenario], recipes: Sequence[Recipe]
) -> Iterator[tuple[str, Counter[str]]]:
    grinder, typical = Grinder(100 + seed, RATE), [np.median(wear_curve(recipe)) for recipe in recipes]
    lines = [
        (name, Line(model, grinder, scenario, np.random.default_rng([seed, order])))
        for name, scenario in scenarios.items()
        for order in range(ORDERS)
    ]
    limits = {scenario.limit for scenario in scenarios.values()}
    jobs = [
        {k: job(model, recipe, k * ra) for k in limits} for recipe, ra in zip(recipes, typical, strict=True)
    ]
    for index in range(PARTS):
        turn = index // PARTS_A_TURN % len(recipes)
        part = grinder.cut(recipes[turn])
        for _, line in lines:
            line.gauge.set_job(jobs[turn][line.scenario.limit])
            line.judge(index, part, line.scenario.limit * typical[turn])
    return ((name, line.counts) for name, line in lines)


def lots(models: Sequence[Model]) -> Iterator[dict[str, Any]]:
    totals: dict[str, Counter[str]] = {name: Counter() for name in ONE_RECIPE | SEVERAL_RECIPES}
    for seed, model in enumerate(models):
        for scenarios, recipes in ((ONE_RECIPE, [USUAL]), (SEVERAL_RECIPES, RECIPES)):
            for name, counts in run_lines(model, seed, scenarios, recipes):
                totals[name] += counts
    for name, total in totals.items():
        yield {
            "scenario": name,
            "bad": total["bad"] / total["parts"],
            "bad_judged_ok": total["bad_ok"] / max(total["bad"], 1),
            "good_judged_high": total["good_high"] / (total["parts"] - total["bad"]),
            "measured": total["measured"] / total["parts"],
        }


def dressings(
    model: Model, seed: int, recipe: Recipe, limit: float, wears: bool
) -> Iterator[list[tuple[int | None, bool]]]:
    """For each dressing, each part's forecast and whether the part was over the limit."""
    grinder = Grinder(200 + seed, RATE)
    gauge = Gauge(model, RATE, grinder.calibration, job(model, recipe, limit))
    parts: list[tuple[int | None, bool]] = []
    for _ in range(180):
        grinder.wear = grinder.wear if wears else 0.3
        part = grinder.cut(recipe)
        if part.dressed:
            yield parts
            parts = []
        parts.append((reading_of(gauge, part).parts_left, part.true_ra_um > limit))


def forecast(models: Sequence[Model]) -> Iterator[dict[str, Any]]:
    errors, silent, unfounded = [], 0, []
    for recipe in RECIPES:
        curve = wear_curve(recipe)
        for seed, model in enumerate(models):
            for limit in np.quantile(curve, (0.65, 0.85)):
                for parts in dressings(model, seed, recipe, limit, wears=True):
                    good = next((count for count, (_, over) in enumerate(parts) if over), 0)
                    forecasts = [left for left, _ in parts[:good]]
                    errors += [
                        left - (good - made) for made, left in enumerate(forecasts, 1) if left is not None
                    ]
                    silent += forecasts.count(None)
            for parts in dressings(model, seed, recipe, float(np.median(curve)), wears=False):
                unfounded += [left is not None for left, _ in parts]
    yield {
        "scenario": "forecast",
        "within_two_parts": float(np.mean(np.abs(errors) <= 2)),
        "parts_with_one": len(errors) / (len(errors) + silent),
        "given_with_no_wear": float(np.mean(unfounded)),
    }


def main() -> None:
    experiments = {"lots": lots, "forecast": forecast}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("experiments", nargs="*", default=list(experiments), metavar="EXPERIMENT")
    parser.add_argument("--seeds", type=int, default=4)
    parser.add_argument("--json", action="store_true")
    arguments = parser.parse_args()
    models = [trained_model(seed) for seed in range(arguments.seeds)]
    for name in arguments.experiments:
        for row in experiments[name](models):
            figures = (f"{key} {100 * value:.1f} %" for key, value in row.items() if key != "scenario")
            print(
                json.dumps(row) if arguments.json else f"{row['scenario']:38}{', '.join(figures)}", flush=True
            )


if __name__ == "__main__":
    main()
