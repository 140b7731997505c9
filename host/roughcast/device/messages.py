"""What a board says, as Python values."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from roughcast.core.reading import Reading
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.tables.commands import (
    AUX_PROTOCOLS,
    LAST_MODBUS_UNIT,
    MAX_AUX_BAUD,
    MIN_AUX_BAUD,
    PARITIES,
    PROTOCOL_REVISION,
    WORD_ORDERS,
)
from roughcast_codegen.tables.features import AXES, FEATURE_INDEX

Fields = Mapping[str, str]

UPDATE_ADVICE = "update it with `roughcast flash` (hold BOOTSEL on a bare-metal Pico); its settings are kept"


@dataclass(frozen=True)
class InputInfo:
    """An input of the board's model."""

    name: str
    kind: str  # parameter, category, feature, signal or counter
    unit: str
    low: float | None  # the valid range of a number
    high: float | None
    levels: tuple[str, ...]
    feature: str | None = None  # its key in `Reading.features`

    @property
    def settable(self) -> bool:
        return self.kind in ("parameter", "category")


@dataclass(frozen=True)
class Aux:
    """The second port."""

    protocol: str
    baud: int
    parity: str
    unit: int
    word_order: str = "high"  # which word of a 32-bit value comes first over Modbus

    def __post_init__(self) -> None:
        if self.protocol not in AUX_PROTOCOLS:
            raise InputError(f"the second port speaks {' or '.join(AUX_PROTOCOLS)}, not {self.protocol!r}")
        if self.parity not in PARITIES:
            raise InputError(f"the parity is one of {', '.join(PARITIES)}, not {self.parity!r}")
        if not MIN_AUX_BAUD <= self.baud <= MAX_AUX_BAUD:
            raise InputError(f"the second port takes {MIN_AUX_BAUD} to {MAX_AUX_BAUD} baud, not {self.baud}")
        if not 1 <= self.unit <= LAST_MODBUS_UNIT:
            raise InputError(f"a Modbus unit is from 1 to {LAST_MODBUS_UNIT}, not {self.unit}")
        if self.word_order not in WORD_ORDERS:
            raise InputError(f"the word order is {' or '.join(WORD_ORDERS)}, not {self.word_order!r}")


@dataclass(frozen=True)
class Info:
    """A board, with its model, calibration and configuration."""

    protocol: int
    board: str
    frontend: str
    boot: str
    rate: int
    channels: int
    volts_per_count: float
    fastest_baud: int  # 0 where the port has no baud rate
    model: str | None
    model_refused: str | None  # why a stored model is not in use
    inputs: tuple[InputInfo, ...]
    ra_range: tuple[float, float] | None
    calibration: str | None
    axes: dict[str, tuple[int, float]]  # channel from 0, and newtons per count
    aux: Aux
    revision: int = PROTOCOL_REVISION  # of the protocol
    quantity: str = "Ra"  # what the model estimates
    default_limits_um: tuple[float | None, float | None] = (None, None)  # for a job that has none of its own
    default_unit: str = "um"  # in which those were typed
    boot_recipe: int | str | None = None  # its name, or else its number

    @property
    def parameters(self) -> tuple[InputInfo, ...]:
        return tuple(item for item in self.inputs if item.settable)

    @property
    def has_current_firmware(self) -> bool:
        """False for firmware from before checks, lots and named recipes."""
        return self.revision >= PROTOCOL_REVISION

    def require_current_firmware(self, purpose: str) -> None:
        if not self.has_current_firmware:
            raise DeviceError(f"the board's firmware is too old for {purpose}; {UPDATE_ADVICE}")

    def warnings(self, parameters: Mapping[str, object]) -> list[str]:
        """A sentence for each of a job's or a recipe's parameters that is outside the model's range."""
        return [
            f"{item.name}={value:g} is outside the model's range of {item.low:g} to {item.high:g}"
            f"{' ' + item.unit if item.unit else ''}, so no pass will be judged ok"
            for item in self.parameters
            if item.low is not None and item.high is not None
            if isinstance(value := parameters.get(item.name), float) and not item.low <= value <= item.high
        ]


@dataclass(frozen=True)
class Job:
    """What holds for the next pass."""

    parameters: dict[str, float | str]
    ra_min_um: float | None
    ra_max_um: float | None
    part: str | None
    recipe: int | str | None  # its name, or else its number
    lot: str | None = None
    unit: str = "um"  # or "uin": in which the limits were typed


@dataclass(frozen=True)
class Recipe:
    """A stored job."""

    number: int  # by which a PLC chooses it
    name: str | None
    values: dict[str, str]  # as `Board.set` takes them
    unit: str = "um"  # or "uin": in which its limits were typed

    @property
    def key(self) -> int | str:
        return self.name or self.number


@dataclass(frozen=True)
class Status:
    """The board's state. It comes on each change, and every second."""

    boot: str
    state: str
    passes: int  # the number of the last final reading
    current: bool  # that reading still describes the part
    faults: tuple[str, ...]
    since_dressing: int
    model: str | None
    calibration: str | None
    uptime_s: float
    job: Job | None = None  # None from older firmware
    checks: int = 0  # the index of the newest check
    check_disagrees: bool = False  # no pass is `ok` until a check agrees
    correction: float = 1.0  # the factor that the next pass would get
    parts_left: int | None = None


@dataclass(frozen=True)
class Check:
    """A profilometer's value for a pass, whoever sent it."""

    index: int  # among the checks of its boot, from 1
    number: int  # of the pass
    measured_um: float | None  # None: the check was taken back
    ra_um: float  # the pass's estimate, with its interval
    low_um: float
    high_um: float
    agrees: bool
    correction: float  # the factor on the model's estimate from then on
    boot: str
    model: str
    uptime_s: float


@dataclass(frozen=True)
class Gap:
    """Lines from the board were lost or damaged."""

    lines: int


class Block(NamedTuple):
    """Raw frames from a capture."""

    frame: int  # its first, counted from boot
    data: bytes  # little-endian int16, interleaved
    lost: int  # frames missing before it
    faults: tuple[str, ...]
    board_s: float  # the board's clock when it was sent


Event = Reading | Status | Check | Gap


def names_in(fields: Fields, key: str) -> tuple[str, ...]:
    return tuple(fields[key].split(",")) if key in fields else ()


def _number(fields: Fields, key: str) -> float | None:
    return float(fields[key]) if key in fields else None


def _count(fields: Fields, key: str) -> int | None:
    return int(fields[key]) if key in fields else None


def _recipe_key(fields: Fields, key: str) -> int | str | None:
    """A recipe's name, or else its number."""
    name = fields.get(f"{key}_name", fields.get(key))
    return name if name != fields.get(key) else _count(fields, key) or None


def read_input(fields: Fields, levels: tuple[str, ...]) -> InputInfo:
    name, unit = fields.get("name", ""), fields.get("unit", "")
    low, high = _number(fields, "low"), _number(fields, "high")
    return InputInfo(name, fields["kind"], unit, low, high, levels, fields.get("feature"))


def read_info(fields: Fields, inputs: tuple[InputInfo, ...]) -> Info:
    axes = {axis: fields[axis].split(":") for axis in AXES if axis in fields}
    return Info(
        protocol=int(fields["protocol"]),
        board=fields.get("board", ""),
        frontend=fields.get("frontend", ""),
        boot=fields["boot"],
        rate=int(fields["rate"]),
        channels=int(fields["channels"]),
        volts_per_count=int(fields["picovolts_per_count"]) / 1e12,
        fastest_baud=int(fields["fastest_baud"]),
        model=fields.get("model"),
        model_refused=fields.get("model_refused"),
        inputs=inputs,
        ra_range=(float(fields["ra_low_um"]), float(fields["ra_high_um"])) if "model" in fields else None,
        calibration=fields.get("calibration"),
        axes={axis: (int(channel) - 1, float(scale)) for axis, (channel, scale) in axes.items()},
        aux=Aux(
            fields["aux"],
            int(fields["aux_baud"]),
            fields["aux_parity"],
            int(fields["unit"]),
            fields.get("word_order", "high"),
        ),
        revision=int(fields.get("revision", 1)),
        quantity=fields.get("quantity", "Ra"),
        default_limits_um=(_number(fields, "default_ra_min_um"), _number(fields, "default_ra_max_um")),
        default_unit=fields.get("default_limit_unit", "um"),
        boot_recipe=_recipe_key(fields, "default_recipe"),
    )


def read_status(fields: Fields, info: Info | None) -> Status:
    return Status(
        boot=fields["boot"],
        state=fields["state"],
        passes=int(fields["passes"]),
        current=fields["current"] == "1",
        faults=names_in(fields, "faults"),
        since_dressing=int(fields["since_dressing"]),
        model=fields.get("model"),
        calibration=fields.get("calibration"),
        uptime_s=int(fields["us"]) / 1e6,
        job=read_job(fields, info) if info and "recipe" in fields else None,
        checks=int(fields.get("checks", 0)),
        check_disagrees=fields.get("check_disagrees") == "1",
        correction=float(fields.get("correction", 1)),
        parts_left=_count(fields, "parts_left"),
    )


def read_check(fields: Fields) -> Check:
    return Check(
        index=int(fields["index"]),
        number=int(fields["pass"]),
        measured_um=_number(fields, "measured_um"),
        ra_um=float(fields["ra_um"]),
        low_um=float(fields["low_um"]),
        high_um=float(fields["high_um"]),
        agrees=fields["agrees"] == "1",
        correction=float(fields["correction"]),
        boot=fields["boot"],
        model=fields["model"],
        uptime_s=int(fields["us"]) / 1e6,
    )


def read_recipe(fields: Fields) -> Recipe:
    values = {name: value for name, value in fields.items() if name not in ("recipe", "@name", "@unit")}
    return Recipe(int(fields["recipe"]), fields.get("@name"), values, fields.get("@unit", "um"))


def read_job(fields: Fields, info: Info) -> Job:
    parameters = {
        item.name: item.levels[int(value) - 1] if item.levels else float(value)
        for number, item in enumerate(info.parameters, 1)
        if (value := fields.get(f"p{number}"))
    }
    return Job(
        parameters=parameters,
        ra_min_um=_number(fields, "ra_min_um"),
        ra_max_um=_number(fields, "ra_max_um"),
        part=fields.get("part"),
        recipe=_recipe_key(fields, "recipe"),
        lot=fields.get("lot"),
        unit=fields.get("limit_unit", "um"),
    )


def read_reading(fields: Fields, info: Info, first_frame: int = 0) -> Reading:
    job, flags = read_job(fields, info), names_in(fields, "flags")
    return Reading(
        number=int(fields["pass"]),
        final="provisional" not in flags,
        start_s=(first_frame + int(fields["start"])) / info.rate,
        end_s=(first_frame + int(fields["end"])) / info.rate,
        ra_um=_number(fields, "ra_um"),
        low_um=_number(fields, "low_um"),
        high_um=_number(fields, "high_um"),
        verdict=fields["verdict"],
        flags=flags,
        parameters=job.parameters,
        features={name: float(fields[name]) for name in FEATURE_INDEX if name in fields},
        model=fields["model"],
        part=job.part,
        since_dressing=int(fields["since_dressing"]),
        ra_min_um=job.ra_min_um,
        ra_max_um=job.ra_max_um,
        calibration=fields.get("calibration"),
        quantity=info.quantity,
        correction=float(fields.get("correction", 1)),
        parts_left=_count(fields, "parts_left"),
        recipe=fields.get("recipe_name"),
        lot=job.lot,
        uptime_s=int(fields["us"]) / 1e6 if "us" in fields else None,
    )
