"""What the operator's page is sent: one machine's screen, with its trend, as JSON."""

from dataclasses import asdict
from typing import Any

from roughcast.data.units import split_unit
from roughcast.device.messages import InputInfo, Recipe
from roughcast.production.advice import input_unit
from roughcast.production.display import display, measured_verdict, same_job, shown_unit
from roughcast.production.state import PassEntry, View
from roughcast.production.units import Unit, unit_named


def _setting(item: InputInfo, value: float | str) -> str:
    """Such as "depth 80 µm" for depth_um."""
    if isinstance(value, str):
        return f"{item.name} {value}"
    name = split_unit(item.name)[0] if item.unit else item.name
    return f"{name.replace('_', ' ')} {value:g} {input_unit(item)}".rstrip()


def _job(view: View) -> dict[str, Any] | None:
    if not (view.job and view.info):
        return None
    values = view.job.parameters
    settings = [_setting(item, values[item.name]) for item in view.info.parameters if item.name in values]
    return asdict(view.job) | {"settings": settings}


def _trend_point(entry: PassEntry, previous: PassEntry | None, view: View, unit: Unit) -> dict[str, Any]:
    reading, measured_um = entry.reading, view.checks.get(entry.position)
    recounted = previous is not None and reading.since_dressing <= previous.reading.since_dressing
    return entry.to_json() | {
        "figure": unit.figure(reading.ra_um),
        "measured_um": measured_um,
        "measured_figure": measured_um and unit.figure(measured_um),
        "measured_verdict": measured_um and measured_verdict(reading, measured_um),
        # The count starts again at a boot too, which is no dressing.
        "dressed": previous is not None and recounted and previous.boot == entry.boot,
        "new_job": previous is not None and not same_job(previous.reading, reading),
    }


def recipe_state(recipe: Recipe) -> dict[str, Any]:
    """A recipe's button: its limits in the unit that they were typed in, and then its parameters."""
    unit, values = unit_named(recipe.unit), dict(recipe.values)
    limits = [
        f"{end} {unit.limit(float(limit))} {unit.label}"
        for end in ("min", "max")
        if (limit := values.pop(f"ra_{end}", None))
    ]
    return {"name": str(recipe.key), "settings": limits + [" ".join(pair) for pair in values.items()]}


def overview_state(machine: str, view: View, chosen_unit: Unit | None) -> dict[str, Any]:
    """What a machine's card in the overview shows."""
    return {"machine": machine, "state": view.state, "job": _job(view), **asdict(display(view, chosen_unit))}


def page_state(machine: str, view: View, chosen_unit: Unit | None) -> dict[str, Any]:
    """What a machine's own screen shows."""
    unit = shown_unit(view, chosen_unit)
    neighbours = zip(view.trend, (None, *view.trend), strict=False)
    return overview_state(machine, view, chosen_unit) | {
        "reading": view.reading and view.reading.to_json(),
        "trend": [_trend_point(entry, previous, view, unit) for entry, previous in neighbours],
        "job_changed": bool(view.trend and view.job and not same_job(view.trend[-1].reading, view.job)),
        "um_per_unit": unit.micrometres,
        "since_dressing": view.since_dressing,
        "parts_left": view.parts_left,
        "correction": view.correction,
        "simulated": any(entry.simulated for entry in view.trend),
    }
