"""The firmware stores a check while it goes on measuring."""

import pytest

from support.emulator.rig import SETTINGS, commissioned, connect, full_model, next_reading, simulated_cut

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("erase_s", [0.045, 0.4], ids=["typical flash", "slowest flash"])
def test_a_disagreement_outlasts_a_power_cut_and_its_write_costs_no_pass(erase_s):
    pico = commissioned(full_model(), rate=4000)
    pico.flash_chip.erase_s = erase_s
    with connect(pico) as board:
        board.set(SETTINGS)
        pico.converter.play(simulated_cut(pico.converter))
        assert not board.measured(None, 3 * next_reading(pico, board).ra_um).agrees
        pico.run(erase_s + 0.1)
        pico.converter.play(simulated_cut(pico.converter))
        reading = next_reading(pico, board)
        assert (reading.number, reading.flags) == (2, ("check_disagrees",))
    pico.power_cycle()
    with connect(pico) as board:
        assert board.status().check_disagrees
