import json
import struct
import zlib
from dataclasses import replace

import pytest

from roughcast_codegen.errors import InputError
from roughcast_codegen.image import OpenImage, build_image
from roughcast_codegen.model_file import MAX_FILE_BYTES, load_model, model_id, save_model
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.tables.limits import MAX_HIDDEN, MAX_INPUTS, MAX_NAME_BYTES, RATES
from support.models import category, feature, parameter, random_model

MODEL = random_model(
    [parameter("Vorschub f", unit="mm/U"), category("材料", "钢", "laiton"), feature("low_share")]
)


def resealed(image, field, value):
    body = bytearray(image[:-4])
    struct.pack_into("<I", body, ffi.offsetof("rc_image", field), value)
    return bytes(body) + struct.pack("<I", zlib.crc32(body))


def test_image_carries_the_users_text():
    image = OpenImage(build_image(MODEL))
    assert ffi.string(lib.rc_image_name(image.pointer, 1)).decode() == "材料"
    assert ffi.string(lib.rc_image_unit(image.pointer, 0)) == b"mm/U"
    assert ffi.string(lib.rc_image_level(image.pointer, 1, 1)) == b"laiton"


def test_any_damaged_byte_or_truncation_is_refused():
    image = build_image(MODEL)
    for at in range(len(image)):
        for damaged in (image[:at], image[:at] + bytes([image[at] ^ 0x10]) + image[at + 1 :]):
            with pytest.raises(InputError):
                OpenImage(damaged)


def test_newer_image_is_refused():
    with pytest.raises(InputError, match="another release"):
        OpenImage(resealed(build_image(MODEL), "version", 3))


@pytest.mark.parametrize(
    ("field", "value"), [("inputs", 33), ("columns", 3), ("hidden", 64), ("hidden_shift", 64)]
)
def test_a_good_crc_does_not_excuse_a_bad_layout(field, value):
    with pytest.raises(InputError, match="damaged"):
        OpenImage(resealed(build_image(MODEL), field, value))


def test_largest_model_fits_at_every_rate_under_one_id():
    names = [f"{index}".ljust(MAX_NAME_BYTES, "x") for index in range(MAX_INPUTS)]
    model = random_model([parameter(name, unit=name) for name in names], MAX_HIDDEN)
    images = [OpenImage(build_image(model, rate)) for rate in RATES]
    assert {image.pointer.id for image in images} == {model_id(model)}


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (random_model([parameter(f"p{index}") for index in range(33)]), "33 inputs"),
        (random_model([parameter("p")], hidden=65), "65 hidden"),
        (random_model([parameter("é" * 49)]), "96 bytes"),
        (random_model([parameter("p", 1e-20, 1e-19)]), "too large or too small"),
        (replace(MODEL, network=replace(MODEL.network, output_bias=1e9)), "output weights"),
        (replace(MODEL, network=replace(MODEL.network, hidden_biases=(float("nan"),) * 5)), "hidden weights"),
    ],
)
def test_model_that_does_not_fit_is_refused(model, cause):
    with pytest.raises(InputError, match=cause):
        build_image(model)


def test_file_round_trip_keeps_the_image(tmp_path):
    loaded = load_model(save_model(MODEL, tmp_path / "model.json"))
    assert loaded == MODEL
    assert build_image(loaded) == build_image(MODEL)
    assert model_id(replace(MODEL, interval=(0.9, 1.2))) != model_id(MODEL)


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "a,b\n1,2\n", "not a model file"),
        (lambda text: '{"a": ' + "[" * 100_000, "not a model file"),
        (lambda text: text + " " * MAX_FILE_BYTES, "at most 16 MB"),
        (lambda text: json.dumps(json.loads(text) | {"version": 3}), "format 3 .* upgrade"),
        (lambda text: json.dumps(json.loads(text) | {"interval": "wide"}), "interval"),
        (
            lambda text: json.dumps(json.loads(text) | {"inputs": json.loads(text)["inputs"][1:]}),
            "do not match",
        ),
    ],
)
def test_bad_file_is_refused_by_name(tmp_path, spoil, cause):
    path = save_model(MODEL, tmp_path / "model.json")
    path.write_text(spoil(path.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(InputError, match=f"model.json: .*{cause}"):
        load_model(path)
