"""What a board reports after a pass."""

from dataclasses import dataclass, field
from typing import Any


def format_ra(ra_um: float | None) -> str:
    """About three digits: as many as a profilometer repeats."""
    if ra_um is None:
        return "---"
    return f"{ra_um:.{3 if ra_um < 1 else 2 if ra_um < 10 else 1}f}"


def describe_estimate(ra_um: float | None, low_um: float | None, high_um: float | None) -> str:
    if ra_um is None:
        return "no Ra"
    return f"Ra {format_ra(ra_um)} um (90 %: {format_ra(low_um)} to {format_ra(high_um)})"


@dataclass(frozen=True)
class Reading:
    number: int  # of the pass, from 1 at each boot
    final: bool
    start_s: float  # the steady part
    end_s: float
    ra_um: float | None
    low_um: float | None
    high_um: float | None
    verdict: str
    flags: tuple[str, ...]
    parameters: dict[str, float | str] = field(default_factory=dict)
    features: dict[str, float] = field(default_factory=dict)
    model: str = ""
    part: str | None = None
    since_dressing: int = 0
    ra_min_um: float | None = None
    ra_max_um: float | None = None
    calibration: str | None = None
    quantity: str = "Ra"  # what the model estimates, and so what every `ra_` field holds
    correction: float = 1.0  # the factor by which profilometer checks have moved the model's estimate
    parts_left: int | None = None  # before the wheel needs dressing, where the trend supports a forecast
    recipe: str | None = None  # its name, or else its number
    lot: str | None = None

    def __str__(self) -> str:
        words = [f"pass {self.number}", describe_estimate(self.ra_um, self.low_um, self.high_um)]
        words += [self.verdict] if self.verdict != "none" else []
        words += [f"part {self.part}"] if self.part else []
        words += [f"[{' '.join(self.flags)}]"] if self.flags else []
        return "  ".join(words)

    def to_json(self) -> dict[str, Any]:
        fields = vars(self) | {"flags": list(self.flags)}
        return {"pass": fields.pop("number"), **fields}
