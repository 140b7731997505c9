"""The whole core under ASan and UBSan: the fuzzers' seeds, their findings, and a few seeded mutations."""

import subprocess

import pytest

import fuzz
from support import program


@pytest.mark.slow
def test_the_core_is_clean_under_sanitizers(tmp_path):
    fuzz.build(tmp_path, program("clang"), "-O0")
    for target in fuzz.SEEDS:
        command = fuzz.command(tmp_path, target, tmp_path, "-seed=1", "-runs=150")
        done = subprocess.run(command, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, f"{target}: {done.stderr[-4000:]}"
