"""Chooses the fixed-point scale of each input. The formats are those of edge/core/model/rc_image.h."""

import math
from typing import NamedTuple

from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Input, Model
from roughcast_codegen.native import lib
from roughcast_codegen.tables.features import FEATURE_INDEX, FEATURES
from roughcast_codegen.tables.flags import BITS

INT32_MAX = 2**31 - 1
UINT32_MAX = 2**32 - 1
HEADROOM = 100  # a parameter can be set to this many times the largest that was trained
GAIN_BITS = 30
MAX_SHIFT = 62


class FixedSetting(NamedTuple):
    """An `rc_measured_setting`, and the (low, high) of each ranged input."""

    ratio: int
    interval_low: int
    interval_high: int
    flags: int
    ranges: tuple[tuple[int, int], ...]


def decimals_of(item: Input) -> int:
    """The core holds this input as value * 10**decimals."""
    if item.feature is not None:
        return FEATURES[FEATURE_INDEX[item.feature]].decimals
    if item.kind == "category":
        return 0
    largest = max(map(abs, item.trained)) or 1.0
    return min(math.floor(math.log10(INT32_MAX / HEADROOM) - math.log10(largest)), 300)


def to_fixed(value: float, decimals: int) -> int:
    """Rounded to the nearest, and held within an int32_t."""
    return round(min(max(value * 10.0**decimals, -INT32_MAX), INT32_MAX))


def to_unsigned(value: float, bits: int = 0) -> int:
    """value * 2**bits, rounded, and held within a uint32_t."""
    return round(min(max(value * 2**bits, 0), UINT32_MAX))


def shift_for(largest: float, bits: int) -> int:
    """The most fraction bits that keep `largest` below 2**bits."""
    return min(bits - math.frexp(largest)[1], MAX_SHIFT)


def quantise_input(item: Input) -> dict[str, int]:
    """The numeric fields of its `rc_input`."""
    if item.kind == "category":
        return {"levels": len(item.levels), "high": len(item.levels) - 1}
    decimals = decimals_of(item)
    if item.log:
        per_unit = 2**lib.RC_LOG_BITS / math.log(2)
        centre = (item.centre + decimals * math.log(10)) * per_unit
    else:
        per_unit = 10.0**decimals
        centre = item.centre * per_unit
    gain = 2**lib.RC_UNIT_BITS / item.scale / per_unit
    shift = shift_for(gain, GAIN_BITS)
    fits = max(abs(centre), max(map(abs, item.trained)) * 10.0**decimals) < INT32_MAX and math.isfinite(gain)
    if not fits or shift < 0 or (item.kind != "signal" and abs(decimals) > lib.RC_MAX_DECIMALS):
        raise InputError(f"input {item.name!r} is too large or too small for a board; check its unit")
    low, high = (to_fixed(limit, decimals) for limit in item.valid)
    return {
        "feature": FEATURE_INDEX.get(item.feature or "", 0),
        "decimals": 0 if item.kind == "signal" else decimals,
        # A value that had to be clamped, to take its logarithm or to fit, is never in range.
        "low": max(low, 1 if item.log else 1 - INT32_MAX),
        "high": min(high, INT32_MAX - 1),
        "log": item.log,
        "centre": round(centre),
        "gain": round(gain * 2.0**shift),
        "shift": shift,
    }


def ranged_inputs(model: Model) -> list[int]:
    """The indices of the inputs that any measured setting gives a range for."""
    named = {name for setting in model.measured_settings for name in setting.ranges}
    return [index for index, item in enumerate(model.inputs) if item.name in named]


def quantise_settings(model: Model) -> list[FixedSetting]:
    """The model's measured settings as the core holds them."""
    inputs = [(model.inputs[index].name, decimals_of(model.inputs[index])) for index in ranged_inputs(model)]
    settings = []
    for setting in model.measured_settings:
        ratios = (math.exp(setting.offset), *(setting.interval or model.interval))
        ratio, low, high = (to_unsigned(value, lib.RC_RATIO_BITS) for value in ratios)
        ranges = []
        for name, decimals in inputs:
            least, greatest = setting.ranges.get(name, (-math.inf, math.inf))
            ranges.append((to_fixed(least, decimals), to_fixed(greatest, decimals)))
        flags = BITS["rough_trial"] if setting.rough else 0
        settings.append(FixedSetting(ratio, low, high, flags, tuple(ranges)))
    return settings
