import pytest

from benchmarks.firmware import measure_pass
from support.emulator.rig import commissioned, full_model

pytestmark = pytest.mark.slow


def test_the_costliest_front_end_leaves_nine_tenths_of_the_cycles_free():
    model = full_model()
    result = measure_pass(commissioned(model, "ads131m04"), model)
    assert result["nothing_lost"]
    assert 0.01 < result["load"] <= result["peak_load"] <= 0.1
    assert 0 < result["delay_ms"] <= 20
