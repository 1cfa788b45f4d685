import gzip
import hashlib
import io
import json
import pickle

import numpy as np
import pandas as pd
import pytest

from quasireport.errors import InputError
from quasireport.tables import grid, read_table, reading_of


def test_the_reading_is_recorded_and_travels(tmp_path):
    path = tmp_path / "plant.XLSX"  # the extension lies
    path.write_bytes("Завод\nтемпература;расход;\n1,5;NA;\n;;\n2,5;3;\n".encode("cp1251"))
    frame = read_table(path, na=np.array([-200]))
    reading = reading_of(frame)
    assert reading.describe() == (
        "Read plant.XLSX: 2 rows, 2 columns (cp1251 text, separated by semicolons, decimal comma); "
        "skipped 1 title row, 1 empty row, 1 empty column; took 'NA' as missing."
    )
    assert (reading.path, reading.sha256) == (str(path), hashlib.sha256(path.read_bytes()).hexdigest())
    assert reading.options == {"na": ["-200"]}
    assert json.loads(json.dumps(frame.attrs)) == frame.attrs
    assert reading_of(pickle.loads(pickle.dumps(frame))) == reading
    assert reading_of(pd.read_parquet(io.BytesIO(frame.to_parquet()))) == reading
    assert reading_of(pd.DataFrame()) is None


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"a:b\n1:2\n")))
    frame = read_table("-", separator=":")
    assert frame.to_dict("list") == {"a": [1], "b": [2]}
    assert reading_of(frame).path is None


@pytest.mark.parametrize("rows", [3, 1000])
def test_the_frame_can_be_edited(read, rows):
    frame = read("a,b,c\n" + "1,2.5,x\n" * rows)
    frame.iloc[0] = [7, 8.5, "y"]
    assert frame.iloc[0].tolist() == [7, 8.5, "y"]


def test_paths_that_are_no_table(tmp_path):
    (tmp_path / "plant.csv").write_text("a\n1\n")
    for source, message in [
        (tmp_path / "Plnt.csv", r"Did you mean '.*plant\.csv'"),
        (tmp_path / "no" / "such.csv", "There is no file"),
        (tmp_path, "is a folder"),
        ("https://example.invalid/plant.csv", "only local files"),
        (b"a,b", "not bytes"),
    ]:
        with pytest.raises(InputError, match=message):
            read_table(source)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "It is empty"),
        ("\n \n,,\n", {}, "only empty cells"),
        ("a,b\n", {}, "no rows of data"),
        ("a,b\n,\n", {}, "no rows of data"),
        (gzip.compress(gzip.compress(b"a,b\n1,2\n" * 9, mtime=0), mtime=0), {}, "Unpack"),
        (np.random.default_rng(0).bytes(4000), {}, "known format"),
        ("a,b\n1,2\n", {"sheet": 1}, "no sheets"),
        ("a,b\n1,2\n", {"decimal": "x"}, "decimal mark"),
        ("a,b\n1,2\n", {"separator": "::"}, "one ASCII character"),
        ("a,b\n1,2\n", {"header_row": -1}, "counts from 1"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize("limit", ["MAX_BYTES", "MAX_CELLS"])
@pytest.mark.parametrize("content", ["a,b\n" + "1,2\n" * 999, pd.DataFrame({"a": range(999)}).to_parquet()], ids=len)
def test_limits(read, monkeypatch, limit, content):
    monkeypatch.setattr(grid, limit, 900)
    with pytest.raises(InputError, match="limit"):
        read(content)


PUBLIC = {
    "auto-mpg.csv": {"na_values": "?"},
    "auto-mpg.data": {"na_values": "?", "sep": r"\s+"},
    "AirQualityUCI.csv": {"sep": ";", "decimal": ",", "usecols": range(15)},
    "prostate.data": {"sep": "\t"},
    "winequality-white.csv": {"sep": ";"},
} | {
    f"{name}.csv": {}
    for name in [
        "airquality",
        "bodyfat",
        "concrete",
        "diabetes",
        "diamonds",
        "hald-cement",
        "real-estate",
        "stars",
        "steam",
    ]
}


@pytest.mark.parametrize("name", PUBLIC)
def test_public_tables_match_pandas_told_how_to_read_them(reference_data, name):
    path = reference_data / "tables" / name
    expected = pd.read_csv(path, **PUBLIC[name]).dropna(how="all")
    expected = expected.rename(columns=lambda name: name.strip().replace("Unnamed: 0", "unnamed 1"))
    pd.testing.assert_frame_equal(read_table(path), expected, rtol=1e-15, atol=0, check_dtype="UCI" not in name)


@pytest.mark.parametrize(
    ("text", "book"), [("concrete.csv", "Concrete_Data.xls"), ("real-estate.csv", "real-estate.xlsx")]
)
def test_text_and_workbook_forms_agree(reference_data, text, book):
    frames = [read_table(reference_data / "tables" / name) for name in (text, book)]
    pd.testing.assert_frame_equal(*frames, check_exact=True)


@pytest.mark.parametrize("name", ["iris.sav", "iris.dta"])
def test_iris(reference_data, name):
    frame = read_table(reference_data / "tables" / name)
    assert frame.iloc[:, :4].sum().tolist() == pytest.approx([876.5, 458.6, 563.7, 179.9])
    assert frame.iloc[:, 4].value_counts().to_dict() == {"setosa": 50, "versicolor": 50, "virginica": 50}
