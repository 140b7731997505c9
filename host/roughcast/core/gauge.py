"""The core's gauge: ADC frames in, readings out, as on a board."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from roughcast.core.features import Calibration, Pass, control_code, feed
from roughcast.core.network import Judged, micrometres
from roughcast.core.reading import Reading
from roughcast_codegen.image import OpenImage, build_image
from roughcast_codegen.model import Model
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.quantise import decimals_of
from roughcast_codegen.tables.flags import BITS


class Gauge:
    def __init__(self, model: Model, rate: int, calibration: Calibration, job: Any = None) -> None:
        """`job` is an `rc_job *`."""
        self._model, self._rate, self._channels = model, rate, calibration.channels
        self._image = OpenImage(build_image(model, rate))
        self.state = ffi.new("rc_gauge *")
        lib.rc_gauge_init(self.state, self._image.pointer, calibration.to_c())
        if job is not None:
            self.state.job = job[0]

    def push(self, frames: NDArray[np.int16]) -> list[Reading]:
        """The readings, provisional and final, that these (n, channels) frames bring."""
        events = feed(lib.rc_gauge_push, self.state, frames, self._channels)
        return [reading for event in events for reading in self._readings(event)]

    def control(self, name: str) -> list[Reading]:
        return self._readings(lib.rc_gauge_control(self.state, control_code(name)))

    def fault(self, flag: str, lost_frames: int = 0) -> list[Reading]:
        return self._readings(lib.rc_gauge_fault(self.state, BITS[flag], lost_frames))

    def _parameters(self, job: Any) -> dict[str, float | str]:
        return {
            item.name: item.levels[value] if item.levels else float(f"{value}e{-decimals_of(item)}")
            for index, (item, value) in enumerate(zip(self._model.inputs, job.value, strict=False))
            if item.settable and job.known >> index & 1
        }

    def _readings(self, event: int) -> list[Reading]:
        if event not in (lib.RC_EVENT_PROVISIONAL, lib.RC_EVENT_FINAL):
            return []
        reading = self.state.reading
        found, job = Pass.from_c(getattr(reading, "pass"), self._rate), reading.job
        return [
            Reading(
                number=reading.number,
                final=found.final,
                start_s=found.start_s,
                end_s=found.end_s,
                **Judged.from_c(ffi.addressof(reading.estimate), ffi.addressof(job))._asdict(),
                parameters=self._parameters(job),
                features=found.features,
                model=f"{self._image.pointer.id:08x}",
                part=ffi.string(job.part).decode() or None,
                since_dressing=reading.since_dressing,
                ra_min_um=micrometres(job.ra_min),
                ra_max_um=micrometres(job.ra_max),
            )
        ]
