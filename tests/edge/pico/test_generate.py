import pytest

from roughcast_codegen.model_file import model_id, save_model
from roughcast_codegen.tables.frontends import FRONTENDS
from roughcast_codegen.targets.pico import uf2
from support.emulator import CONVERTERS, Pico
from support.emulator.rig import commissioned, connect, full_model

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (("--frontend", "hx711"), "choose --frontend from ad7606, ads131m04"),
        (("--frontend", "ads131m04", "--rate", 10000), "choose --rate from 4000, 8000, 16000"),
        (("--frontend", "ads131m02"), "needs 3 force axes but the ads131m02 has 2"),
        (("--rate", 0), "cannot sample at 0 Hz"),
    ],
)
def test_what_the_front_end_cannot_serve_is_refused(cli, tmp_path, options, cause):
    save_model(full_model(), tmp_path / "model.json")
    outcome = cli("generate", tmp_path / "model.json", "--target", "pico", "-o", tmp_path / "out", *options)
    assert cause in outcome.refusal
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(("frontend", "rate"), [(item, rate) for item in FRONTENDS for rate in item.rates])
def test_every_front_end_streams_at_each_of_its_rates(frontend, rate):
    pico = Pico(uf2(None, rate, frontend.name), CONVERTERS[frontend.name](rate))
    with connect(pico) as board:
        pico.run(0.08)
        info, status = board.info, board.status()
    assert (info.frontend, info.rate, info.channels) == (frontend.name, rate, frontend.channels)
    assert info.volts_per_count == pytest.approx(frontend.volts_per_count, rel=1e-5)
    assert status.state == "no_model"
    assert len(pico.converter.log) > 0.08 * rate


def test_a_new_uf2_keeps_the_calibration_and_without_a_model_the_model():
    first, second = full_model(seed=1), full_model(seed=2)
    pico = commissioned(first)
    with connect(pico) as board:
        calibration = board.info.calibration
    assert calibration
    for given, expected in ((None, first), (second, second)):
        pico = Pico(uf2(given), pico.converter, flash=pico.flash)
        with connect(pico) as board:
            assert (board.info.model, board.info.calibration) == (f"{model_id(expected):08x}", calibration)
