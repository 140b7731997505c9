"""Profilometer checks on the board: their events, and what outlasts a lost line or a power cut."""

import time
from dataclasses import replace
from unittest.mock import patch

import pytest

from roughcast.device.client import Board
from roughcast.device.messages import Check
from roughcast.device.wire import command_line
from roughcast_codegen.errors import InputError
from roughcast_codegen.image import build_image
from roughcast_codegen.native import lib
from roughcast_codegen.tables import storage
from support.modbus import snapshot
from support.models import feature, random_model
from support.rig import JOB, OTHER_MODEL, RATE, Rig, ground_pass, storages_at_each_cut

LIMITED_JOB = JOB | {"ra_max": 5}


@pytest.fixture
def rig():
    return Rig(job=LIMITED_JOB)


def width(reading):
    return reading.high_um / reading.low_um


def checks_in(events):
    return [event for event in events if isinstance(event, Check)]


def power_cut(rig):
    rig.core.boot()
    rig.board = Board(rig.core)
    rig.board.set(LIMITED_JOB)
    rig.air(1)


def count_erases(rig):
    erases, perform = [], rig.core.perform

    def counted(request):
        erases.extend([request.offset] * (request.action == lib.RC_STORAGE_ERASE))
        perform(request)

    rig.core.perform = counted
    return erases


def test_a_check_corrects_and_narrows_the_next_reading_until_it_is_taken_back(rig):
    first = rig.grind()
    check = rig.board.measured(1, round(1.2 * first.ra_um, 3))
    assert (check.number, check.ra_um, check.agrees, checks_in(rig.events())) == (
        1,
        first.ra_um,
        True,
        [check],
    )
    second = rig.grind()
    assert second.correction == check.correction and 1.1 < check.correction < 1.2
    assert width(second) < width(first)
    assert rig.board.measured(1, None).measured_um is None
    third = rig.grind()
    assert third.correction == 1 and width(third) >= 0.99 * width(first)


def test_a_typed_check_is_an_event_too(rig):
    rig.grind()
    rig.core.write(b"measured last 40uin\nmeasured 1 none\n")
    assert [(c.index, c.number, c.measured_um) for c in checks_in(rig.events())] == [
        (1, 1, 1.016),
        (2, 1, None),
    ]
    for line in ("measured 1", "measured", "measured one 1", "measured 1 1 um", "measured 1 1 @boot=x"):
        assert rig.cause(line) == "bad_argument"


def test_a_repeated_command_is_one_check(rig):
    rig.grind()
    line = command_line(7, "measured", "last", 1)
    [first] = rig.type(line)
    rig.grind()
    assert [answer.fields for answer in rig.type(line)] == [first.fields]
    assert rig.board.status().checks == 1


@pytest.mark.parametrize(
    ("number", "value", "message"),
    [
        (9, 1, "pass 9: the board does not hold that pass"),
        (2, 1, "no estimate"),
        (1, 40, "write microinches as 32uin"),
        (1, 0, "far from the estimate"),
        (1, -1, "negative"),
        (1, "1 kg", "um or uin"),
        (1, float("nan"), "not a number"),
        (1, None, "no such check"),
    ],
)
def test_a_bad_check_is_refused(rig, number, value, message):
    rig.grind()
    rig.board.set({"wheel": None})
    rig.grind()
    with pytest.raises(InputError, match=message):
        rig.board.measured(number, value)
    assert rig.board.status().checks == 0


def test_a_check_never_lands_on_the_same_number_of_another_boot(rig):
    rig.grind()
    earlier = Board(rig.core)
    power_cut(rig)
    rig.grind()
    with pytest.raises(InputError, match="restarted"):
        earlier.measured(1, 1)


def test_a_contradiction_drops_the_ok_pin_at_once_and_stops_ok_until_another_agrees(rig):
    first = rig.grind()
    assert not rig.board.measured(1, 3 * first.ra_um).agrees
    assert rig.board.status().check_disagrees and rig.core.output_pins() == {"ok": False, "valid": True}
    second = rig.grind()
    assert (second.verdict, second.flags) == ("measure", ("check_disagrees",))
    assert rig.board.measured(2, first.ra_um).agrees
    assert rig.grind().verdict == "ok"


def test_checks_can_be_fetched_after_the_lines_were_lost(rig):
    ra = [rig.grind().ra_um for _ in range(3)]
    for number, value in ((2, ra[1]), (1, ra[0]), (3, ra[2]), (2, None)):
        rig.type(f"measured {number} {value}\n".lower())
    board = Board(rig.core)
    found = [(check.index, check.number, check.measured_um) for check in board.checks()]
    assert (board.status().checks, found) == (4, [(2, 1, ra[0]), (3, 3, ra[2]), (4, 2, None)])
    assert [check.index for check in board.checks(after=3)] == [4]


def test_a_late_reading_and_check_are_dated_by_the_board_s_clock(rig):
    rig.board.measured(None, rig.grind().ra_um)
    for _ in range(4):
        rig.core.wait(900)
    for event in (rig.board.resend(1), *rig.board.checks()):
        assert time.time() - rig.board.time_of(event) == pytest.approx(3600, abs=60)
    with patch.object(rig.board._link, "ask", side_effect=AssertionError("one question dates a backlog")):
        assert rig.board.time_of(replace(event, uptime_s=event.uptime_s - 100)) < time.time() - 3650
    assert rig.board.time_of(replace(event, boot="other")) is None


@pytest.mark.parametrize("change", [lambda board: board.set({"lot": "L2"}), lambda board: board.new_tool()])
def test_a_new_lot_or_tool_widens_the_interval(rig, change):
    rig.board.set({"lot": "L1"})
    rig.board.measured(None, rig.grind().ra_um)
    checked = rig.grind()
    change(rig.board)
    assert width(rig.grind()) > 1.1 * width(checked)


def test_a_correction_outlasts_a_power_cut_and_the_interval_widens(rig):
    rig.board.measured(None, 1.2 * rig.grind().ra_um)
    before = rig.grind()
    power_cut(rig)
    after = rig.grind()
    assert after.correction == pytest.approx(before.correction, abs=0.02)
    assert width(after) > 1.1 * width(before)


def test_a_disagreement_and_its_taking_back_are_stored_at_once(rig):
    rig.board.measured(None, rig.grind().ra_um)
    rig.board.measured(None, 3 * rig.grind().ra_um)
    with_disagreement = bytes(rig.core.storage)
    rig.board.measured(2, None)
    power_cut(rig)
    assert rig.grind().verdict == "ok"
    rig.core.storage[:] = with_disagreement
    power_cut(rig)
    assert rig.grind().flags == ("check_disagrees",)


def test_a_power_cut_in_the_write_leaves_the_old_checks_or_the_new(rig):
    rig.board.measured(None, 1.2 * rig.grind().ra_um)
    ra, outcomes = rig.grind().ra_um, []
    for content in storages_at_each_cut(rig.core, lambda: rig.board.measured(2, 3 * ra)):
        rig.core.storage[:] = content
        rig.core.boot()
        outcomes.append(rig.core.state.gauge.checks.count)
    assert (outcomes[0], set(outcomes), outcomes[-1]) == (1, {1, 2}, 2)


def test_routine_checks_wear_the_flash_only_once_in_the_interval(rig):
    erases = count_erases(rig)
    for _ in range(5):
        rig.board.measured(None, rig.grind().ra_um)
    assert len(erases) == 1
    for _ in range(3):
        rig.core.wait(storage.CHECKS_INTERVAL_S)
    assert len(erases) == len(set(erases)) == 2
    rig.core.boot()
    assert rig.core.state.gauge.checks.count == 5


def test_the_write_waits_for_air_and_its_stall_is_no_fault(rig):
    ra, erases = rig.grind().ra_um, count_erases(rig)
    rig.start_cut()
    rig.board.measured(1, ra)
    assert not erases
    rig.finish_cut()
    assert erases and rig.readings()[0].flags == () and rig.core.output_pins()["ok"]
    rig.board.measured(1, 1.05 * ra)
    rig.core.fault("overrun", RATE // 4)
    assert rig.board.status().faults == ()
    reading = rig.grind()
    assert (reading.number, reading.flags) == (3, ())


def test_a_save_may_cut_into_the_write(rig):
    state, ra = rig.core.state, rig.grind().ra_um
    for line in (b"measured 1 %f\n" % (3 * ra), b"save\n"):
        lib.rc_board_receive(state, lib.RC_PORT_CONSOLE, line, len(line))
        lib.rc_board_tick(state, state.clock_us, 0)
        rig.core.perform(lib.rc_board_storage(state))
        lib.rc_board_stored(state)
    rig.air(2)
    assert b" ok*" in rig.core.read()
    power_cut(rig)
    assert rig.board.status().check_disagrees and rig.board.info.calibration


def test_checks_of_one_model_do_not_correct_another(rig):
    rig.board.measured(None, 1.2 * rig.grind().ra_um)
    rig.board.upload(build_image(OTHER_MODEL, RATE))
    assert rig.board.checks() == []
    power_cut(rig)
    assert rig.grind().correction == 1


def test_the_forecast_reaches_the_status_and_the_registers_until_the_dressing():
    model = random_model([feature("normal_mean")], hidden=0)
    rig = Rig(replace(model, network=replace(model.network, linear_weights=(10.0,))), None)
    frames, _ = ground_pass()

    def grind(wear):
        rig.core.push((frames[0] + (frames - frames[0]) * (1 + 0.04 * wear)).astype("int16"))
        rig.air(1)
        return rig.readings()[-1]

    rig.board.set({"ra_max": grind(12).ra_um})
    rig.board.dressed()
    reading = [grind(wear) for wear in range(8)][-1]
    assert reading.parts_left == rig.board.status().parts_left == snapshot(rig)["parts_left"]
    assert 3 <= reading.parts_left <= 6
    rig.board.dressed()
    assert (rig.board.status().parts_left, snapshot(rig)["parts_left"]) == (None, 65535)
