"""A simulated board on a port: the firmware's own core, under a simulated grinder or recordings."""

import os
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from roughcast.data.capture import Counts
from roughcast.data.recordings import Roles, open_recording
from roughcast.device.client import Board
from roughcast.device.core_board import CoreBoard
from roughcast.device.machine import Machine
from roughcast.device.ports import Listener, open_port
from roughcast.device.simulation import Simulation
from roughcast.device.workpieces import Grinding, Recordings
from roughcast.processes.grinder import RECIPROCATING, SINGLE_PASS, Cycle, Grinder
from roughcast_codegen.errors import InputError
from roughcast_codegen.image import build_image, check_deployable, check_rate
from roughcast_codegen.model import Model
from roughcast_codegen.model_file import load_model
from roughcast_codegen.tables.features import AXES
from roughcast_codegen.tables.limits import DEFAULT_RATE

CONVERTER_FAULTS = ("overrun", "frame_crc", "converter_fault")


def _counts(recordings: Sequence[Any], roles: Roles, rate: int | None) -> list[Counts]:
    found = []
    for recording in recordings:
        counts = (
            recording
            if isinstance(recording, Counts)
            else open_recording(Path(recording), roles).counts(rate)
        )
        rate = rate or counts.rate
        if counts.rate != rate or not len(counts.frames):
            raise InputError(f"every recording must have frames, at the board's {rate} Hz")
        found.append(counts)
    return found


def usual_cycle(model: Model | None, reciprocate: bool = False) -> Cycle:
    """A model in stroke mode gets a reciprocating table, and enough air to tell one part from the next."""
    if not (model and model.chain.strokes):
        return RECIPROCATING if reciprocate else SINGLE_PASS
    return replace(RECIPROCATING, air_after_s=max(RECIPROCATING.air_after_s, model.chain.part_gap_s + 1))


class SimulatedBoard:
    """A context manager. Open `port` with `Board`, or pass it to any command."""

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        recordings: Sequence[Counts | str | os.PathLike[str]] = (),
        *,
        roles: Roles = Roles(),  # noqa: B008
        settings: Mapping[str, object] | None = None,
        speed: float = 1.0,
        listen: str | None = None,
        modbus: bool = False,
        seed: int = 0,
        rate: int | None = None,
        calibrated: bool = True,
        cycle: Cycle | None = None,
        dress_on_table: bool = False,
        held: bool = False,
    ) -> None:
        if not speed > 0:
            raise InputError(f"the speed must be above 0, not {speed:g}")
        if rate is not None:
            check_rate(rate)
        if not (model is None or isinstance(model, Model)):
            model = load_model(Path(model))
        if model:
            check_deployable(model)
        source = (
            Recordings(_counts(recordings, roles, rate), seed)
            if recordings
            else Grinding(seed, rate or DEFAULT_RATE, cycle or usual_cycle(model), dress_on_table)
        )
        wiring = source.calibration
        self._board = CoreBoard(
            build_image(model, source.rate) if model else None, source.rate, wiring.channels
        )
        with Board(self._board) as installer:
            if calibrated:
                self._board.new_stream(wiring)
                installer.save()
            if model and settings:
                installer.set(settings)
        self._machine = Machine(self._board, source, settings or {})
        self._machine.held = held
        self.truth = self._machine.truth  # the true Ra in micrometres, by pass number since the last boot
        self._simulation = Simulation(self._machine, speed, seed)
        self._call = self._simulation.call
        self._listen, self._modbus = listen, modbus

    def __enter__(self) -> Self:
        with ExitStack() as opened:
            console = opened.enter_context(closing(open_port(self._listen)))
            beside = f"{console.host}:0" if isinstance(console, Listener) else None
            second = opened.enter_context(closing(open_port(beside))) if self._modbus else None
            self.port, self.modbus_port = console.name, second.name if second else None
            self._simulation.start(console, second)
            opened.callback(self._simulation.stop)
            self._opened = opened.pop_all()
        return self

    def __exit__(self, *exception: object) -> None:
        self._opened.close()

    def join(self) -> None:
        """Wait until it has stopped, and raise whatever stopped it."""
        self._simulation.join()

    @property
    def idle(self) -> bool:
        """No part is under way, and the reading of the last one has been made."""
        return self._call(lambda: self._machine.idle)

    @property
    def grinder(self) -> Grinder:
        if not isinstance(self._machine.source, Grinding):
            raise InputError("a board that repeats recordings has no simulated grinder")
        return self._machine.source.grinder

    def reboot(self) -> None:
        """A power cut: what was saved stays, the rest is gone, and the machine grinds on."""
        self._call(self._machine.reboot)

    def unplug(self) -> None:
        """Pull the console's cable. A pty goes silent; a socket closes."""
        self._call(setattr, self._simulation.console, "plugged", False)

    def plug(self) -> None:
        self._call(setattr, self._simulation.console, "plugged", True)

    def noise(self, byte_error_rate: float) -> None:
        """Damage this share of the console's bytes, both ways."""
        self._simulation.error_rate = byte_error_rate

    def fault(self, name: str, seconds: float = 0.0) -> None:
        """The converter loses `seconds` of frames, or one frame."""
        if name not in CONVERTER_FAULTS:
            raise InputError(f"the converter's faults are {', '.join(CONVERTER_FAULTS)}, not {name!r}")
        self._call(self._machine.fault, name, max(round(min(seconds, 1e9) * self._board.rate), 1))

    def pins(
        self, *, gate: bool | None = None, inhibit: bool | None = None, dressed: bool | None = None
    ) -> dict[str, bool]:
        """Set input pins. Returns the output pins, "ok" and "valid"."""
        for name, active in (("gate", gate), ("inhibit", inhibit), ("dressed", dressed)):
            if active is not None:
                self._call(self._board.set_pin, name, active)
        return self._call(self._board.output_pins)

    def hold(self) -> None:
        """Stop making parts, and stand in air."""
        self._call(self._machine.operate, "hold", {})

    def run(self) -> None:
        """Make one part after another again."""
        self._call(self._machine.operate, "run", {})

    def grind(self, parameters: Mapping[str, object] | None = None) -> dict[str, float]:
        """Start one part, and hold after it. Returns its true_ra_um, measured_ra_um and since_dressing."""
        return self._call(self._machine.operate, "grind", parameters or {})

    def load(self, normal: float = 0.0, tangential: float = 0.0, axial: float = 0.0) -> None:
        """Hold, with a static load in newtons on the sensor."""
        self._call(self._machine.operate, "load", dict(zip(AXES, (normal, tangential, axial), strict=True)))

    def dress(self) -> None:
        self._call(self._machine.operate, "dress", {})
