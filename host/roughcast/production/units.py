"""Roughness in the unit that a shop works in. Logs, JSON and the board always hold micrometres."""

from typing import NamedTuple

from roughcast.core.reading import UNITS, format_ra
from roughcast.data.cells import parse_number
from roughcast.data.units import MICROMETRES, unit_key
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.limits import RA_DECIMALS


class Unit(NamedTuple):
    """A unit of roughness, and how to write a value in it."""

    name: str  # as typed
    label: str  # as shown

    @property
    def micrometres(self) -> float:
        return UNITS[self.name]

    def figure(self, value_um: float | None) -> str:
        """An estimate or a measurement, to about three digits."""
        return format_ra(value_um, self.name)

    def limit(self, value_um: float) -> str:
        """A limit as it was typed: 32, not 32.0."""
        return f"{value_um / self.micrometres:.4g}"


MICROMETRE, MICROINCH = Unit("um", "µm"), Unit("uin", "µin")


def unit_named(name: str) -> Unit:
    """Micrometres or microinches, in any of their spellings."""
    for unit in (MICROMETRE, MICROINCH):
        if MICROMETRES.get(unit_key(name)) == unit.micrometres:
            return unit
    raise InputError(f"the unit is um or uin, not {name!r}")


def parse_roughness(text: str, unit: Unit = MICROMETRE) -> tuple[float, Unit]:
    """Micrometres and the unit that was meant, from what a person or a gauge types: "+00,820", "32 uin"."""
    number = parse_number(text.strip())
    value = number and number.value("," if "," in text else ".")  # no roughness has a thousands separator
    if not number or value is None or value <= 0:
        raise InputError(f"{text!r} is not a measured roughness; write it as 0.82, or as 32uin")
    unit = unit_named(number.unit) if number.unit else unit
    return round(value * unit.micrometres, RA_DECIMALS), unit
