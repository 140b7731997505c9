"""A commissioned board, a pass to play to it, and what the host makes of the same frames."""

import numpy as np

from roughcast.core.features import Calibration
from roughcast.core.gauge import Gauge
from roughcast.core.reading import Reading
from roughcast.data.job_values import job_of
from roughcast.device.client import Board
from roughcast_codegen.tables.features import AXES, FEATURES
from roughcast_codegen.targets.pico import uf2
from support.emulator import CONVERTERS, DirectPort, Pico
from support.models import feature, parameter, random_model

SETTINGS = {"depth_um": "5", "ra_max": "2.5"}
SETTLING_FRAMES = 16  # which the sampler reads, and throws away
WALL_TIMEOUT_S = 60


def full_model(channels=3, seed=0, hidden=9):
    """Reads every feature that the channels allow, which is the most work that a board can be given."""
    features = [feature(item.name) for item in FEATURES if item.axis in AXES[:channels]]
    return random_model([parameter("depth_um"), *features], hidden=hidden, seed=seed)


def plain_calibration(channels=3):
    return Calibration(channels, (0, 1, 2 if channels == 3 else -1), (0.01, -0.02, 0.03 * (channels == 3)))


def connect(pico):
    return Board(DirectPort(pico), timeout=WALL_TIMEOUT_S)


def calibrate(pico, calibration):
    """Stores it, and boots again, so that the gauge starts with the stream."""
    axes = zip(AXES, calibration.channel, calibration.newtons_per_count, strict=True)
    with connect(pico) as board:
        board.calibrate({axis: (channel, scale) for axis, channel, scale in axes if channel >= 0})
        board.save()
    pico.power_cycle()
    pico.console.read()
    return pico


def commissioned(model, frontend="ad7606", rate=None):
    converter = CONVERTERS[frontend](rate)
    return calibrate(Pico(uf2(model, rate, frontend), converter), plain_calibration(converter.channels))


def simulated_cut(converter, air_s=0.8, cut_s=1.6):
    """Air and then a cut, different on each channel. The converter's own air follows it."""
    time = np.arange(round((air_s + cut_s) * converter.rate))[:, None] / converter.rate - air_s
    contact = np.clip(np.minimum(time, cut_s - time) / 0.03, 0, 1)
    force = (6000, -2500, 1200) * (1 + 0.05 * np.sin(2 * np.pi * time * (17, 41, 230)))
    counts = np.random.default_rng(1).normal(converter.AIR, 20, force.shape) + contact * force
    return counts[:, : converter.channels].astype(np.int16)


def streamed(converter):
    """The frames that the core has been given since the converter was last started."""
    return np.array(converter.log[SETTLING_FRAMES:], np.int16)


def host_gauge(model, converter, calibration=None, checks=True):
    calibration = calibration or plain_calibration(converter.channels)
    return Gauge(model, converter.rate, calibration, job_of(model, SETTINGS), checks)


def next_reading(pico, board, seconds=8.0):
    """The next final reading, which must come within that much emulated time."""
    end = pico.now() + seconds
    while pico.now() < end:
        event = board.poll(WALL_TIMEOUT_S)
        if isinstance(event, Reading) and event.final:
            return event
    raise TimeoutError(f"no reading in {seconds} emulated seconds")
