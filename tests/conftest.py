import os

import pytest

from roughcast.cli import main
from support import Outcome
from support.rig import Rig

# Tests run side by side, and thread pools in each would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("SCIPY_ARRAY_API", "1")  # or scikit-learn skips one of its estimator checks


def pytest_terminal_summary(terminalreporter, config):
    if config.option.markexpr == "not uf2":
        terminalreporter.write_line("Left out: the tests on MicroPython's own UF2. See `pytest --markers`.")


@pytest.fixture(autouse=True, scope="session")
def state_folder(tmp_path_factory):
    """`monitor` keeps a lock and a secret for each port, and the tests' must stay out of the user's home."""
    os.environ["ROUGHCAST_STATE_DIR"] = str(tmp_path_factory.mktemp("state"))


@pytest.fixture
def cli(capsys):
    """Runs `roughcast ARGUMENT...` in this process."""

    def run(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def rig():
    return Rig()
