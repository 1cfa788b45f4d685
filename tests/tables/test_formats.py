import bz2
import gzip
import io
import lzma
import zipfile
from pathlib import Path

import pandas as pd
import pyreadstat
import pytest

import quasireport as qr
from quasireport.tables import grid, reading_of

FILES = Path(__file__).parent / "files" / "formats"
CSV = (FILES / "formats.csv").read_bytes()


def zipped(content, *others):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ("data/t.csv", "README.md", "__MACOSX/._t.csv", *others):
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.mark.parametrize("extension", ["csv.gz", "zip", "xpt", "sas7bdat", "rds", "RData"])
def test_every_format_gives_the_model_of_the_csv(values, extension):
    frame = qr.read_table(FILES / f"formats.{extension}")
    assert values(frame) == values(pd.read_csv(FILES / "formats.csv"))
    assert qr.fit("Y ~ AGE + GRP", frame).coefficients.estimate["AGE"] == pytest.approx(0.492, abs=5e-4)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_a_packed_file_is_read_whole_and_within_the_limit(read, monkeypatch, pack):
    assert read(pack(CSV)).equals(read(CSV))
    with pytest.raises(qr.InputError, match="damaged"):
        read(pack(CSV)[:-30])
    monkeypatch.setattr(grid, "MAX_BYTES", 10 * len(CSV))
    with pytest.raises(qr.InputError, match="which is the limit"):
        read(pack(CSV * 11))


def test_an_archive_of_two_tables_names_them(read):
    with pytest.raises(qr.InputError, match=r"t\.csv.*u\.csv"):
        read(zipped(CSV, "u.csv"))


@pytest.mark.parametrize(("name", "sheet"), [("kinds.rds", None), ("workspace.rda", "kinds")])
def test_the_kinds_of_column_in_r(values, name, sheet):
    frame = qr.read_table(FILES / name, sheet=sheet)
    assert values(frame) == {
        "unnamed 1": ["ann", "bo", "cy"],
        "n": [1, None, 3],
        "ok": [True, None, False],
        "site": ["Kōbe", None, "NA"],
        "dose": ["lo", "hi", None],
        "arm": ["z", "a", "z"],
        "day": [pd.Timestamp("2024-01-31"), None, pd.Timestamp("1960-02-01")],
        "at": [pd.Timestamp("2024-07-01 09:30+09:00")] * 3,
        "wait": [30, 1, 2],
        "run": [1, 2, 3],
        "z": [-1, 0, 1],
    }
    assert frame.dose.dtype == pd.CategoricalDtype(["lo", "mid", "hi"], ordered=True)
    assert (list(frame.arm.cat.categories), frame["at"][0].hour) == (["z", "a"], 9)


def test_r_files_that_cannot_be_read_say_why(read):
    with pytest.raises(qr.InputError, match=r"'kinds'.*'other'.*--sheet"):
        qr.read_table(FILES / "workspace.rda")
    with pytest.raises(qr.InputError, match="damaged"):
        read(gzip.decompress((FILES / "formats.rds").read_bytes())[:200])


@pytest.mark.parametrize(
    ("write", "form"), [("write_sav", "TIME8"), ("write_sav", "DTIME11"), ("write_xport", "TIME8")]
)
def test_a_duration_keeps_its_value_beyond_a_day(values, tmp_path, write, form):
    table = {"x": [1.5, 2, 3], "stay": [90_000, None, 3600]}
    getattr(pyreadstat, write)(pd.DataFrame(table), tmp_path / "t", variable_format={"stay": form})
    frame = qr.read_table(tmp_path / "t")
    assert (values(frame), reading_of(frame).units) == (table, {"stay": "s"})
