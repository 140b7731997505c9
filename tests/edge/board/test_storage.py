"""Saving, uploading, and power cuts at every step of both."""

import struct
import zlib

import pytest

from roughcast.device.client import Board
from roughcast.device.core_board import CoreBoard
from roughcast.device.link import Refusal
from roughcast.device.wire import command_line
from roughcast_codegen.image import build_image
from roughcast_codegen.model_file import model_id
from roughcast_codegen.native import ffi, lib
from roughcast_codegen.tables import storage
from roughcast_codegen.tables.commands import TRANSFER_TIMEOUT_MS
from support.models import parameter, random_model
from support.rig import JOB, MODEL, OTHER_MODEL, RATE, storages_at_each_cut

LARGEST = random_model([parameter(f"p{number}") for number in range(32)], hidden=64)


def id_of(model):
    return f"{model_id(model):08x}"


def after_boot(core):
    core.boot()
    return Board(core)


def test_what_is_saved_survives_and_parameters_never_do(rig):
    identity = rig.board.calibrate({"normal": (2, -0.5)})
    rig.board.define_recipe(1, JOB)
    rig.board.set({"recipe": 1, "ra_max": 2, "part": "x"})
    rig.cause("aux modbus 9600 odd 7")
    rig.board.save()
    rig.board.set({"ra_max": 3})
    board = after_boot(rig.core)
    job = board.job()
    assert (job.parameters, job.part, job.recipe, job.ra_max_um) == ({}, None, None, 2)
    assert (board.info.calibration, board.info.axes, list(board.recipes())) == (
        identity,
        {"normal": (2, -0.5)},
        [1],
    )
    assert lib.rc_board_baud(rig.core.state, lib.RC_PORT_AUX) == 9600
    assert lib.rc_board_parity(rig.core.state, lib.RC_PORT_AUX) == lib.RC_PARITY_ODD


def test_nothing_is_stored_or_recalibrated_during_a_cut(rig):
    rig.start_cut()
    assert rig.cause("save") == rig.cause("calibrate normal=1:1") == "cutting"
    assert rig.type(command_line(1, "upload", 500))[0].fields["cause"] == "cutting"
    rig.finish_cut()
    assert rig.readings()[0].flags == ()


def test_the_stall_of_a_save_is_no_fault_and_a_new_zero_follows(rig):
    first = rig.grind()
    rig.board.save()
    rig.core.wait(0.4)
    rig.core.fault("overrun", RATE // 2)
    rig.grinder.sensor.load_n = (30, 0, 0)
    second = rig.grind()
    assert (second.number, second.flags) == (2, ())
    assert second.features["normal_mean"] == pytest.approx(first.features["normal_mean"], rel=0.2)


def test_a_calibration_is_not_applied_to_another_converter(rig):
    other = CoreBoard(None, RATE, channels=2)
    other.storage[:] = rig.core.storage
    info = after_boot(other).info
    assert (info.model, info.calibration) == (id_of(MODEL), None)


def test_a_new_model_unsets_parameters_and_limits_that_do_not_suit_it(rig):
    rig.board.set({"ra_max": 5})
    rig.grind()
    rig.board.upload(build_image(OTHER_MODEL, RATE))
    assert (rig.board.job().ra_max_um, rig.board.status().current) == (5, False)
    reading = rig.grind()
    assert (reading.number, reading.model, reading.flags) == (2, id_of(OTHER_MODEL), ("parameter_unset",))
    rig.board.upload(build_image(random_model(MODEL.inputs, ra_range=(0.05, 0.2)), RATE))
    assert rig.board.job().ra_max_um is None


def newer(image):
    body = image[:4] + struct.pack("<I", lib.RC_IMAGE_VERSION + 1) + image[8:-4]
    return body + struct.pack("<I", zlib.crc32(body))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda image: image[:300] + bytes([image[300] ^ 1]) + image[301:], "corrupt_image"),
        (lambda image: image[:-4], "corrupt_image"),
        (lambda image: b"x", "corrupt_image"),
        (lambda image: bytes(30000), "bad_argument"),
        (newer, "unknown_version"),
        (lambda image: build_image(OTHER_MODEL, 8000), "wrong_rate"),
    ],
)
def test_a_bad_image_is_refused_and_the_old_model_goes_on(rig, spoil, cause):
    with pytest.raises(Refusal) as refusal:
        rig.board.upload(spoil(build_image(OTHER_MODEL, RATE)))
    assert refusal.value.cause == cause
    assert rig.grind().flags == ()
    assert after_boot(rig.core).info.model == id_of(MODEL)


def test_an_abandoned_upload_times_out(rig):
    rig.type(command_line(1, "upload", 600))
    assert rig.type(command_line(2, "page", 256, "AAAA"))[0].fields["cause"] == "out_of_turn"
    assert (rig.board.status().state, rig.cause("save")) == ("storing", "busy")
    rig.air(TRANSFER_TIMEOUT_MS / 1000 + 1)
    assert rig.grind().flags == ()


def test_worn_out_storage_is_reported(rig):
    rig.core.perform = lambda request: None
    for action in (rig.board.save, lambda: rig.board.upload(build_image(OTHER_MODEL, RATE))):
        with pytest.raises(Refusal, match="did not keep"):
            action()


@pytest.mark.parametrize("uploads", [0, 1, 2])
def test_shipped_sectors_take_over_from_any_stored_model(rig, uploads):
    for _ in range(uploads):
        rig.board.upload(build_image(MODEL, RATE))
    sectors = storage.model_sectors(build_image(OTHER_MODEL, RATE))
    rig.core.storage[storage.MODELS_OFFSET : storage.MODELS_OFFSET + len(sectors)] = sectors
    info = after_boot(rig.core).info
    assert (info.model, info.calibration) == (id_of(OTHER_MODEL), rig.board.info.calibration)


def test_a_stored_model_for_another_rate_is_not_used():
    info = Board(CoreBoard(build_image(MODEL, 8000), RATE)).info
    assert (info.model, info.model_refused) == (None, "wrong_rate")


def test_generations_may_wrap(rig):
    slot = storage.slot(build_image(MODEL, RATE), generation=2**32 - 1)
    rig.core.storage[storage.MODELS_OFFSET : storage.MODELS_OFFSET + len(slot)] = slot
    after_boot(rig.core).upload(build_image(OTHER_MODEL, RATE))
    assert after_boot(rig.core).info.model == id_of(OTHER_MODEL)


def test_settings_of_a_newer_release_are_not_read(rig):
    content = ffi.buffer(ffi.addressof(rig.core.state.config))[:]
    slot = storage.slot(struct.pack("<I", storage.SETTINGS_VERSION + 1) + content[4:], generation=9)
    rig.core.storage[: len(slot)] = slot
    assert after_boot(rig.core).info.calibration is None


def stored(content):
    core = CoreBoard(None, RATE)
    core.storage[:] = content
    core.boot()
    return core.state.image and f"{core.state.image.id:08x}", core.state.config.calibration.scale[0]


def assert_old_or_new(outcomes, old, new):
    assert set(outcomes) == {old, new} and outcomes[0] == old and outcomes[-1] == new


def test_a_power_cut_in_an_upload_leaves_the_old_model_or_the_new(rig):
    for model in (OTHER_MODEL, LARGEST, MODEL):  # into each slot, blank and used
        old, scale = stored(rig.core.storage)
        cuts = storages_at_each_cut(rig.core, lambda: rig.board.upload(build_image(model, RATE)))  # noqa: B023
        assert_old_or_new(list(map(stored, cuts)), (old, scale), (id_of(model), scale))
    core = CoreBoard(None, RATE)
    core.storage[:] = cuts[len(cuts) // 2]
    after_boot(core).upload(build_image(OTHER_MODEL, RATE))
    assert stored(core.storage) == (id_of(OTHER_MODEL), scale)


def test_a_power_cut_in_a_save_leaves_the_old_settings_or_the_new(rig):
    for newtons in (1, 2, 3):
        model, old = stored(rig.core.storage)
        rig.board.calibrate({"normal": (0, newtons)})
        cuts = storages_at_each_cut(rig.core, rig.board.save)
        assert_old_or_new(list(map(stored, cuts)), (model, old), (model, newtons * 10**8))
