import pytest

from roughcast.device import link
from soak import soak


@pytest.mark.slow
def test_a_quarter_of_an_hour_with_many_mishaps(monkeypatch):
    monkeypatch.setattr(link, "FIRST_RETRY_S", 0.001)
    result = soak(hours=0.25, mishap_share=0.5)
    assert result["failures"] == []
    assert all(
        result[count] for count in ("reboot_in_cut", "fault_in_cut", "fetched_again", "gaps", "checks")
    )
