import re
import subprocess
from dataclasses import replace

import pytest

import roughcast
from roughcast.core.features import Calibration
from roughcast.core.gauge import Gauge
from roughcast.data.job_values import job_of
from roughcast.processes.grinder import Grinder
from roughcast_codegen.model_file import save_model
from roughcast_codegen.tables.features import FEATURE_INDEX
from support import program
from support.models import category, feature, parameter, random_model

pytestmark = pytest.mark.slow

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
    assert "123456" in cli("generate", model, "--target", "c", "-o", tmp_path / "c", "--rate", 123456).refusal
    assert not (tmp_path / "c").exists()


OTHER = random_model([parameter("feed"), feature("normal_mean")], seed=1)
TWO_MODELS = """
#include <stdio.h>
#include "rough.h"
#include "finish.h"
int main(void) {
    printf("%08x %08x %d %d", rough_model()->id, finish_model()->id, ROUGH_RATE, FINISH_RATE);
    return FINISH_INPUT_FEED;
}
"""


def build_with_cmake(folder, script):
    header = "cmake_minimum_required(VERSION 3.13)\nproject(firmware C)\n"
    (folder / "CMakeLists.txt").write_text(header + script)
    run(program("cmake"), "-S", folder, "-B", folder / "build")
    run("cmake", "--build", folder / "build")
    return run(folder / "build" / "firmware")


@pytest.fixture
def two_models(tmp_path):
    """Generates them into these folders, and gives what a firmware with both should print."""

    def generate(first, second):
        (tmp_path / "main.c").write_text(TWO_MODELS)
        rough = roughcast.generate(MODEL, "c", tmp_path / first, name="rough")
        finish = roughcast.generate(OTHER, "c", tmp_path / second, name="finish", rate=8000)
        return f"{rough.model} {finish.model} 10000 8000"

    return generate


@pytest.mark.parametrize("folders", [("a", "a"), ("a", "b")], ids=["one folder", "two folders"])
def test_two_models_share_one_firmware_and_one_core(tmp_path, two_models, folders):
    expected = two_models(*folders)
    script = "".join(f"add_subdirectory({folder})\n" for folder in dict.fromkeys(folders))
    script += "add_executable(firmware main.c)\ntarget_link_libraries(firmware PRIVATE roughcast)\n"
    assert build_with_cmake(tmp_path, script) == expected
    assert len(list(tmp_path.rglob("rc_gauge.c.o"))) == 1


# No registry has either SDK. These follow the rules by which each takes in a folder.
ESP_IDF = """
function(idf_component_register)
    cmake_parse_arguments(ARG "" "" "SRCS;INCLUDE_DIRS" ${ARGN})
    add_library(part STATIC ${ARG_SRCS})
    target_include_directories(part PUBLIC ${ARG_INCLUDE_DIRS})
endfunction()
set(COMPONENT_DIR ${CMAKE_CURRENT_SOURCE_DIR}/a)
"""
ZEPHYR = """
macro(zephyr_library)
    add_library(part STATIC)
endmacro()
function(zephyr_library_sources)
    target_sources(part PRIVATE ${ARGN})
endfunction()
function(zephyr_include_directories)
    target_include_directories(part PUBLIC ${ARGN})
endfunction()
set(ZEPHYR_CURRENT_MODULE_DIR ${CMAKE_CURRENT_SOURCE_DIR}/a)
"""


@pytest.mark.parametrize("sdk", [ESP_IDF, ZEPHYR], ids=["ESP-IDF", "Zephyr"])
def test_the_folder_registers_with_an_sdk(tmp_path, two_models, sdk):
    expected = two_models("a", "a")
    script = "add_subdirectory(a)\nadd_executable(firmware main.c)\ntarget_link_libraries(firmware part)\n"
    assert build_with_cmake(tmp_path, sdk + script) == expected
    assert (tmp_path / "a" / "zephyr" / "module.yml").read_text().endswith("build:\n  cmake: .\n")


@pytest.mark.parametrize("name", ["", "2nd", "a-b", "../x", "größe", "string", "rc_gauge", "x" * 41])
def test_a_name_that_c_cannot_take_is_refused(cli, tmp_path, name):
    model = save_model(OTHER, tmp_path / "model.json")
    assert repr(name) in cli("generate", model, "--target", "c", "-o", tmp_path / "c", "--name", name).refusal
    assert not (tmp_path / "c").exists()


@pytest.mark.parametrize("other_id", ["", "#define RC_CORE_ID 1u"], ids=["release 0.1", "a later one"])
def test_a_model_does_not_compile_beside_another_releases_core(folder, other_id):
    tables = folder / "core" / "rc_tables.h"
    tables.write_text(re.sub("#define RC_CORE_ID .*", other_id, tables.read_text()))
    done = subprocess.run([program("gcc"), "-c", "roughcast_model.c"], cwd=folder, capture_output=True)
    assert done.returncode != 0 and b"comes from another release" in done.stderr


def test_generating_again_clears_away_an_older_releases_core(folder):
    for name in ("rc_meter.c", "rc_options.h", "my_driver.c"):
        (folder / "core" / name).touch()
    files = roughcast.generate(MODEL, "c", folder).files
    assert set((folder / "core").iterdir()) - set(files) == {folder / "core" / "my_driver.c"}
