"""Raw counts from a board, as arrays."""

from dataclasses import dataclass

import numpy as np

from roughcast.core.features import Calibration
from roughcast.device.client import Board
from roughcast.device.messages import Block, Info
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.features import AXES
from roughcast_codegen.tables.limits import CLIPPED_COUNTS

FULL_SCALE = 32768


@dataclass(frozen=True)
class Sample:
    frames: np.ndarray  # int16, frames by channels
    lost: int  # frames
    faults: tuple[str, ...]
    rate: float | None  # by the board's clock; None if it sent too little to tell
    board_s: float

    @property
    def clipped(self) -> np.ndarray:
        return clipped(self.frames)


def clipped(frames: np.ndarray) -> np.ndarray:
    """For each channel, whether it reached an end of the range."""
    return np.abs(frames.astype(np.int32)).max(axis=0, initial=0) >= CLIPPED_COUNTS


def frames_of(block: Block, channels: int) -> np.ndarray:
    return np.frombuffer(block.data, "<i2").reshape(-1, channels)


def take_sample(board: Board, seconds: float) -> Sample:
    """`seconds` by the board's own clock, so a converter that is slow or silent cannot keep us waiting."""
    blocks: list[Block] = []
    with board.capture() as stream:
        for block in stream:
            blocks.append(block)
            if block.board_s - blocks[0].board_s >= seconds:
                break
    arrays = [frames_of(block, board.info.channels) for block in blocks]
    # Of the blocks that were sent at one moment, only the last tells how far the converter had got.
    ends = {block.board_s: block.frame + len(frames) for block, frames in zip(blocks, arrays, strict=True)}
    return Sample(
        frames=np.concatenate(arrays),
        lost=sum(block.lost for block in blocks),
        faults=tuple(dict.fromkeys(fault for block in blocks for fault in block.faults)),
        rate=float(np.polyfit(list(ends), list(ends.values()), 1)[0]) if len(ends) > 2 else None,
        board_s=(blocks[0].board_s + blocks[-1].board_s) / 2,
    )


def stored_calibration(info: Info) -> Calibration:
    if not info.calibration:
        raise InputError("the board has no calibration: run `roughcast calibrate PORT` first")
    places, scales = zip(*(info.axes.get(axis, (-1, 0.0)) for axis in AXES), strict=True)
    return Calibration(info.channels, places, scales)
