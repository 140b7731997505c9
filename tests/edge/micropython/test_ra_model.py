"""ra_model.py is the one deliberate twin of the core's network, so it must give the same bits."""

import numpy as np
import pytest

from roughcast.core.network import IntegerNetwork
from roughcast_codegen.model import Novelty
from roughcast_codegen.plain_python import plain_python
from roughcast_codegen.targets import micropython
from support.models import (
    category,
    counter,
    feature,
    parameter,
    random_model,
    random_values,
    with_measured_settings,
)
from support.unix_micropython import run_script

AWKWARD = 'Vorschub "f" \\ \'µ\' 進給 """\n%s'
INPUTS = [
    parameter(AWKWARD, 0.02, 0.4, "mm/rev"),
    parameter("offset", -3e9, 5e9, log=False),
    category("wheel", "A60", "ü'\"", "3"),
    feature("normal_mean"),
    feature("band_share"),
]
TIGHT = Novelty((0.0,) * 7, tuple((0.1,) * row + (1.0,) for row in range(7)), 1.8)
MODELS = {
    "exp": random_model(INPUTS, novelty=TIGHT),
    "sigmoid": random_model(INPUTS, output="sigmoid", useful=False),
    "linear": random_model(INPUTS, output="linear", hidden=0),
    "measured settings": with_measured_settings(random_model([*INPUTS, counter()])),
    "one input": random_model([parameter("feed")], hidden=1),
    "largest": random_model([parameter(f"p{index}") for index in range(32)], hidden=64),
}


def imported(model):
    names = {}
    exec(plain_python(model), names)
    return names


def cases(model, rows):
    """Ordinary rows, and then rows with numbers far out of range; and what the core makes of each."""
    values = random_values(model, rows)
    numeric = [not item.levels for item in model.inputs]
    wild = np.random.default_rng(1).choice([-1e30, -1, 0, 1e-9, 1, 1, 1, 3, 80, 1e30], values.shape)
    values[rows // 2 :, numeric] *= wild[rows // 2 :, numeric]
    ra, low, high, flags = IntegerNetwork(model).predict(values)
    expected = np.column_stack([np.rint(ra * 1e5), np.rint(low * 1e5), np.rint(high * 1e5), flags])
    features = [
        {
            item.name: item.levels[int(value)] if item.levels else value
            for item, value in zip(model.inputs, row, strict=True)
        }
        for row in values.tolist()
    ]
    return features, expected.astype(int).tolist()


@pytest.mark.parametrize("name", MODELS)
def test_cpython_gives_the_cores_integers(name):
    features, expected = cases(MODELS[name], 100 if name == "largest" else 2000)
    predict = imported(MODELS[name])["predict"]
    assert [list(predict(row)) for row in features] == expected
    assert len({row[3] for row in expected}) > 1


@pytest.mark.parametrize("name", MODELS)
def test_micropython_gives_them_in_python_and_in_machine_code(name, tmp_path):
    features, expected = cases(MODELS[name], 40)
    micropython.generate(MODELS[name], tmp_path, None, None)
    script = f"""
import ra_gauge, ra_model
for row in {features!a}:
    print(json.dumps([ra_model.predict(row), ra_gauge.predict(row)]))
"""
    assert run_script(tmp_path, script) == [[row, row] for row in expected]


def test_it_needs_no_other_file(tmp_path):
    (tmp_path / "ra_model.py").write_text(plain_python(MODELS["one input"]))
    [[ra, *_]] = run_script(tmp_path, "import ra_model; print(json.dumps(ra_model.predict([4])))", arm=False)
    assert ra / 1e5 == IntegerNetwork(MODELS["one input"]).predict([4]).ra[0]


@pytest.mark.parametrize(
    ("typed", "decimals", "expected"),
    [
        ("0.1", 8, 10**7),
        ("1999.99", 4, 19999900),
        ("-12.3", 6, -12300000),
        ("3e9", -3, 3 * 10**6),
        ("0", 5, 0),
    ],
)
def test_single_precision_floats_give_the_integer_that_was_typed(typed, decimals, expected):
    module = imported(MODELS["one input"])
    module["_SINGLE_PRECISION"] = True
    assert module["to_fixed"](float(np.float32(typed)), decimals) == expected


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"offset": None}, "offset has no value"), ({"wheel": "B"}, "one of: A60"), ({"offset": np.nan}, "NaN")],
)
def test_bad_inputs_are_refused(change, cause):
    [row, _], _ = cases(MODELS["exp"], 2)
    with pytest.raises(ValueError, match=cause):
        imported(MODELS["exp"])["predict"](row | change)
