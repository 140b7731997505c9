"""Raw capture, the faster baud rate, and playing recordings."""

from itertools import islice

import numpy as np
import pytest

from roughcast.core.features import Calibration
from roughcast.core.gauge import Gauge
from roughcast.device.client import Board
from roughcast.device.core_board import CoreBoard
from roughcast.device.wire import command_line
from roughcast_codegen.errors import DeviceError, InputError
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.tables.commands import BAUD_TIMEOUT_MS, BLOCK_BYTES, CONSOLE_BAUD
from support.rig import JOB, MODEL, RATE, Rig, ground_pass


def any_frames(count, channels=3):
    return np.random.default_rng(0).integers(-32768, 32768, (count, channels), np.int16)


@pytest.mark.parametrize("channels", [1, 2, 3])
def test_capture_gives_every_bit_with_no_model_or_calibration(channels):
    core, frames = CoreBoard(channels=channels), any_frames(3600, channels)
    with Board(core).capture() as blocks:
        for piece in np.array_split(frames, 37):
            core.push(piece)
        taken = list(islice(blocks, frames.nbytes // BLOCK_BYTES))
    assert b"".join(block.data for block in taken) == frames.tobytes()
    assert not any(block.lost or block.faults for block in taken)
    assert not core.state.capture.on


@pytest.mark.parametrize("count", [1, 2, 3, 100])
def test_a_short_block_is_padded(count):
    core, frames = CoreBoard(channels=1), any_frames(count, 1)
    with Board(core).capture() as blocks:
        core.push(frames)
        core.fault("overrun")
        assert next(blocks).data == frames.tobytes()


def test_frames_lost_by_the_converter_or_on_the_line_show():
    core, frames = CoreBoard(), any_frames(600)
    with Board(core).capture() as blocks:
        core.push(frames[:50])
        core.fault("overrun", 7)
        core.push(frames[50:170])
        short, late = islice(blocks, 2)
        core.push(frames[:120])
        core.read()
        core.push(frames[:120])
        assert (short.data, late.frame, late.lost, late.faults) == (
            frames[:50].tobytes(),
            57,
            7,
            ("overrun",),
        )
        assert next(blocks).lost == 120


def test_a_capture_does_not_wait_for_ever():
    core = CoreBoard()
    board = Board(core, timeout=0.2)
    with pytest.raises(DeviceError, match="converter_fault"), board.capture() as blocks:
        core.fault("converter_fault")
        next(blocks)
    with pytest.raises(DeviceError, match="restarted"), board.capture() as blocks:
        core.boot()
        next(blocks)


class Uart:
    """Carries bytes only while both ends use one rate, up to `fastest`. Reading takes board time."""

    baudrate = CONSOLE_BAUD

    def __init__(self, core, fastest):
        self.core, self.fastest, self.heard, self.rates = core, fastest, b"", set()

    def _in_step(self):
        return self.baudrate == lib.rc_board_baud(self.core.state, lib.RC_PORT_CONSOLE) <= self.fastest

    def write(self, data):
        if self._in_step():
            self.rates.add(self.baudrate)
            self.core.write(data)
            self.heard += self.core.read()

    def read(self, size):
        in_step = self._in_step()
        self.core.wait(0.1)
        heard, self.heard = self.heard + self.core.read() * in_step, b""
        return heard


@pytest.mark.parametrize(("rate", "baud"), [(10000, 921600), (20000, 2000000)])
def test_capture_agrees_a_rate_that_carries_it(rate, baud):
    core = CoreBoard(rate=rate, fastest_baud=3000000)
    uart = Uart(core, 3000000)
    board = Board(uart)
    with board.capture():
        core.push(any_frames(rate))
        assert 10 * len(core.read()) < baud == uart.baudrate
    assert board.status() and uart.baudrate == CONSOLE_BAUD


def test_a_slow_adapter_cannot_capture_but_can_still_play():
    rig = Rig(fastest_baud=3000000)
    uart = Uart(rig.core, CONSOLE_BAUD)
    board = Board(uart, timeout=1)
    with pytest.raises(DeviceError, match="needs 921600 baud"), board.capture():
        pass
    assert board.play(*ground_pass(), JOB)[-1].ra_um > 0
    assert uart.rates == {CONSOLE_BAUD}


def test_the_board_falls_back_when_the_host_goes_away():
    rig = Rig(fastest_baud=1000000)
    assert rig.type(command_line(1, "baud", 2000000))[0].kind == "error"
    rig.type(command_line(2, "baud", 921600) + command_line(3, "capture"))
    assert lib.rc_board_baud(rig.core.state, lib.RC_PORT_CONSOLE) == 921600
    rig.air(BAUD_TIMEOUT_MS / 1000 + 0.1)
    assert lib.rc_board_baud(rig.core.state, lib.RC_PORT_CONSOLE) == CONSOLE_BAUD
    assert not rig.core.state.capture.on


def host_gauge(rig, calibration):
    return Gauge(MODEL, RATE, calibration, ffi.addressof(rig.core.state.gauge.job), checks=False)


def test_playing_gives_the_host_s_integers_and_touches_nothing_real(rig):
    frames, calibration = ground_pass()[0][:, ::-2], Calibration(2, (1, -1, 0), (-0.02, 0, 0.01))
    gauge = host_gauge(rig, calibration)
    expected = gauge.push(frames) + gauge.control("finish")
    rig.board.set({"depth_um": 20, "ra_max": 5})
    real, before = rig.grind(), (rig.board.job(), rig.board.info, rig.board.status())
    assert rig.board.play(frames, calibration, JOB) == expected and expected[-1].ra_um
    assert (rig.board.job(), rig.board.info, rig.board.status()) == before
    assert (rig.readings(), rig.board.resend(1)) == ([], real)


def test_a_real_pass_is_measured_while_a_recording_plays(rig):
    rig.start_cut()
    rig.board.play(*ground_pass(), JOB)
    rig.finish_cut()
    assert [reading.flags for reading in rig.readings()] == [()]


def test_a_span_is_one_steady_cut(rig):
    (frames, calibration), first, last = ground_pass(), 2 * RATE + 7, 4 * RATE
    gauge = host_gauge(rig, calibration)
    gauge.control("span")
    gauge.push(frames[first:last])
    [expected], played = gauge.control("finish"), rig.board.play(frames, calibration, JOB, (first, last))[-1]
    assert (played.ra_um, played.features) == (expected.ra_um, expected.features)
    assert played.start_s == pytest.approx(expected.start_s + first / RATE)


def test_playing_refuses_frames_of_another_type_and_notices_a_lost_reading(rig):
    frames, calibration = ground_pass()
    with pytest.raises(InputError, match="int16"):
        rig.board.play(frames.astype(float), calibration)
    read = rig.core.read
    rig.core.read = lambda size: read().replace(b"played", b"plowed")
    with pytest.raises(DeviceError, match="lost"):
        rig.board.play(frames, calibration, JOB)
