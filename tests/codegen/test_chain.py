"""The design of the signal chain: its bounds at every rate and cutoff, and what it refuses."""

import zlib

import numpy as np
import pytest
from pytest import approx
from scipy import signal

from roughcast_codegen.chain import CUTOFFS_HZ, MAX_RATE, MIN_RATE, check_rate, design_chain
from roughcast_codegen.errors import InputError
from roughcast_codegen.image import OpenImage, build_image
from roughcast_codegen.model import Chain
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.tables.limits import RATES
from support.models import feature, random_model


def assert_cannot_overflow(design):
    assert lib.rc_chain_is_sound(design)
    response = signal.unit_impulse(2000)
    for section in design.section:
        weights = np.array([section.input, section.newer, section.older]).astype(np.int32) / 512
        response = signal.lfilter(weights[:1], [1, *-weights[1:]], response)
        assert response.sum() == approx(1)
        assert abs(response).sum() < 2
    assert abs(np.array(list(design.halving))).sum() < 4 * 2**lib.RC_TAP_BITS


@pytest.mark.parametrize("rate", [*RATES, MIN_RATE, 538, 1000, 2000, 12800, MAX_RATE])
def test_every_design_is_sound_and_cannot_overflow(rate):
    for index, cutoff_hz in enumerate([CUTOFFS_HZ[0], 40, 100, 150, 200, 250, 350, 500, 700, CUTOFFS_HZ[1]]):
        assert_cannot_overflow(design_chain(Chain(cutoff_hz, strokes=index % 2), rate, ["band_share"]))


@pytest.mark.slow
def test_so_is_every_design_whose_cutoff_is_near_half_the_rate():
    random = np.random.default_rng(0)
    for cutoff_hz in random.uniform(200, CUTOFFS_HZ[1], 150):
        rate = max(MIN_RATE, round(cutoff_hz * random.uniform(1, 4)))
        assert_cannot_overflow(design_chain(Chain(cutoff_hz), rate, []))


def test_the_default_designs_are_those_of_version_1_on_every_platform():
    designs = b"".join(ffi.buffer(design_chain(Chain(), rate, []))[:] for rate in RATES)
    assert f"{zlib.crc32(designs):08x}" == "954da333"


@pytest.mark.parametrize(
    ("chain", "rate", "cause"),
    [
        (Chain(cutoff_hz=2000), 10000, "cutoff"),
        (Chain(cutoff_hz=10), 10000, "cutoff"),
        (Chain(cutoff_hz=float("nan")), 10000, "cutoff"),
        (Chain(band=16), 10000, "band"),
        (Chain(strokes=9), 10000, "strokes"),
        (Chain(part_gap_s=0), 10000, "gap"),
        (Chain(), 499, "from 500 to 50000 Hz, not 499"),
        (Chain(), 50001, "not 50001"),
        (Chain(), 1652.9, "whole number"),
    ],
)
def test_a_chain_that_the_core_cannot_run_is_refused(chain, rate, cause):
    with pytest.raises(InputError, match=cause):
        design_chain(chain, rate, [])


def test_a_model_refuses_only_a_rate_that_cannot_supply_its_features():
    def model(*names):
        return random_model([feature(name) for name in names])

    with pytest.raises(InputError, match=r"^a rate of 999 Hz is too low for centroid_hz .* 1000 Hz or more"):
        build_image(model("normal_mean", "centroid_hz"), 999)
    assert OpenImage(build_image(model("normal_mean", "centroid_hz"), 1000)).pointer.chain.rate == 1000
    assert OpenImage(build_image(model("normal_mean", "band_share"), 500)).pointer.chain.rate == 500
    check_rate(500, Chain(cutoff_hz=250), ["normal_std"])
