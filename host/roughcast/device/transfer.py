"""Bulk traffic with a board: raw capture, model upload, and playing a recording."""

import time
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from typing import Any

from roughcast.core.reading import Reading
from roughcast.device.decoding import names_in, read_reading
from roughcast.device.link import Link
from roughcast.device.messages import Block, Info
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.tables.commands import BLOCK_BYTES
from roughcast_codegen.tables.features import AXES
from roughcast_codegen.tables.limits import SCALE_DECIMALS
from roughcast_codegen.tables.storage import PAGE_BYTES

Progress = Callable[[float], None] | None

FAST_BAUDS = (921_600, 2_000_000, 3_000_000)  # common USB serial adapters have the first, and many the rest
BAUD_PER_BYTE = 10 * 1.45  # ten bits a character; base64 and the rest of the line make it 1.45 characters
KEEP_ALIVE_S = 0.5


def calibration_arguments(axes: Mapping[str, tuple[int, float]]) -> list[str]:
    return [
        f"{axis}={channel + 1}:{round(scale * 10**SCALE_DECIMALS)}e-{SCALE_DECIMALS}"
        for axis, (channel, scale) in axes.items()
    ]


def _faster(link: Link, info: Info, baud: int) -> AbstractContextManager[bool]:
    return link.faster(min(baud, info.fastest_baud)) if info.fastest_baud else nullcontext(True)


@contextmanager
def _stopping(link: Link) -> Iterator[None]:
    try:
        yield
    finally:
        with suppress(DeviceError):  # the board gives up by itself
            link.ask("stop")


def _blocks(link: Link, info: Info) -> Iterator[Block]:
    raw, expected, alive_s, block_s = link.queues["raw"], None, 0.0, time.monotonic()
    while True:
        if time.monotonic() - alive_s > KEEP_ALIVE_S:
            link.keep_alive()
            alive_s = time.monotonic()
        if link.wait(lambda: raw, KEEP_ALIVE_S):
            fields = raw.popleft().fields
            frame, data = int(fields["frame"]), b64decode(fields["data"])
            lost = 0 if expected is None else frame - expected
            expected = frame + len(data) // (2 * info.channels)
            yield Block(frame, data, lost, names_in(fields, "faults"), int(fields["us"]) / 1e6)
            block_s = time.monotonic()
        elif link.boot != info.boot:
            raise DeviceError(f"{link.name}: the board restarted during the capture")
        elif time.monotonic() - block_s > link.timeout:
            faults = names_in(link.ask("status"), "faults")
            cause = f"; the board reports {', '.join(faults)}" if faults else ""
            raise DeviceError(f"{link.name}: no samples came for {link.timeout:g} s{cause}")


@contextmanager
def capture(link: Link, info: Info) -> Iterator[Iterator[Block]]:
    needed = 2 * info.channels * info.rate * BAUD_PER_BYTE
    baud = next((baud for baud in FAST_BAUDS if baud >= needed), FAST_BAUDS[-1])
    with _faster(link, info, baud) as fast:
        if not fast:
            raise DeviceError(
                f"{link.name}: raw capture needs {baud} baud, which this adapter does not carry"
            )
        link.queues["raw"].clear()
        link.ask("capture")
        with _stopping(link):
            yield _blocks(link, info)


def _pieces(data: bytes | memoryview, size: int, progress: Progress) -> Iterator[tuple[int, str]]:
    for offset in range(0, len(data), size):
        yield offset, b64encode(data[offset : offset + size]).decode()
        if progress:
            progress(min((offset + size) / len(data), 1.0))


def send_pages(link: Link, image: bytes, progress: Progress) -> None:
    """After the board has agreed to an upload."""
    with _stopping(link):
        for offset, page in _pieces(image, PAGE_BYTES, progress):
            link.ask("page", offset, page)


def play(
    link: Link,
    info: Info,
    frames: Any,
    calibration: Any,
    assume: Callable[[], object],
    span: bool | tuple[int, int],
    progress: Progress,
) -> list[Reading]:
    view, width = memoryview(frames), 2 * calibration.channels
    if view.format not in ("B", "h", "<h") or view.nbytes % width:
        raise InputError(f"frames must be int16 in {calibration.channels} channels")
    data = view.cast("B") if view.c_contiguous and view.nbytes else memoryview(view.tobytes())
    first, last = (0, len(data) // width) if isinstance(span, bool) else span
    wired = zip(AXES, calibration.channel, calibration.newtons_per_count, strict=True)
    axes = {axis: (channel, scale) for axis, channel, scale in wired if channel >= 0}
    played = link.queues["played"]
    with _faster(link, info, FAST_BAUDS[0]):
        link.ask("play", calibration.channels, *calibration_arguments(axes))
        played.clear()
        with _stopping(link):
            assume()
            if span:
                link.ask("span")
            for _, piece in _pieces(data[first * width : last * width], BLOCK_BYTES, progress):
                link.ask("frames", piece)
            passes = int(link.ask("finish")["passes"])
    readings = [read_reading(line.fields, info, first) for line in played]
    if sum(reading.final for reading in readings) != passes:
        raise DeviceError(f"{link.name}: a reading was lost on the line; play the recording again")
    return readings
