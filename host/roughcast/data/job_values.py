"""`--set NAME=VALUE` for a model on the host: its inputs, the limits on Ra and the part."""

import unicodedata
from collections.abc import Mapping
from typing import Any

from roughcast.core.network import NO_RA
from roughcast.data.cells import is_missing, parse_number
from roughcast.data.names import listing, matches
from roughcast.data.units import standard_unit, unit_key
from roughcast_codegen.errors import InputError
from roughcast_codegen.image import OpenImage, build_image
from roughcast_codegen.model import Input, Model
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.quantise import INT32_MAX, decimals_of, to_fixed
from roughcast_codegen.tables.features import FEATURE_INDEX, FEATURES
from roughcast_codegen.tables.limits import MAX_PART_BYTES, RA_DECIMALS

LIMITS = ("ra_min", "ra_max")
JOB_NAMES = (*LIMITS, "part")
_RA = Input("Ra", "parameter", "um")


def level_key(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split()).rstrip(".")


def level_index(item: Input, text: str) -> int:
    keys = [level_key(level) for level in item.levels]
    if is_missing(text):
        raise InputError("the value is missing")
    if level_key(text) not in keys:
        raise InputError(f"the model knows {listing(item.levels)}, but not {text!r}")
    return keys.index(level_key(text))


def check_unit(item: Input, unit: str) -> None:
    if unit and item.unit and unit_key(unit) != unit_key(item.unit):
        raise InputError(f"{item.name!r} is in {unit} here, but the model was trained on {item.unit}")


def find_input(model: Model, spelling: str) -> Input:
    inputs = {item.name: item for item in model.inputs}
    aliases = {
        item.name: (item.feature, *FEATURES[FEATURE_INDEX[item.feature]].paper_names)
        for item in model.inputs
        if item.feature
    }
    found = matches(spelling, list(inputs), aliases)
    if len(found) != 1:
        raise InputError(f"the model has no input {spelling!r}; its inputs are {listing(inputs)}")
    return inputs[found[0]]


def _value(item: Input, spelling: str, text: str) -> float:
    try:
        if item.levels:
            return level_index(item, text)
        number = parse_number(text)
        value = number.value(".") if number else None
        if number is None or value is None:
            raise InputError(f"{text!r} is not a number")
        unit, factor = standard_unit(item.name, number.unit)
        check_unit(item, unit)
    except InputError as error:
        raise InputError(f"--set {spelling}: {error}") from None
    return abs(value * factor) if item.feature else value * factor


def settings_of(model: Model, settings: Mapping[str, str]) -> dict[str, float]:
    """The settings that are inputs, as numbers, by the model's names for them."""
    inputs = {
        spelling: find_input(model, spelling) for spelling in settings if spelling.lower() not in JOB_NAMES
    }
    return {item.name: _value(item, spelling, settings[spelling]) for spelling, item in inputs.items()}


def limits_of(model: Model, settings: Mapping[str, str]) -> Any:
    """An `rc_job *` with the limits and the part, checked by the core."""
    given = {spelling.lower(): text for spelling, text in settings.items()}
    job = ffi.new("rc_job *", dict.fromkeys(LIMITS, NO_RA))
    for name in given.keys() & LIMITS:
        if (limit := _value(_RA, name, given[name])) < 0:
            raise InputError(f"--set {name}: a limit on Ra cannot be negative")
        setattr(job, name, to_fixed(limit, RA_DECIMALS))
    if len(part := given.get("part", "").encode()) > MAX_PART_BYTES:
        raise InputError(f"--set part: a part id is at most {MAX_PART_BYTES} bytes")
    job.part = part
    image = OpenImage(build_image(model))
    status = lib.rc_job_check(job, image.pointer)
    if status == lib.RC_LIMITS_CROSSED:
        raise InputError("--set: ra_min must be below ra_max")
    if status != lib.RC_OK:
        trained = "{:.3g} to {:.3g} um".format(*model.ra_range)
        raise InputError(f"--set: the limit is far from the trained {trained}; write microinches as 32uin")
    return job


def job_of(model: Model, settings: Mapping[str, str]) -> Any:
    """The same with the parameters, for a gauge, which measures the features itself."""
    job, values = limits_of(model, settings), settings_of(model, settings)
    for index, item in enumerate(model.inputs):
        if item.name not in values:
            continue
        if not item.settable:
            raise InputError(f"--set {item.name}: that is measured from the recording, and cannot be set")
        job.value[index] = to_fixed(values[item.name], decimals_of(item))
        if abs(job.value[index]) == INT32_MAX:
            raise InputError(f"--set {item.name}: far too large; it was trained up to {item.trained[1]:g}")
        job.known |= 1 << index
    return job


def with_recorded(
    model: Model, settings: Mapping[str, str], recorded: Mapping[str, float | str]
) -> dict[str, str]:
    """`settings`, and for each parameter that they leave out, the value that a capture was recorded with."""
    given = settings_of(model, settings)
    wanted = (item.name for item in model.inputs if item.settable and item.name not in given)
    return {name: str(recorded[name]) for name in wanted if name in recorded} | dict(settings)
