import errno
import os

import pytest

from roughcast_codegen.files import write_atomically, write_together


def test_a_failed_write_names_its_file_and_replaces_none(tmp_path, monkeypatch):
    model, report = write_atomically(tmp_path / "m.json", "old"), write_atomically(tmp_path / "m.html", "old")

    def fsync(descriptor):
        if os.fstat(descriptor).st_size > 100:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises(OSError, match="No space") as failure:
        write_together({model: "new", report: "new" * 100})
    assert failure.value.filename == str(report)
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == {
        "m.json": "old",
        "m.html": "old",
    }


@pytest.mark.parametrize("name", ["file/m.json", "folder", "x" * 300])
def test_a_path_that_cannot_be_written_is_named(tmp_path, name):
    (tmp_path / "file").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(OSError, match="cannot be written") as failure:
        write_atomically(tmp_path / name, "text")
    assert failure.value.filename == str(tmp_path / name)
