"""Parameters, limits, recipes and DPRNT."""

from decimal import ROUND_HALF_UP, Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from roughcast.device.client import Board
from roughcast_codegen.errors import InputError
from roughcast_codegen.image import build_image
from roughcast_codegen.quantise import decimals_of
from roughcast_codegen.tables.limits import MAX_INPUTS, MAX_NAME_BYTES
from support.models import category, parameter, random_model
from support.rig import JOB, MODEL, OTHER_MODEL, RATE, Rig


def test_a_pass_keeps_the_job_that_it_started_with(rig):
    rig.board.set({"part": "first", "ra_max": 5})
    rig.start_cut()
    rig.board.set({"depth_um": 20, "part": "second", "ra_max": 0.1})
    rig.finish_cut()
    [first], second = rig.readings(), rig.grind()
    assert (first.parameters, first.part, first.ra_max_um, first.verdict) == (JOB, "first", 5, "ok")
    assert (second.parameters["depth_um"], second.part, second.verdict) == (20, "second", "high")


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        ({"speed": 1}, "speed=1: the model has no input 'speed'; its inputs are 'depth_um'"),
        ({"normal_mean": 1}, "measures that itself"),
        ({"depth_mm": 1}, "no input"),
        ({"wheel": "C"}, "wheel=C: the model knows 'A60', 'B 46'"),
        ({"depth_um": "1,5,"}, "not a number"),
        ({"depth_um": "5 mm"}, "trained on um"),
        ({"depth_um": float("nan")}, "not a number"),
        ({"depth_um": 1e12}, "not a number"),
        ({"ra_max": 32}, "ra_max=32: .* micrometres"),
        ({"ra_max": 0.0008}, "far from the trained Ra"),
        ({"ra_min": -0.00001}, "negative"),
        ({"ra_min": 2, "ra_max": 1}, "not below"),
        ({"part": "x" * 25}, "24 bytes"),
        ({"part": "a\x03b"}, "control character"),
        ({"recipe": 9}, "no such recipe"),
    ],
)
def test_one_bad_value_refuses_them_all(rig, bad, message):
    before = rig.board.job()
    with pytest.raises(InputError, match=message):
        rig.board.set({"part": "new", "depth_um": 33} | bad)
    assert rig.board.job() == before


def test_units_are_honoured(rig):
    job = rig.board.set({"ra_max": "32 µin", "ra_min": "400 nm", "Depth": "50 um"})
    assert (job.ra_min_um, job.ra_max_um, job.parameters["depth_um"]) == (0.4, 0.8128, 50)


def test_an_unset_parameter_withholds_ra(rig):
    rig.board.set({"wheel": None})
    reading = rig.grind()
    assert (reading.ra_um, reading.flags, reading.parameters) == (
        None,
        ("parameter_unset",),
        {"depth_um": 100},
    )


@pytest.mark.parametrize("largest", [1e-7, 200, 3e11])
def test_numbers_are_read_and_written_exactly(largest):
    item = parameter("x", -largest, largest, log=False)
    rig, step = Rig(random_model([item]), None), Decimal(1).scaleb(-decimals_of(item))

    @settings(derandomize=True, database=None, deadline=None)
    @given(st.decimals(-(2**31) - 9, 2**31 + 9, places=6), st.sampled_from("fe"))
    def check(steps, style):
        [answer] = rig.type(f"set x={steps * step:{style}}\n")
        rounded = steps.quantize(1, ROUND_HALF_UP)
        if abs(rounded) < 2**31:
            assert Decimal(answer.fields["p1"]) == rounded * step
        else:
            assert answer.fields["cause"] == "bad_number"

    check()


def test_names_in_any_script_stay_text():
    names = ["Vorschub (mm/U) ä", "切込み", 'a=b,"c"*/$#%41?', "@1", "f", "F", "part"]
    levels = ("?", "@2", "сталь 45", "1045")
    rig = Rig(random_model([*map(parameter, names), category("材料", *levels)]), None)
    assert [item.name for item in rig.board.info.inputs] == [*names, "材料"]
    for level in levels:
        job = {name: number + 1.5 for number, name in enumerate(names)} | {"材料": level}
        assert rig.board.set(job).parameters == job
    assert rig.grind().parameters == job
    assert rig.cause("set 切込み=7 材料=сталь%2045") is None
    assert rig.board.set({"材料": 1045.0}).parameters["材料"] == "1045"


def test_the_most_and_longest_names_fit_in_one_command():
    names = [f"{number:02}".ljust(MAX_NAME_BYTES // 2 + 1, "é") for number in range(MAX_INPUTS)]
    job = dict.fromkeys(names, 1.234567)
    assert Rig(random_model(list(map(parameter, names))), job).grind().parameters == job


def test_a_recipe_leaves_nothing_of_the_last_one_and_can_be_amended(rig):
    rig.board.define_recipe(12, {"depth_um": 30, "wheel": "B 46", "ra_max": 2})
    rig.board.define_recipe(3, {"depth_um": 40})
    job = rig.board.set({"depth_um": 31, "recipe": 12})
    assert (job.parameters, job.ra_max_um, job.recipe) == ({"depth_um": 31, "wheel": "B 46"}, 2, 12)
    job = rig.board.set({"recipe": 3})
    assert (job.parameters, job.ra_max_um) == ({"depth_um": 40}, None)


def test_recipes_are_checked_replaced_deleted_and_outlive_the_model(rig):
    for bad in ({"wheel": "C"}, {"recipe": 1}, {"ra_max": 32}):
        with pytest.raises(InputError):
            rig.board.define_recipe(1, bad)
    for number, depth in ((1, 10), (2, 20), (3, 30), (2, 25)):
        rig.board.define_recipe(number, {"depth_um": depth})
    rig.board.define_recipe(1, {})
    rig.board.upload(build_image(random_model(MODEL.inputs[::-1]), RATE))
    assert rig.board.recipes() == {2: {"depth_um": "25"}, 3: {"depth_um": "30"}}
    assert rig.board.set({"recipe": 2}).parameters == {"depth_um": 25}
    rig.board.upload(build_image(random_model([parameter("feed")]), RATE))
    with pytest.raises(InputError, match="depth_um in recipe 2: the model has no such parameter"):
        rig.board.set({"recipe": 2})


def test_a_recipe_that_does_not_fit_spoils_no_other(rig):
    with pytest.raises(InputError, match="no room"):
        for number in range(1, 1000):
            rig.board.define_recipe(number, JOB)
    assert 100 < len(rig.board.recipes()) == number - 1
    with pytest.raises(InputError, match="no room"):
        rig.board.define_recipe(1, JOB | {"part": "x" * 24, "ra_max": 1})
    assert rig.board.set({"recipe": 1}).parameters == JOB


def test_a_client_that_described_an_older_model_sets_by_name(rig):
    Board(rig.core).upload(build_image(random_model([parameter("feed"), *OTHER_MODEL.inputs]), RATE))
    assert rig.board.set({"depth_um": 20}).parameters == {"depth_um": 20}


def with_even_parity(text):
    return bytes(byte | (byte.bit_count() & 1) << 7 for byte in text.encode())


@pytest.mark.parametrize("encode", [str.encode, with_even_parity])
def test_dprnt_as_a_cnc_prints_it(rig, encode):
    rig.grind()
    assert rig.cause("aux dprnt 9600 none") is None
    rig.core.exchange(encode("\x12%\r\nX  12.5 Y=3\r\nRC SET DEPTH UM=   12. P2=a60 RA MAX=+  0.800"))
    rig.core.exchange(encode(" PART=  17\r\n\0RC DRESSED\n%\x14"))
    job = rig.board.job()
    assert (job.parameters, job.ra_max_um, job.part) == ({"depth_um": 12, "wheel": "A60"}, 0.8, "17")
    assert rig.board.status().since_dressing == 0


@pytest.mark.parametrize(
    "line", ["RC SET DEPHT=5", "RC SET P1=1\x015", "RC SET P1=", "RC SET P1= P2=A60", "RC SAVE"]
)
def test_a_refused_dprnt_line_leaves_no_old_parameters(rig, line):
    assert rig.cause(line)
    assert "parameter_unset" in rig.grind().flags
