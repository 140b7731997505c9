"""Designs the signal chain for a sample rate. rc_chain.h says what each number is for."""

import math
from collections.abc import Collection
from functools import lru_cache
from typing import Any

import numpy as np

from roughcast_codegen import responses
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import Chain
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.responses import BAND_COUNT, SLOW_RATE, Floats
from roughcast_codegen.tables.features import FEATURE_INDEX, FEATURES
from roughcast_codegen.tables.limits import RATES

MIN_RATE, MAX_RATE = 500, 50_000  # frames a second that the core takes
CUTOFFS_HZ = (100, 1000)
MIDDLE_RATES = (2000, 5000)
MAX_SAMPLES_A_CYCLE = 25  # of the cutoff, at the middle rate: past this the coefficients are too coarse
PART_GAPS_S = (0.1, 3600)
MIN_PASS_S, MIN_PASS_WITH_SHARES_S = 0.5, 1.0
SHARES = {"band_share", "low_share"}
PASSBAND_FEATURES = {
    "normal_rms",
    "normal_std",
    "centroid_hz",
}  # these see all that the low-pass lets through
SLOW_POLES = (0, 0.6875, 0.9375)
FITTING_STEPS = 10
PULL_TO_START = 50  # keeps the sections tame where the fit hardly cares


def check_chain(chain: Chain) -> None:
    ranges = {
        "the low-pass cutoff in Hz": (chain.cutoff_hz, CUTOFFS_HZ),
        "the band": (chain.band, (0, BAND_COUNT - 1)),
        "the number of strokes": (chain.strokes, (0, lib.RC_MAX_STROKES)),
        "the gap between parts in seconds": (chain.part_gap_s, PART_GAPS_S),
    }
    for what, (value, (low, high)) in ranges.items():
        if not low <= value <= high:
            raise InputError(f"{what} must be from {low} to {high}, not {value:g}")


def lowest_rate(feature: str, cutoff_hz: float) -> float:
    """The sample rate in Hz that `feature` needs: twice the highest frequency that it looks at."""
    if feature in PASSBAND_FEATURES:
        return 2 * cutoff_hz
    return responses.BAND_RATE if feature in SHARES else 0


def check_rate(rate: int, chain: Chain = Chain(), features: Collection[str] = ()) -> None:  # noqa: B008
    """Refuse a sample rate in Hz that the core cannot take, or that is too low for any of `features`."""
    if not MIN_RATE <= rate <= MAX_RATE or rate != int(rate):
        raise InputError(
            f"the sample rate must be a whole number from {MIN_RATE} to {MAX_RATE} Hz, not {rate}"
        )
    if starved := [name for name in features if rate < lowest_rate(name, chain.cutoff_hz)]:
        needed = max(lowest_rate(name, chain.cutoff_hz) for name in starved)
        raise InputError(
            f"a rate of {rate} Hz is too low for {', '.join(starved)} with the model's cutoff of "
            f"{chain.cutoff_hz:g} Hz: sample at {math.ceil(needed)} Hz or more, or train again with a "
            f"cutoff of at most {rate // 2} Hz"
        )


def _fixed(values: Any, bits: int) -> Any:
    return np.rint(np.asarray(values) * 2.0**bits).astype(int).tolist()


def _solve(basis: Floats, target: Floats, tolerance: Floats) -> tuple[Floats, Floats]:
    """Least-squares weights for the rows of `basis`, kept near 1 or below, and the errors in tolerances."""
    rows = np.vstack([(basis / tolerance).T, np.eye(len(basis))])
    wanted = np.concatenate([target / tolerance, np.zeros(len(basis))])
    weights = np.linalg.lstsq(rows, wanted)[0]
    return weights, rows @ weights - wanted


class _EnergyFit:
    """Sections and weights whose energies add up to the variance and the moment of the defined filter."""

    def __init__(self, rate: int, decimation: int, cutoff_hz: float) -> None:
        self.middle = rate / decimation
        top = min(0.45 * self.middle, 2.2 * cutoff_hz)
        self.hertz = np.concatenate([np.geomspace(0.25, top / 20, 60), np.linspace(top / 19, top, 100)])
        self.target = abs(responses.butterworth(self.hertz, cutoff_hz)) ** 2
        self.droop = responses.cic(self.hertz, rate, decimation) ** 2
        slow = responses.to_slow_rate(self.hertz, rate) ** 2
        self.slow = np.array([slow * responses.high_pass(self.hertz, SLOW_RATE, pole) for pole in SLOW_POLES])

        poles = responses.butterworth_poles(cutoff_hz)[::-1] ** (responses.DESIGN_RATE / self.middle)
        self.shape = np.array([*abs(1 - poles) ** 2, *1 - abs(poles) ** 2, np.exp(-720 / self.middle)])
        self._refine()

    def fit(self, shape: Floats) -> tuple[Floats, Floats, Floats]:
        """Variance weights, moment weights, and errors, for two springs, two dampings and a pole."""
        gain = self.droop * responses.sections(self.hertz, self.middle, shape[:2], shape[2:4])
        lags = np.cos(2 * np.pi * np.outer(range(lib.RC_LAGS), self.hertz) / self.middle)
        probes = gain * responses.high_pass(self.hertz, self.middle, shape[4]) * lags
        variance, variance_errors = _solve(probes, self.target - gain, 0.001 * self.target + 5e-5)
        frequency = self.hertz / lib.RC_MOMENT_HZ
        tolerance = np.maximum(0.02 * frequency, 0.5 / lib.RC_MOMENT_HZ) * (self.target + 0.05)
        moment, errors = _solve(np.vstack([probes, self.slow]), frequency * self.target, tolerance)
        return variance, moment, np.concatenate([variance_errors, 3 * errors])

    def _refine(self) -> None:
        """Gauss-Newton from the defined filter's poles, then onto the core's grid one number at a time."""
        start, free = self.shape.copy(), list(range(len(self.shape)))
        bits = [lib.RC_SECTION_BITS] * 4 + [lib.RC_POLE_BITS]
        for step in range(FITTING_STEPS):
            errors = self.fit(self.shape)[2]
            nudges = np.diag(start)[free]
            slopes = np.array([(self.fit(self.shape + 1e-4 * nudge)[2] - errors) / 1e-4 for nudge in nudges])
            slope = slopes @ errors + PULL_TO_START * (self.shape / start - 1)[free]
            self.shape -= (
                np.linalg.solve(slopes @ slopes.T + PULL_TO_START * np.eye(len(free)), slope) @ nudges
            )
            if FITTING_STEPS - step <= len(free):
                done = free.pop(0)
                self.shape[done] = _fixed(self.shape[done], bits[done]) / 2 ** bits[done]

    def delay(self, rate: int) -> float:
        """In seconds, of the decimator and the sections, from the middle of a sample's frames."""
        springs, dampings = self.shape[:2], self.shape[2:4]
        return float(np.sum(dampings / springs - 1)) / self.middle + 1 / self.middle - 1 / rate


def _halving_taps(rate: int, cutoff_hz: float) -> Floats:
    """Taps that take slow samples to what the definition has at 125 Hz, with the same delay."""
    hertz = np.linspace(0, SLOW_RATE / 2, 256)
    wanted = responses.butterworth(hertz, cutoff_hz) * responses.resampler(hertz)
    offsets = np.arange(lib.RC_HALVING_TAPS) - lib.RC_HALVING_LEAD
    basis = np.exp(2j * np.pi * np.outer(hertz, responses.slow_sample_times(offsets, rate)))
    basis *= responses.to_slow_rate(hertz, rate)[:, None]
    return np.linalg.lstsq(np.vstack([basis.real, basis.imag]), np.concatenate([wanted.real, wanted.imag]))[0]


def _edge_weights(rate: int, cutoff_hz: float) -> Floats:
    """How much of each of the first slow samples lies before the stretch, less the filter's own delay."""
    kernel = responses.slow_kernel(rate)
    frames = rate // SLOW_RATE
    delay = responses.butterworth_delay(cutoff_hz) * rate
    before = [(index + 1) * frames + delay for index in range(lib.RC_EDGE_SLOW)]
    return 1 - np.interp(before, np.arange(len(kernel) + 1), np.cumsum([0, *kernel]))


@lru_cache
def _filters(rate: int, cutoff_hz: float) -> dict[str, Any]:
    choices = [bits for bits in range(3) if MIDDLE_RATES[0] <= rate >> bits <= MIDDLE_RATES[1]]
    bits = max((bits for bits in choices if rate >> bits >= 5 * cutoff_hz), default=choices[0])
    if cutoff_hz < (least := (rate >> bits) // MAX_SAMPLES_A_CYCLE):
        raise InputError(f"at {rate} Hz the low-pass cutoff must be at least {least} Hz, not {cutoff_hz:g}")
    energy = _EnergyFit(rate, 1 << bits, cutoff_hz)
    variance, moment, _ = energy.fit(energy.shape)
    probes = len(variance)

    # A slow sample is counts * slow_gain, which is from 2^12 up to 2^13.
    step = (rate >> bits) // (2 * SLOW_RATE)
    raw_gain = 16 * step**3 << lib.RC_SAMPLE_BITS
    slow_shift = raw_gain.bit_length() - 13
    slow_gain = raw_gain / 2**slow_shift
    slow_weights = moment[probes:] * 2 * step * (2**lib.RC_LEVEL_BITS / slow_gain) ** 2
    springs, dampings = energy.shape[:2], energy.shape[2:4]
    sections = np.column_stack([springs, 2 - dampings - springs, dampings - 1])
    lag = responses.butterworth_delay(cutoff_hz) - energy.delay(rate)
    return {
        "decimation_bits": bits,
        "slow_step": step,
        "block_frames": rate // SLOW_RATE * (5 if 10 * step <= lib.RC_BLOCK_SAMPLES else 1),
        "slow_shift": slow_shift,
        "section": [[weight % 2**32 for weight in row] for row in _fixed(sections, lib.RC_SECTION_BITS)],
        "pole": _fixed(energy.shape[4], lib.RC_POLE_BITS),
        "weight": _fixed(np.column_stack([variance, moment[:probes]]), lib.RC_PROBE_WEIGHT_BITS),
        "slow_probe": list(
            zip(
                _fixed(SLOW_POLES, lib.RC_POLE_BITS),
                _fixed(slow_weights, lib.RC_SLOW_WEIGHT_BITS),
                strict=True,
            )
        ),
        "edge_weight": _fixed(_edge_weights(rate, cutoff_hz) * slow_gain, -lib.RC_LEVEL_BITS),
        "lag": _fixed(lag * energy.middle, lib.RC_POLE_BITS),
        "halving": _fixed(_halving_taps(rate, cutoff_hz), lib.RC_TAP_BITS),
    }


def _unsigned(value: float) -> int:
    """Held low enough for the core to multiply it by a small number."""
    return round(min(max(value, 0), 2**30))


def design_chain(chain: Chain, rate: int, features: Collection[str]) -> Any:
    """An `rc_chain *` that computes at least `features`."""
    if rate not in RATES:
        raise InputError(f"the core runs at {', '.join(map(str, RATES))} Hz, not {rate}")
    check_chain(chain)
    design = ffi.new("rc_chain *", _filters(rate, chain.cutoff_hz))
    design.rate, design.strokes = rate, chain.strokes
    design.features = sum(1 << FEATURE_INDEX[name] for name in set(features))
    design.slice_frames = rate // SLOW_RATE * lib.RC_SLICE_SLOW // (2 if chain.strokes else 1)

    design.packet = _fixed(np.array(responses.DB4) / np.sqrt(2), lib.RC_TAP_BITS)
    design.path = sum(high << level for level, high in enumerate(responses.packet_path(chain.band)))

    design.part_gap = round(chain.part_gap_s * rate / design.slice_frames)
    design.spark_outs = [min(max(count, 0), 2**16 - 1) for count in chain.spark_outs or (0, 2**16)]
    design.least_frames = round(rate * (MIN_PASS_WITH_SHARES_S if SHARES & set(features) else MIN_PASS_S))
    design.usual_frames = _unsigned((chain.shortest_pass_s or 0) * rate / 2)
    design.trained_noise = _unsigned((chain.noise_n or 0) * 10 ** FEATURES[0].decimals)
    return design
