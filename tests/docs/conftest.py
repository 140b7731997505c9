import shutil

import pytest

from support import run_process


@pytest.fixture(scope="session")
def demo_files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    outcome = run_process("demo", folder)
    assert outcome.status == 0, outcome.err
    return folder


@pytest.fixture
def in_demo_folder(demo_files, tmp_path, monkeypatch):
    """Works in a copy of what `roughcast demo` leaves."""
    folder = shutil.copytree(demo_files, tmp_path / "demo")
    monkeypatch.chdir(folder)
    return folder
