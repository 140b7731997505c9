import os
import sys

import pytest

from roughcast.cli import main
from support import Outcome
from support.rig import Rig

# Tests run side by side, and thread pools in each would only fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("SCIPY_ARRAY_API", "1")  # or scikit-learn skips one of its estimator checks

UNAVAILABLE_MARKERS = ("uf2", "posix") if sys.platform == "win32" else ("uf2",)


def pytest_configure(config):
    """Leaves out the tests that cannot run here, whatever else `-m` chooses, unless it names them."""
    chosen = config.option.markexpr
    config.left_out = [name for name in UNAVAILABLE_MARKERS if name not in chosen]
    terms = [f"({chosen})"] if chosen else []
    config.option.markexpr = " and ".join(terms + [f"not {name}" for name in config.left_out])


def pytest_terminal_summary(terminalreporter, config):
    for name in config.left_out:
        terminalreporter.write_line(f"Left out: the tests marked {name}. See `pytest --markers`.")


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
