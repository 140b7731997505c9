import subprocess
from dataclasses import replace

import pytest

from roughcast.core.features import Calibration
from roughcast.core.gauge import Gauge
from roughcast.data.job_values import job_of
from roughcast.processes.grinder import Grinder
from roughcast_codegen.model_file import save_model
from roughcast_codegen.tables.features import FEATURE_INDEX
from support import program
from support.models import category, feature, parameter, random_model

STRICT = ("-Wall", "-Wextra", "-Werror", "-pedantic")
AWKWARD = ("Schnitttiefe a_p (µm)", "进给", '*/ "; #error ??/', "schnitttiefe-a/p m\n\u202e\\")
MODEL = random_model(
    [
        *(parameter(name, 0.5, 2.5, unit="/*") for name in AWKWARD),
        category("wheel", "A 60", "a-60", "*/"),
        *map(feature, FEATURE_INDEX),
    ]
)


@pytest.fixture
def folder(cli, tmp_path):
    model = save_model(MODEL, tmp_path / "model.json")
    [result] = cli("generate", model, "--target", "c", "-o", tmp_path / "c", "--json").rows
    assert str(tmp_path / "c" / "roughcast.h") in result["files"]
    return tmp_path / "c"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, **options)
    assert done.returncode == 0, (done.stdout + done.stderr).decode()
    return done.stdout.decode()


def test_example_builds_with_cmake_and_prints_the_hosts_ra(folder):
    cmake, build = program("cmake"), folder / "build"
    run(cmake, "-S", folder, "-B", build, f"-DCMAKE_C_FLAGS=-std=c99 {' '.join(STRICT)}")
    run(cmake, "--build", build)
    frames = Grinder(seed=1).grind({}).frames
    job = job_of(MODEL, dict.fromkeys(AWKWARD, "1.5") | {"wheel": "A 60"})
    gauge = Gauge(MODEL, 10_000, Calibration(3, (0, 1, 2), (0.1, 0.1, 0.1)), job)
    [reading] = [reading for reading in gauge.push(frames) + gauge.control("finish") if reading.final]
    assert run(build / "example", input=frames.tobytes()) == f"pass 1, flags 0x0: Ra {reading.ra_um:.5f} um\n"


def test_header_links_from_cpp(folder):
    (folder / "main.cpp").write_text(
        '#include "roughcast.h"\n'
        "int main() { return rc_image_input(roughcast_model(), ROUGHCAST_INPUT_WHEEL)->levels != 3; }\n"
    )
    sources = ["roughcast_model.c", *folder.glob("core/*.c")]
    run(program("gcc"), "-std=c99", *STRICT, "-c", *sources, cwd=folder)
    run(program("g++"), "-std=c++11", *STRICT, "main.cpp", *folder.glob("*.o"), "-o", "main", cwd=folder)
    run(folder / "main")


def test_generating_again_works_but_never_over_a_users_file(cli, folder):
    arguments = ("generate", folder.parent / "model.json", "--target", "c", "-o", folder)
    assert cli(*arguments, "--rate", 8000).status == 0
    assert "ROUGHCAST_RATE 8000" in (folder / "roughcast.h").read_text(encoding="utf-8")
    (folder / "CMakeLists.txt").write_text("project(mine)")
    assert "CMakeLists.txt" in cli(*arguments).refusal
    assert (folder / "CMakeLists.txt").read_text() == "project(mine)"


def test_what_a_board_cannot_do_is_refused(cli, tmp_path):
    power = parameter("spindle power")
    measured = save_model(random_model([replace(power, kind="signal")]), tmp_path / "a.json")
    assert "'spindle power'" in cli("generate", measured, "--target", "c", "-o", tmp_path / "c").refusal
    model = save_model(MODEL, tmp_path / "b.json")
    assert (
        "not 12345" in cli("generate", model, "--target", "c", "-o", tmp_path / "c", "--rate", 12345).refusal
    )
    assert not (tmp_path / "c").exists()
