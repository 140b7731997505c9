"""Users' settings as arguments of a command, and the board's refusals in their words."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from roughcast.data.cells import parse_number
from roughcast.data.names import listing, matches
from roughcast.data.units import standard_unit, unit_key
from roughcast.device.link import MEANINGS, Refusal
from roughcast.device.messages import Info, InputInfo
from roughcast.device.wire import UNSET, escape
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.commands import ERRORS
from roughcast_codegen.tables.limits import MAX_PART_BYTES

JobValues = Mapping[str, object]

LIMITS = ("ra_min", "ra_max")
OWN_NAMES = (*LIMITS, "part", "recipe")
USERS_FAULTS = {error.name for error in ERRORS if error.users_fault}


def _parameter(info: Info, name: str) -> InputInfo | None:
    known = {item.name: item for item in info.parameters}
    found = [] if name in OWN_NAMES and name not in known else matches(name, list(known), {})
    return known[found[0]] if len(found) == 1 else None


def _without_unit(text: str, quantity: str, wanted: str) -> str:
    """A number in the wanted unit, if it can be had. Anything else is for the board to refuse."""
    number = parse_number(text)
    if not number or not number.unit or (value := number.value(".")) is None:
        return text
    unit, factor = standard_unit(quantity, number.unit)
    return f"{value * factor:.12g}" if unit_key(unit) == unit_key(wanted or unit) else text


def _pair(info: Info, name: str, value: object, by_number: bool) -> tuple[str, str]:
    item = _parameter(info, name)
    text = (
        "" if value is None else str(int(value) if isinstance(value, float) and value.is_integer() else value)
    )
    if item and not item.levels:
        text = _without_unit(text, item.name, item.unit)
    elif not item and name.lower() in LIMITS:
        text = "" if text.lower() == "none" else _without_unit(text, "Ra", "um")
    if not (item and by_number):
        return escape(item.name if item else name), escape(text) or UNSET
    sent = f"@{item.levels.index(text) + 1}" if text in item.levels else escape(text) or UNSET
    return f"@{info.parameters.index(item) + 1}", sent


def _advice(info: Info, cause: str, item: InputInfo | None) -> str:
    if cause == "unknown_name":
        return f"; it takes {listing([*(known.name for known in info.parameters), *OWN_NAMES])}"
    if cause == "unknown_level" and item:
        return f"; it knows {listing(list(item.levels))}"
    if cause == "bad_number" and item:
        return f"; the model covers {item.low:g} to {item.high:g} {item.unit}".rstrip()
    if cause == "limit_implausible" and info.ra_range:
        return " (trained on {:g} to {:g} um; write microinches as 32uin)".format(*info.ra_range)
    return f"; a part id may have {MAX_PART_BYTES} bytes" if cause == "bad_text" and not item else ""


@contextmanager
def arguments_for(info: Info, settings: JobValues, by_number: bool = True) -> Iterator[list[str]]:
    """By number, 32 long names fit in a line; by name, a recipe outlives its model."""
    sent = {name: _pair(info, name, value, by_number) for name, value in settings.items()}
    guard = [f"@model={info.model}"] if by_number and info.model else []
    try:
        yield guard + ["=".join(pair) for pair in sent.values()]
    except Refusal as refusal:
        if refusal.cause not in USERS_FAULTS:
            raise
        named = [name for name, (key, _) in sent.items() if refusal.name in (key, name)]
        culprits = named or [name for name in settings if name.lower() in LIMITS] or list(settings)
        what = ", ".join(f"{name}={settings[name]}" for name in culprits)
        if refusal.name and not named and "recipe" in settings:
            what, named = f"{refusal.name} in recipe {settings['recipe']}", [refusal.name]
        advice = _advice(info, refusal.cause, _parameter(info, named[0]) if named else None)
        raise InputError(f"{what}: {MEANINGS[refusal.cause]}{advice}") from None
