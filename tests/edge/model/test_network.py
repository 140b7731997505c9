import math
from dataclasses import replace

import numpy as np
import pytest

from roughcast.core.network import IntegerNetwork, float_ra
from roughcast_codegen.errors import InputError
from roughcast_codegen.model import MeasuredSetting, Novelty
from roughcast_codegen.native import lib
from roughcast_codegen.tables.flags import flag_names
from roughcast_codegen.tables.limits import MAX_HIDDEN, MAX_INPUTS
from support.models import category, feature, parameter, random_model, random_values

MIXED = (
    parameter("feed", 0.0005, 0.3),
    parameter("speed", 500, 24000),
    parameter("rake", -12, 6, log=False),
    parameter("energy", 2e7, 3e10),
    category("material", "steel", "brass", "glass"),
    feature("normal_mean"),
    feature("band_share"),
)


def flags_of(model, *values):
    return flag_names(IntegerNetwork(model).predict([values]).flags[0])


@pytest.mark.parametrize("output", ["linear", "sigmoid", "exp"])
@pytest.mark.parametrize("hidden", [0, 5, MAX_HIDDEN])
def test_integers_follow_the_float_network(output, hidden):
    model = random_model(MIXED, hidden, output, seed=hidden)
    values = random_values(model, 2000)
    estimates = IntegerNetwork(model).predict(values)
    assert np.ptp(estimates.ra) > 0.1
    np.testing.assert_allclose(estimates.ra, float_ra(model, values), rtol=1e-3)
    np.testing.assert_allclose(estimates.low, 0.9 * estimates.ra, rtol=1e-4)
    np.testing.assert_allclose(estimates.high, 1.1 * estimates.ra, rtol=1e-4)
    assert not estimates.flags.any()


def test_largest_model_does_not_overflow_with_the_largest_weights_and_inputs():
    model = random_model([parameter(f"p{i}", -1, 1, log=False) for i in range(MAX_INPUTS)], MAX_HIDDEN)
    heavy = 2.0**19
    network = replace(
        model.network,
        hidden_weights=((heavy,) * MAX_INPUTS,) * MAX_HIDDEN,
        output_weights=(heavy,) * MAX_HIDDEN,
        linear_weights=(heavy,) * MAX_INPUTS,
    )
    estimates = IntegerNetwork(replace(model, network=network)).predict([[1e30] * 32, [-1e30] * 32])
    assert estimates.ra.tolist() == [21474.83647, 0.03001]
    assert all(flag_names(bits) == ["out_of_range", "new_combination"] for bits in estimates.flags)


@pytest.mark.parametrize(("gain", "short"), [(1, True), (30, False)])
def test_weights_are_short_only_where_that_costs_little(gain, short):
    model = random_model(MIXED[:3], output="sigmoid")
    steep = tuple(tuple(gain * weight for weight in row) for row in model.network.hidden_weights)
    model = replace(model, network=replace(model.network, hidden_weights=steep, span=1.0 + gain / 10))
    network, values = IntegerNetwork(model), random_values(model, 2000)
    assert network.image.pointer.short_weights == short
    np.testing.assert_allclose(network.predict(values).ra, float_ra(model, values), rtol=5e-4)


def test_range_includes_its_ends_and_no_more():
    model = random_model([parameter("feed", 0.07, 0.13)])
    assert flags_of(model, 0.07) == flags_of(model, 0.13) == []
    assert flags_of(model, 0.130001) == flags_of(model, 0.069999) == ["out_of_range"]
    assert "out_of_range" in flags_of(model, -0.1)


def test_unseen_combination_of_seen_values_is_flagged():
    covariance = np.array([[1, 0.98], [0.98, 1]])
    whitening = np.linalg.inv(np.linalg.cholesky(covariance))
    novelty = Novelty((0.2, 0.2), ((whitening[0, 0],), tuple(whitening[1])), 3.0)
    model = random_model([parameter(name, -1, 1, log=False) for name in "ab"], novelty=novelty)
    assert flags_of(model, 1, 1) == flags_of(model, -1, -1) == flags_of(model, 0.2, 0.79) == []
    assert flags_of(model, 1, -1) == flags_of(model, 0.2, 0.8) == ["new_combination"]


def test_linear_output_below_zero_is_flagged_and_stays_positive():
    model = random_model([parameter("feed")], output="linear")
    estimates = IntegerNetwork(replace(model, network=replace(model.network, offset=-2.0))).predict([[3]])
    assert estimates.ra[0] == pytest.approx(0.03, rel=1e-3)
    assert flag_names(estimates.flags[0]) == ["out_of_range"]


def test_weak_model_flags_every_estimate():
    assert flags_of(random_model([parameter("feed")], useful=False), 3) == ["weak_model"]


def test_missing_value_is_refused():
    with pytest.raises(InputError, match="row 1"):
        IntegerNetwork(random_model([parameter("feed")])).predict([[2], [np.nan]])


def test_integer_functions_match_the_real_ones():
    for value in (1, 2, 3, 1000, 123456789, 2**31, 2**32 - 1):
        assert lib.rc_log2(value) / 2**24 == pytest.approx(math.log2(value), abs=2e-7)
    for exponent in np.linspace(-3, 30.999, 500):
        assert lib.rc_exp2(int(exponent * 2**24)) == pytest.approx(2**exponent, rel=3e-7, abs=0.51)
    for value in (0, 1, 15, 16, 10**18, 2**64 - 1):
        assert lib.rc_sqrt64(value) == math.isqrt(value)
    assert [lib.rc_round_shift(value, 1) for value in (-3, -1, 1, 3)] == [-1, 0, 1, 2]


def test_the_first_measured_setting_that_holds_a_pass_gives_its_offset_interval_and_flag():
    plain = random_model([parameter("feed"), category("wheel", "soft", "hard")])
    recipe = MeasuredSetting({"feed": (1.98, 2.02), "wheel": (1, 1)}, np.log(1.25), (0.95, 1.05))
    model = replace(plain, measured_settings=(recipe, MeasuredSetting({"feed": (1.5, 3)}, rough=True)))
    values = [[2, 1], [2.02, 1], [2.021, 1], [2, 0], [3.001, 1]]
    ra, _, high, flags = IntegerNetwork(model).predict(values)
    assert ra / IntegerNetwork(plain).predict(values).ra == pytest.approx([1.25, 1.25, 1, 1, 1], abs=1e-4)
    assert high / ra == pytest.approx([1.05, 1.05, 1.1, 1.1, 1.1], abs=1e-4)
    assert [flag_names(bits) for bits in flags] == [[], [], ["rough_trial"], ["rough_trial"], []]
    assert float_ra(model, values) == pytest.approx(ra, rel=1e-3)
