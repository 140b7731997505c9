"""What a few seconds of air say about a sensor, its wiring and its converter."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass

import numpy as np

from roughcast.device.client import Board
from roughcast.device.messages import Info
from roughcast.experiment.sampling import FULL_SCALE, Sample, take_sample
from roughcast_codegen.tables.flags import FLAGS

MAINS_HZ = (50, 60)
MAINS_HARMONICS = 5

RATE_TOLERANCE = 0.01  # a crystal is far closer, so a greater error means a wrong clock
# As shares of full scale:
MAX_OFFSET = 0.15  # more takes room that a heavy pass needs
MAX_NOISE = 0.001  # RMS; more hides a light pass
MAX_DRIFT_A_MINUTE = 0.1  # more would reach the end of the range within ten minutes
HARMLESS_HUM = 0.00025  # RMS


@dataclass(frozen=True)
class Channel:
    """Levels are in counts; noise and hum are RMS."""

    channel: int  # from 1
    axis: str | None
    newtons_per_count: float | None
    offset: float
    drift_per_minute: float
    noise: float
    hum: float
    mains_hz: int | None  # None where no hum stands out of the noise
    clipped: bool
    dead: bool


@dataclass(frozen=True)
class Problem:
    name: str
    channel: int | None
    fatal: bool  # no pass can be measured until it is put right
    advice: str


@dataclass(frozen=True)
class Health:
    """What `check_health` found."""

    info: Info
    sample: Sample
    channels: list[Channel]
    problems: list[Problem]  # the fatal ones first

    @property
    def faults(self) -> list[str]:
        """The names of the fatal problems."""
        return list(dict.fromkeys(problem.name for problem in self.problems if problem.fatal))

    def to_json(self) -> dict[str, object]:
        return {
            "ok": not self.faults,
            **{key: getattr(self.info, key) for key in ("board", "frontend", "model", "calibration", "rate")},
            "measured_rate": self.sample.rate and round(self.sample.rate, 1),
            "lost_frames": self.sample.lost,
            "channels": [asdict(channel) for channel in self.channels],
            "problems": [asdict(problem) for problem in self.problems],
        }


def check_health(board: Board, seconds: float) -> Health:
    """Listen to the board for `seconds`, with the tool clear of the part."""
    board.operate("hold")
    sample = take_sample(board, seconds)
    channels = describe_channels(sample, board.info)
    return Health(board.info, sample, channels, find_problems(sample, channels, board.info))


def describe_channels(sample: Sample, info: Info) -> list[Channel]:
    """Each channel's levels. Less than half a second of frames gives none."""
    if len(sample.frames) < info.rate // 2:
        return []
    roles = {place: (axis, scale) for axis, (place, scale) in info.axes.items()}
    minutes = (np.arange(len(sample.frames)) - len(sample.frames) / 2) / info.rate / 60
    channels = []
    for place, (counts, clipped) in enumerate(zip(sample.frames.T, sample.clipped, strict=True)):
        drift, offset = np.polyfit(minutes, counts, 1)
        noise, hum, mains = _split_noise(counts - offset - drift * minutes, sample.rate or info.rate)
        dead = bool(counts.min() == counts.max() and not clipped)
        axis, scale = roles.get(place, (None, None))
        offset, drift, noise, hum = (round(float(level), 2) for level in (offset, drift, noise, hum))
        channels.append(
            Channel(place + 1, axis, scale, offset, drift, noise, hum, mains, bool(clipped), dead)
        )
    return channels


def _split_noise(counts: np.ndarray, rate: float) -> tuple[float, float, int | None]:
    """The RMS without the hum, that of the hum, and the mains frequency."""
    window = np.hanning(len(counts))
    power = 2 * np.abs(np.fft.rfft(counts * window)) ** 2 / (len(counts) * np.sum(window**2))
    hertz = np.fft.rfftfreq(len(counts), 1 / max(rate, 1))
    width = 2 * hertz[1] + 0.5  # the window's main lobe, and the mains' own wander
    hums = {}
    for mains in MAINS_HZ:
        away = np.abs(hertz - mains * np.clip(np.round(hertz / mains), 1, MAINS_HARMONICS))
        lines, beside = power[away <= width], power[(away > width) & (away <= 4 * width)]
        floor = len(lines) * beside.sum() / max(len(beside), 1)
        hums[mains] = lines.sum() - floor if lines.sum() > 3 * floor + 1e-6 else 0.0
    mains = max(hums, key=hums.__getitem__)
    return np.sqrt(max(power.sum() - hums[mains], 0)), np.sqrt(hums[mains]), mains if hums[mains] else None


def find_problems(sample: Sample, channels: list[Channel], info: Info) -> list[Problem]:
    """The fatal ones first."""
    problems = list(_stream_problems(sample, info))
    for channel in channels:
        if channel.axis or not info.calibration:  # a calibration leaves out the inputs that are not wired
            problems += _channel_problems(channel, info)
    if not info.calibration:
        advice = "The board has no calibration. Run `roughcast calibrate PORT` next."
        problems.append(Problem("no_calibration", None, False, advice))
    return sorted(problems, key=lambda problem: not problem.fatal)


def _stream_problems(sample: Sample, info: Info) -> Iterator[Problem]:
    for flag in FLAGS:
        if flag.name in sample.faults and flag.name != "lost_samples":
            advice = f"{flag.meaning} Check the converter's supply and wiring, and keep its wires short."
            yield Problem(flag.name, None, True, advice)
    if sample.lost:
        advice = (
            f"{sample.lost} frames were lost. Use the board's USB port or an adapter that runs at 921,600 "
            "baud, with no hub, and close other programs that use the port."
        )
        yield Problem("lost_samples", None, True, advice)
    if abs((sample.rate or 0) / info.rate - 1) > RATE_TOLERANCE:
        advice = (
            f"The converter gives {sample.rate or 0:.0f} frames a second, not {info.rate}, which shifts "
            "every frequency. Check its clock: an ADS131 needs 8.192 MHz, not 8."
        )
        yield Problem("sample_rate", None, True, advice)


def _channel_problems(channel: Channel, info: Info) -> Iterator[Problem]:
    def problem(name: str, fatal: bool, advice: str) -> Problem:
        return Problem(name, channel.channel, fatal, f"Channel {channel.channel} {advice}")

    unwired = "" if info.calibration else " If nothing is wired to it, leave it out when you calibrate."
    if channel.clipped:
        advice = "is at the end of its range. Reset the charge amplifier or take a wider range; on a bridge, "
        yield problem("clipped", True, f"{advice}look for a broken wire.{unwired}")
        return
    if channel.dead:
        yield problem(
            "dead_channel", True, f"never moves. Check its cable and its amplifier's power.{unwired}"
        )
    if abs(channel.offset) > MAX_OFFSET * FULL_SCALE:
        advice = (
            f"rests at {channel.offset / FULL_SCALE:+.0%} of its range, so a pass may clip. Reset the charge "
        )
        yield problem("offset", False, f"{advice}amplifier, or lighten the fixture on a bridge.{unwired}")
    if abs(channel.drift_per_minute) > MAX_DRIFT_A_MINUTE * FULL_SCALE:
        advice = (
            "drifts fast. Keep the tool clear, let the amplifier warm up, and clean and dry the connectors."
        )
        yield problem("drift", False, advice)
    if channel.hum > max(channel.noise, HARMLESS_HUM * FULL_SCALE):
        advice = (
            f"has {channel.mains_hz} Hz hum, which lies among the model's bands. Earth the shield at one end"
        )
        yield problem("hum", False, f"{advice} only, and lead the cable away from motors and drives.")
    if channel.noise > MAX_NOISE * FULL_SCALE:
        advice = f"is noisy ({channel.noise / FULL_SCALE:.2%} of its range), which hides light passes. "
        yield problem(
            "noise", False, f"{advice}Check again with the spindle and coolant off; then shield the cable."
        )
