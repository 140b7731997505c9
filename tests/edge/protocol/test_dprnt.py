"""Lines from a CNC's part program."""

import pytest

from support.rig import Rig


@pytest.fixture(params=["console", "second port"])
def cnc(request, rig):
    """Sends bytes as a CNC, and gives the job that follows."""
    assert rig.cause("aux dprnt 9600 none") is None

    def send(data):
        (rig.core.write if request.param == "console" else rig.core.exchange)(data)
        return rig.board.job()

    return send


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
    "line",
    [
        "RC SET DEPHT=5",
        "RC SET P1=1\x015",
        "RC SET P1=",
        "RC SET P1= P2=A60",
        "RC SAVE",
        "RC SET P1",
        "%RC SET P9 5",
    ],
)
def test_a_refused_line_leaves_no_old_parameters(rig, line):
    assert rig.cause(line)
    assert "parameter_unset" in rig.grind().flags


def test_a_line_is_taken_behind_any_stray_byte(cnc):
    for byte in range(256):
        assert cnc(b"%cRC SET P1=%d\r\n" % (byte, byte + 1)).parameters["depth_um"] == byte + 1
    assert cnc(b"%\x14\x12%X 12.5RC SET P1=20\r\n").parameters["depth_um"] == 20


def test_other_lines_of_the_program_change_nothing(cnc):
    job = cnc(b"RC SET P1=20\r\n")
    assert cnc(b"ARC RADIUS 5\r\nFORCE 3\r\n%\r\n") == job


def test_noise_cannot_rub_out_a_digit():
    rig = Rig()
    rig.cause("aux dprnt 9600 none")
    rig.core.exchange(b"RC SET P1=150\xff\r\n")
    assert rig.board.job().parameters == {}


def test_a_control_that_cannot_print_an_equals_sign(cnc):
    job = cnc(b"RC SET P1 50 P2 A60 RA MAX +  0.800 PART   17 LOT 3\r\n")
    assert (job.parameters, job.ra_max_um, job.part, job.lot) == (
        {"depth_um": 50, "wheel": "A60"},
        0.8,
        "17",
        "3",
    )
    job = cnc(b"RC START DEPTH UM -  12.5\r\n")
    assert (job.parameters, job.ra_max_um, job.lot) == ({"depth_um": -12.5}, None, None)
