"""The host's end of a board: real, emulated or simulated."""

import time
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, suppress
from functools import partial
from typing import Any, Self

from roughcast.core.reading import Reading
from roughcast.device import messages, transfer
from roughcast.device.job_arguments import JobValues, arguments_for
from roughcast.device.link import Link, Refusal
from roughcast.device.messages import Aux, Block, Event, Fields, Gap, Info, InputInfo, Job, Status
from roughcast.device.wire import pairs
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.tables.commands import HEARTBEAT_MS, LAST_RECIPE, PROTOCOL_VERSION

LONGEST_CUT_S = 60  # that is worth waiting for
SIMULATOR = "simulator"


class Board:
    """Every exchange has a deadline. A failure is a DeviceError; a refused value is an InputError."""

    def __init__(self, port: Any, timeout: float = 5.0) -> None:
        """`port` is a device name, a pyserial URL, or an open object like pyserial's."""
        self._link = Link(port, timeout)
        self._models: dict[str | None, Info] = {}  # a reading may still be queued when its model is replaced
        self._operating = False
        try:
            self._link.ask("status")
            self._link.queues["event"].clear()  # whatever came before the first answer may be old
            self.info = self._describe()
        except BaseException:
            self._link.close()
            raise
        self._boot = self.info.boot  # as the caller last saw it

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        if self._operating:  # the simulator may not see a port close and open again at once
            with suppress(DeviceError):
                self.operate("run")
        self._link.close()

    def _describe_input(self, number: int) -> InputInfo:
        fields = self._link.ask("input", number)
        levels = range(1, int(fields.get("levels", 0)) + 1)
        return messages.read_input(
            fields, tuple(self._link.ask("input", number, level).get("level", "") for level in levels)
        )

    def _describe(self) -> Info:
        fields = self._link.ask("info")
        if fields["protocol"] != str(PROTOCOL_VERSION):
            raise DeviceError(
                f"{self._link.name}: the board speaks protocol {fields['protocol']}, and this release "
                f"speaks {PROTOCOL_VERSION}; update the older of the two"
            )
        if known := self._models.get(fields.get("model")):
            inputs = known.inputs
        else:
            inputs = tuple(self._describe_input(number + 1) for number in range(int(fields["inputs"])))
        info = self._models[fields.get("model")] = messages.read_info(fields, inputs)
        return info

    def _read_status(self, fields: Fields) -> Status:
        status, info = messages.read_status(fields), self.info
        if (status.boot, status.model, status.calibration) != (info.boot, info.model, info.calibration):
            self.info = self._describe()
        self._boot = status.boot
        return status

    def _info_for(self, fields: Fields) -> Info | None:
        if fields.get("model") not in self._models:
            self.info = self._describe()
        return self._models.get(fields.get("model"))

    def poll(self, timeout: float) -> Event | None:
        """The next event, or None. A Status with the new `boot` comes before any reading of a new boot."""
        link, events = self._link, self._link.queues["event"]
        deadline = time.monotonic() + timeout
        while not link.wait(lambda: events, min(deadline - time.monotonic(), HEARTBEAT_MS / 1000)):
            if time.monotonic() - link.heard_s > link.timeout:
                raise DeviceError(f"{link.name}: the board has been silent for {link.timeout:g} s")
            if time.monotonic() >= deadline:
                return None
        line = events.popleft()
        if line.kind == "gap":
            return Gap(line.number)
        if line.kind == "status":
            return self._read_status(line.fields)
        if line.fields["boot"] != self._boot and line.fields["boot"] == link.boot:
            status = self.status()
            events.appendleft(line)
            return status
        info = self._info_for(line.fields)
        return messages.read_reading(line.fields, info) if info else Gap(1)

    def events(self) -> Iterator[Event]:
        while True:
            if event := self.poll(self._link.timeout):
                yield event

    def readings(self) -> Iterator[Reading]:
        """The final readings that arrive. Use `events` to learn of any that did not."""
        return (event for event in self.events() if isinstance(event, Reading) and event.final)

    def status(self) -> Status:
        return self._read_status(self._link.ask("status"))

    def _ask_unless(self, cause: str, verb: str, *arguments: object) -> Fields | None:
        try:
            return self._link.ask(verb, *arguments)
        except Refusal as refusal:
            if refusal.cause != cause:
                raise
            return None

    def resend(self, number: int) -> Reading | None:
        """A final reading of the boot that the last Status named, or None if the board has forgotten it."""
        fields = self._ask_unless("forgotten", "reading", number)
        info = fields and fields["boot"] == self._boot and self._info_for(fields)
        return messages.read_reading(fields, info) if fields and info else None

    def _order(self, verb: str, settings: JobValues) -> Fields:
        if self._link.boot != self.info.boot or self.info.model is None:
            self.info = self._describe()
        with arguments_for(self.info, settings) as arguments:
            if (fields := self._ask_unless("model_changed", verb, *arguments)) is not None:
                return fields
        self.info = self._describe()
        with arguments_for(self.info, settings) as arguments:
            return self._link.ask(verb, *arguments)

    def set(self, settings: JobValues) -> Job:
        """Parameters, `ra_min`, `ra_max`, `part` and `recipe`, together from the next pass. None unsets."""
        return messages.read_job(self._order("set", settings), self.info)

    def job(self) -> Job:
        fields = self._link.ask("job")
        return messages.read_job(fields, self._info_for(fields) or self.info)

    def define_recipe(self, number: int, settings: JobValues) -> None:
        """With no settings, deletes it. `save` makes it last."""
        if not 1 <= number <= LAST_RECIPE:
            raise InputError(f"recipes are numbered from 1 to {LAST_RECIPE}, not {number}")
        with arguments_for(self.info, settings, by_number=False) as arguments:
            self._link.ask("recipe", number, *arguments)

    def recipes(self) -> dict[int, dict[str, str]]:
        recipes, number = {}, 0
        while fields := self._ask_unless("unknown_recipe", "recipes", number + 1):
            number = int(fields["recipe"])
            recipes[number] = {name: value for name, value in fields.items() if name != "recipe"}
        return recipes

    def dressed(self, passes: int = 0) -> None:
        """The wheel was dressed, or the tool changed, this many passes ago."""
        self._link.ask("dressed", passes)

    def tare(self) -> None:
        self._link.ask("tare")

    def inhibit(self, on: bool) -> None:
        self._link.ask("inhibit", "on" if on else "off")

    def gate(self, position: str) -> None:
        """One of "open", "close" and "auto"."""
        self._link.ask("gate", position)

    def set_aux(self, aux: Aux) -> None:
        """Set up the second port. `save` makes it last."""
        self._link.ask("aux", aux.protocol, aux.baud, aux.parity, aux.unit)
        self.info = self._describe()

    def _between_cuts(self, verb: str, *arguments: object) -> None:
        deadline = time.monotonic() + LONGEST_CUT_S
        while self._ask_unless("cutting", verb, *arguments) is None:
            if time.monotonic() > deadline:
                raise Refusal(self._link.name, "cutting")
            self._link.wait(lambda: False, 0.05)

    def calibrate(self, axes: Mapping[str, tuple[int, float]]) -> str | None:
        """Each axis's channel, from 0, and signed newtons per count. Returns its id. `save` makes it last."""
        try:
            self._between_cuts("calibrate", *transfer.calibration_arguments(axes))
        except Refusal as refusal:
            if refusal.cause != "bad_argument":
                raise
            raise InputError(
                f"each axis needs its own channel of the board's {self.info.channels}, "
                "and a scale of 1e-8 to 21 N per count"
            ) from None
        self.info = self._describe()
        return self.info.calibration

    def save(self) -> None:
        """Store the calibration, limits and recipes, once any cut is over."""
        self._between_cuts("save")

    def upload(self, image: bytes, progress: transfer.Progress = None) -> None:
        """Replace the model, once any cut is over. On any failure the old one stays."""
        self._between_cuts("upload", len(image))
        transfer.send_pages(self._link, image, progress)
        self.info = self._describe()

    def capture(self) -> AbstractContextManager[Iterator[Block]]:
        """Raw frames, for as long as the caller keeps taking them."""
        self.info = self._describe()
        return transfer.capture(self._link, self.info)

    def play(
        self,
        frames: Any,
        calibration: Any,
        settings: JobValues | None = None,
        span: bool | tuple[int, int] = False,
        progress: transfer.Progress = None,
    ) -> list[Reading]:
        """The board's readings for int16 frames at its rate, with a `roughcast.core.features.Calibration`.

        `span` takes all of the frames, or those from one index to another, as one steady cut.
        """
        self.info = self._describe()
        assume = partial(self._order, "assume", settings or {})
        return transfer.play(self._link, self.info, frames, calibration, assume, span, progress)

    def operate(self, action: str, values: Mapping[str, object] | None = None) -> dict[str, float]:
        """Work the simulated machine: hold, run, grind, load or dress. On a real board it does nothing."""
        if self.info.board != SIMULATOR:
            return {}
        self._operating = action != "run"
        fields = self._link.ask("machine", f"do={action}", *pairs(values or {}))
        return {name: float(value) for name, value in fields.items()}
