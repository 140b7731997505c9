"""Reads a job as people type it: `NAME=VALUE` for the model's inputs, the limits, the part, lot and recipe.

The host and the board's client both read through here, so they agree on every value. It needs no NumPy.
"""

import math
import re
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Protocol

from roughcast.data.cells import is_missing, parse_number
from roughcast.data.names import fold, listing, matches
from roughcast.data.units import MICROMETRES, standard_unit, unit_key
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.features import FEATURE_INDEX, FEATURES
from roughcast_codegen.tables.limits import MAX_PART_BYTES

JobValues = Mapping[str, object]

LIMITS = ("ra_min", "ra_max")
LABELS = ("part", "lot", "recipe")
_UNSET_WORDS = ("", "?", "none")


class ModelInput(Protocol):
    """What a model file and a board both say of an input."""

    @property
    def name(self) -> str: ...
    @property
    def unit(self) -> str: ...
    @property
    def levels(self) -> tuple[str, ...]: ...
    @property
    def feature(self) -> str | None: ...
    @property
    def settable(self) -> bool: ...


@dataclass
class JobChange:
    """Only what was named is here, and None unsets it."""

    inputs: dict[str, float | str | None] = field(default_factory=dict)  # by the model's names and levels
    limits_um: dict[str, float | None] = field(default_factory=dict)  # by LIMITS
    labels: dict[str, str | None] = field(default_factory=dict)  # by LABELS
    unit: str = "um"  # or "uin", if a limit was typed so
    typed: dict[str, str] = field(default_factory=dict)  # each pair as it was given, for messages


def number_text(value: float) -> str:
    """The digits that a board is sent, and that the host rounds in the same way."""
    return f"{value:.12g}"


def level_key(text: str) -> str:
    """One spelling for a level, whatever its letter case and spacing."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def level_index(item: ModelInput, text: str) -> int:
    """The place of a level among a category's, from 0."""
    if text in item.levels:
        return item.levels.index(text)
    keys = [level_key(level) for level in item.levels]
    if is_missing(text):
        raise InputError("the value is missing")
    if level_key(text) not in keys:
        raise InputError(f"the model knows {listing(item.levels)}, but not {text!r}")
    return keys.index(level_key(text))


def check_unit(item: ModelInput, unit: str) -> None:
    """Refuses a value in another unit than the input's."""
    if unit and item.unit and unit_key(unit) != unit_key(item.unit):
        raise InputError(f"{item.name!r} is in {unit} here, but the model was trained on {item.unit}")


def find_input_name(inputs: Sequence[ModelInput], spelling: str) -> str:
    """The name of the input that a user means, also by "P1", "P2" ... for the parameters in order."""
    names = [item.name for item in inputs]
    aliases = {
        item.name: (item.feature, *FEATURES[FEATURE_INDEX[item.feature]].paper_names)
        for item in inputs
        if item.feature in FEATURE_INDEX and item.feature
    }
    found = matches(spelling, names, aliases)
    if not found and (numbered := re.fullmatch(r"[Pp]([1-9]\d?)", spelling.strip())):
        found = [item.name for item in inputs if item.settable][int(numbered[1]) - 1 :][:1]
    if len(found) != 1:
        raise InputError(f"the model has no input {spelling!r}; its inputs are {listing(names)}")
    return found[0]


def _text(value: object) -> str:
    if value is None:
        return ""
    return str(int(value) if isinstance(value, float) and value.is_integer() else value).strip()


def _number(value: object) -> tuple[float, str]:
    """The number, and the unit that follows it."""
    if isinstance(value, Real) and math.isfinite(value):
        return float(value), ""
    number = parse_number(_text(value))
    if number is None or (parsed := number.value(".")) is None:
        raise InputError(f"{_text(value)!r} is not a number")
    return parsed, number.unit


def read_roughness(value: object) -> tuple[float | None, str]:
    """A limit or a measurement in micrometres, or None for "none"; and "uin" or "um", as it was typed."""
    if _text(value).lower() in _UNSET_WORDS:
        return None, "um"
    number, unit = _number(value)
    factor = MICROMETRES.get(unit_key(unit or "um"))
    if factor is None:
        raise InputError(f"a roughness is in um or uin, not {unit}")
    if number < 0:
        raise InputError("a roughness cannot be negative")
    return number * factor, "uin" if factor == MICROMETRES["uin"] else "um"


def _input_value(item: ModelInput, value: object) -> float | str | None:
    text = _text(value)
    is_level = level_key(text) in map(level_key, item.levels)
    if text.lower() in _UNSET_WORDS and not is_level:
        return None
    if item.levels:
        return item.levels[level_index(item, text)]
    number, typed_unit = _number(value)
    unit, factor = standard_unit(item.name, typed_unit)
    check_unit(item, unit)
    return abs(number * factor) if item.feature else number * factor


def _label(name: str, value: object) -> str | None:
    text = _text(value)
    if len(text.encode(errors="replace")) > MAX_PART_BYTES:
        raise InputError(f"that may have at most {MAX_PART_BYTES} bytes")
    if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", text):
        raise InputError("that holds a control character, or is not UTF-8")
    return None if not text or (name == "recipe" and text.lower() in _UNSET_WORDS) else text


def _own_name(spelling: str, inputs: Sequence[ModelInput], quantity: str) -> str | None:
    """Which of LIMITS and LABELS this is, unless the model has an input of the same name."""
    own = {fold(name): name for name in (*LIMITS, *LABELS)}
    own |= {fold(name.replace("ra", quantity, 1)): name for name in LIMITS}
    folded = fold(spelling)
    is_input = any(item.name == spelling or folded == fold(item.name) == "lot" for item in inputs)
    return None if is_input else own.get(folded)


def read_job(settings: JobValues, inputs: Sequence[ModelInput], quantity: str = "Ra") -> JobChange:
    """Reads settings for a model with these inputs. The limits also go by its quantity, as in `rz_max`."""
    change = JobChange()
    by_name = {item.name: item for item in inputs}
    for spelling, value in settings.items():
        try:
            own = _own_name(spelling, inputs, quantity)
            name = own or find_input_name(inputs, spelling)
            if own in LIMITS:
                change.limits_um[name], unit = read_roughness(value)
                change.unit = unit if unit == "uin" else change.unit
            elif own:
                change.labels[name] = _label(name, value)
            else:
                change.inputs[name] = _input_value(by_name[name], value)
        except InputError as error:
            raise InputError(f"{spelling}={value}: {error}") from None
        change.typed[name] = f"{spelling}={value}"
    return change


def names_a_job(settings: JobValues) -> bool:
    """Whether the settings give a parameter or a recipe, and not just limits, a part id or a lot."""
    return any(not re.fullmatch(r"part|lot|[rs][a-z]{1,2}(min|max)", fold(name)) for name in settings)
