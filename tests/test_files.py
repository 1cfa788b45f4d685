import os
from pathlib import Path

import pytest

from quasireport import InputError
from quasireport.files import check_destination, write_atomically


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


@pytest.mark.skipif(os.name == "nt", reason="needs permission bits")
@pytest.mark.parametrize("mode", [0o664, 0o666, 0o640, 0o755])
def test_a_replaced_file_keeps_its_mode(tmp_path, mode):
    target = write_atomically(tmp_path / "report.html", b"old")
    target.chmod(mode)
    assert write_atomically(target, b"new").stat().st_mode & 0o777 == mode


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="permission bits must bind")
@pytest.mark.parametrize(("locked", "mode"), [("folder", 0o000), ("folder", 0o555), ("folder/report.html", 0o444)])
def test_what_is_locked_is_refused_before_any_work(tmp_path, locked, mode):
    (tmp_path / "folder").mkdir()
    target = write_atomically(tmp_path / "folder/report.html", b"old")
    (tmp_path / locked).chmod(mode)
    with pytest.raises(InputError, match="Permission denied"):
        check_destination(target)
    (tmp_path / locked).chmod(0o700)


@pytest.mark.skipif(os.name == "nt", reason="needs links")
@pytest.mark.parametrize("name", ["a" * 300, "loop", "nul\0", "a" * 300 + "/b"], ids=["long", "loop", "nul", "folder"])
def test_an_impossible_name_is_bad_input(tmp_path, name):
    (tmp_path / "loop").symlink_to("loop")
    with pytest.raises(InputError, match="Cannot write"):
        write_atomically(tmp_path / name, b"new")
