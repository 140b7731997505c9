"""What tests in several folders need."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]


def unavailable(reason):
    """Skip, except in CI, where everything must be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def shared(name):
    """A real table or recording, such as "tables/end-milling.csv"."""
    path = ROOT.parent / "shared" / "data" / name
    if not path.exists():
        unavailable(f"the real data file {name} is not beside the checkout")
    return path


def program(name):
    return shutil.which(name) or unavailable(f"{name} is not installed")


def command_line(*arguments):
    return [sys.executable, "-m", "roughcast", *map(str, arguments)]


def run_process(*arguments, **options):
    """The command in a process of its own. The `cli` fixture is quicker where that does not matter."""
    done = subprocess.run(command_line(*arguments), capture_output=True, text=True, timeout=300, **options)
    return Outcome(done.returncode, done.stdout, done.stderr)


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        """The JSON lines of a command that succeeded."""
        assert self.status == 0, self.err
        return [json.loads(line) for line in self.out.splitlines()]

    @property
    def refusal(self):
        """The one line with which a command refused bad input."""
        assert self.status == 2, self.out + self.err
        [line] = [line for line in self.err.splitlines() if line.startswith("roughcast: ")]
        return line
