import os
from types import SimpleNamespace

import pytest

from roughcast.device.flash import finder

# No registry has MicroPython's UF2 for the Pico, so these tests exist only where one is supplied.
collect_ignore = [] if os.environ.get("MICROPYTHON_PICO_UF2") else ["test_micropython_uf2.py"]


@pytest.fixture(autouse=True)
def no_hardware(monkeypatch):
    """Discovery sees only the disks and ports that a test adds here, never this machine's."""
    attached = SimpleNamespace(disks=[], ports=[])
    monkeypatch.setattr(finder.psutil, "disk_partitions", lambda: attached.disks)
    monkeypatch.setattr(finder, "comports", lambda: attached.ports)
    return attached
