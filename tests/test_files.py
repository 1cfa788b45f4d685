import os
from pathlib import Path

import pytest

from quasireport import InputError
from quasireport.files import write_atomically


def test_a_failed_write_leaves_the_old_file(tmp_path, monkeypatch):
    target = write_atomically(tmp_path / "report.html", b"old")

    def fill_the_disk(path, content):
        with path.open("wb") as stream:
            stream.write(content[:1])
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", fill_the_disk)
    with pytest.raises(InputError, match="No space left"):
        write_atomically(target, b"new")
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("report.html", b"old")]


@pytest.mark.skipif(os.name == "nt", reason="needs links and permission bits")
def test_an_input_is_safe_behind_a_link_and_a_private_file_stays_private(tmp_path):
    data = write_atomically(tmp_path / "data.xlsx", b"data")
    (tmp_path / "link.xlsx").symlink_to(data)
    with pytest.raises(InputError, match="would be overwritten"):
        write_atomically(tmp_path / "link.xlsx", b"report", inputs=[data])
    data.chmod(0o600)
    assert write_atomically(data, b"new").stat().st_mode & 0o777 == 0o600
