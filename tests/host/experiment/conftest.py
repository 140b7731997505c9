import sys

import pytest

from roughcast.device.simulator import SimulatedBoard


@pytest.fixture
def new_board():
    with SimulatedBoard(speed=20, calibrated=False, held=True) as board:
        yield board


@pytest.fixture
def board():
    with SimulatedBoard(speed=50, held=True) as board:
        yield board


@pytest.fixture
def typing(monkeypatch):
    """Puts someone at the terminal. An answer is a line, or a function that does something and gives one."""

    class Terminal:
        def __init__(self, *answers):
            self.answers = list(answers)
            monkeypatch.setattr(sys, "stdin", self)

        def isatty(self):
            return True

        def readline(self):
            answer = self.answers.pop(0)
            return f"{(answer() if callable(answer) else answer) or ''}\n"

    return Terminal
