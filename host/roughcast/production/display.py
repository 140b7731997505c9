"""A view in the operator's words and unit. The page and the terminal both show a `Display`."""

import math
import time
from dataclasses import dataclass

from roughcast.core.reading import Reading, describe_forecast
from roughcast.device.messages import Job
from roughcast.production import advice
from roughcast.production.state import CheckEntry, PassEntry, View
from roughcast.production.units import MICROMETRE, Unit, unit_named

OLD_AFTER_S = 900  # by then the part has left the machine, and a green screen would vouch for another
SAME_VALUE = 0.02  # a control that reports its actual speeds and feeds moves them by less than this
STATE_WORDS = {
    "no_link": "NO LINK",
    "air": "READY",
    "cutting": "CUTTING",
    "inhibited": "INHIBITED",
    "fault": "FAULT",
    "no_model": "NO MODEL",
    "storing": "SAVING",
}
VERDICT_WORDS = {
    "ok": "OK",
    "high": "TOO ROUGH",
    "low": "TOO SMOOTH",
    "measure": "MEASURE",
    "none": "NO LIMIT SET",
}


@dataclass(frozen=True)
class Display:
    """Text that is ready to show."""

    word: str
    tone: str  # what the colour means: a verdict, a state or "old"
    quantity: str
    figure: str
    unit: str
    details: list[str]  # to stand under the figure, the most important first
    action: str  # what to do about the verdict or the state
    reasons: list[str]  # what to do about each flag or fault
    limit: str  # of the job, in the unit that was typed; empty if there is none
    limit_kind: str  # "max", "min" or "range"
    limit_unit: str
    forecast: str


def same_job(one: Reading | Job, other: Reading | Job) -> bool:
    """Whether two have the same recipe, lot, limits and parameters. The part may differ."""

    def same(value: float | str, counterpart: float | str) -> bool:
        if isinstance(value, str) or isinstance(counterpart, str):
            return value == counterpart
        return math.isclose(value, counterpart, rel_tol=SAME_VALUE)

    # A job numbers a recipe that has no name, and a reading holds that number as text.
    labels = [(str(job.recipe), job.lot, job.ra_min_um, job.ra_max_um) for job in (one, other)]
    return (
        labels[0] == labels[1]
        and one.parameters.keys() == other.parameters.keys()
        and all(same(value, other.parameters[name]) for name, value in one.parameters.items())
    )


def measured_verdict(reading: Reading, measured_um: float) -> str:
    """A measurement against the limits that its pass was cut to."""
    if reading.ra_max_um and measured_um > reading.ra_max_um:
        return "high"
    if reading.ra_min_um and measured_um < reading.ra_min_um:
        return "low"
    return "ok" if reading.ra_min_um or reading.ra_max_um else "none"


def shown_unit(view: View, chosen: Unit | None) -> Unit:
    """Unless one was chosen, readings are in the unit of the limit that they stand beside."""
    return chosen or (unit_named(view.job.unit) if view.job else MICROMETRE)


def describe_age(seconds: float) -> str:
    for name, length_s in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= length_s:
            return f"{seconds // length_s:.0f} {name} ago"
    return f"{max(seconds, 0) // 1:.0f} s ago"


def describe_check(check: CheckEntry, unit: Unit) -> str:
    """What became of a check, in a sentence or two."""
    if check.measured_um is None:
        return f"The check of pass {check.number} was taken back."
    outcome = {
        True: f"Estimates are now corrected by {100 * ((check.correction or 1) - 1):+z.0f} %.",
        False: "That contradicts the model: there is no OK until another check agrees.",
        None: "It is recorded, but the board has no estimate of that pass to learn from.",
    }[check.agrees]
    estimate = f", against an estimate of {unit.figure(check.estimate_um)}" if check.estimate_um else ""
    return f"Pass {check.number} measured {unit.figure(check.measured_um)} {unit.label}{estimate}. {outcome}"


def _limits(job: Reading | Job | None, unit: Unit) -> tuple[str, str]:
    """The kind of limit, and its figures."""
    lower, upper = (job.ra_min_um, job.ra_max_um) if job else (None, None)
    kind = "range" if lower and upper else "min" if lower else "max"
    return kind, "–".join(unit.limit(limit) for limit in (lower, upper) if limit)


def _last_pass(view: View) -> PassEntry | None:
    """The board's newest pass, while it is current or has only been overtaken by a new job."""
    if not view.trend or (last := view.trend[-1]).position != view.position:
        return None
    if view.reading:
        return last if view.reading.final else None
    return last if view.state == "air" and view.job and not same_job(last.reading, view.job) else None


def _judgement(reading: Reading, measured_um: float | None, check_disagrees: bool) -> tuple[str, str, str]:
    """The word, the tone and the action for a reading."""
    if not reading.final:
        return "CUTTING: SO FAR", "cutting", advice.STATE_ADVICE["cutting"]
    if measured_um:
        verdict = measured_verdict(reading, measured_um)
        return VERDICT_WORDS[verdict], verdict, advice.MEASURED_ADVICE[verdict]
    if reading.ra_um is None:
        return f"NO {reading.quantity}", "fault", advice.VERDICT_ADVICE["measure"]
    # A check of an earlier pass may have contradicted the model since this one was judged.
    doubted = (reading.verdict == "none" and reading.flags) or (reading.verdict == "ok" and check_disagrees)
    verdict = "measure" if doubted else reading.verdict
    return VERDICT_WORDS[verdict], verdict, advice.VERDICT_ADVICE[verdict]


def _details(reading: Reading, measured_um: float | None, age_s: float | None, unit: Unit) -> list[str]:
    lines = []
    if measured_um:
        lines.append(f"measured; the estimate was {unit.figure(reading.ra_um)}")
    elif reading.ra_um:
        lines.append(f"90 % within {unit.figure(reading.low_um)} to {unit.figure(reading.high_um)}")
    about = [f"pass {reading.number}"]
    about += [] if age_s is None else [describe_age(age_s)]
    about += [f"part {reading.part}"] if reading.part else []
    return [*lines, "  ·  ".join(about)]


def _job_warnings(view: View) -> list[str]:
    """What is wrong with the job, before a part is cut to it."""
    if not (view.info and view.job and view.state == "air"):
        return []
    parameters = view.job.parameters
    return advice.unset_advice(view.info, parameters) + advice.range_advice(view.info, parameters, {})


def display(view: View, chosen_unit: Unit | None = None) -> Display:
    """What a screen should show now."""
    unit, last = shown_unit(view, chosen_unit), _last_pass(view)
    reading = last.reading if last else view.reading
    measured_um = view.checks.get(last.position) if last else None
    age_s = time.time() - last.cut_s if last else None
    if reading is None:
        word, tone, action = STATE_WORDS[view.state], view.state, advice.STATE_ADVICE[view.state]
        details, reasons = [], [*map(advice.flag_advice, view.faults), *_job_warnings(view)]
    else:
        word, tone, action = _judgement(reading, measured_um, view.check_disagrees)
        details = _details(reading, measured_um, age_s, unit)
        reasons = advice.reading_advice(reading, view.info)
    if last and view.job and not same_job(last.reading, view.job):
        kind, figures = _limits(last.reading, unit)
        its_limit = f", which had {kind} {figures} {unit.label}" if figures else ""
        action = f"The job has changed since this part{its_limit}. {'' if tone == 'ok' else action}".rstrip()
        word, tone, reasons = f"OLD: {word}", "old", _job_warnings(view)
    elif age_s and tone == "ok" and age_s > OLD_AFTER_S:
        word, tone, action = f"OLD: {word}", "old", advice.STATE_ADVICE["air"]
    if view.state == "no_link":
        action, reasons = "", [action]
    elif view.check_disagrees:
        reasons.append(advice.flag_advice("check_disagrees"))
    typed_unit = shown_unit(view, None)
    limit_kind, limit = _limits(view.job, typed_unit)
    return Display(
        word=word,
        tone=tone,
        quantity=reading.quantity if reading else view.info.quantity if view.info else "Ra",
        figure=unit.figure(measured_um or (reading.ra_um if reading else None)),
        unit=unit.label,
        details=details,
        action=action,
        reasons=reasons,
        limit=limit,
        limit_kind=limit_kind,
        limit_unit=typed_unit.label,
        forecast="" if view.parts_left is None else describe_forecast(view.parts_left),
    )
