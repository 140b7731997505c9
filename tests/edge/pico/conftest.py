import random

import pytest


@pytest.fixture(autouse=True)
def repeatable_timing(monkeypatch):
    """The length of a command's tag, and the boot id, move the firmware's timing by a few microseconds."""
    monkeypatch.setattr("roughcast.device.link.secrets.randbelow", random.Random(0).randrange)
    random.seed(0)
