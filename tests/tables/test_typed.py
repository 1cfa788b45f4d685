import datetime
from decimal import Decimal

import pandas as pd
import pyreadstat
import pytest

from quasireport.errors import InputError
from quasireport.tables import read_table, reading_of


def test_parquet(read, values):
    frame = pd.DataFrame(
        {
            " price ": [Decimal("0.10"), Decimal("2.35")],
            "count": pd.array([-200, None], "Int32"),
            "ok": pd.array([True, None]),
            "code": ["007", "?"],
            "grade": pd.Categorical(["low", "high"], ["low", "high", "n/a"]),
            "day": [datetime.date(2024, 1, 31), None],
            "tags": [[1, 2], None],
            "small": pd.array([1, 2], "uint8"),
        },
        index=pd.Index(["a", "Total"], name="firm"),
    )
    found = read(frame.to_parquet(), na=[-200])
    assert values(found) == {
        "firm": ["a", "Total"],
        "price": [0.1, 2.35],
        "count": [None, None],
        "ok": [True, None],
        "code": ["007", "?"],
        "grade": ["low", "high"],
        "day": [pd.Timestamp("2024-01-31"), None],
        "tags": ["[1, 2]", None],
        "small": [1, 2],
    }
    assert (found.columns[0], found["small"].dtype) == ("firm", "int64")
    assert found["grade"].cat.categories.tolist() == ["low", "high", "n/a"]


def test_an_unnamed_index(read):
    assert list(read(pd.DataFrame({"x": [1, 2, 3]}, index=[4, 9, 5]).to_parquet())) == ["unnamed 1", "x"]


@pytest.mark.parametrize("kind", ["spss", "stata"])
def test_labels_and_declared_missing_values(tmp_path, values, kind):
    path, code = tmp_path / "survey", 99.0 if kind == "spss" else "a"
    frame = pd.DataFrame({"arm": [2, 1, 2], "score": [1, 3, 5], "age": [30.5, code, 41.0]})
    about = {
        "column_labels": {"age": "Age in years"},
        "variable_value_labels": {"arm": {1: "placebo", 2: "drug"}, "score": {1: "worst", 5: "best"}},
    }
    if kind == "spss":
        pyreadstat.write_sav(frame, path, missing_ranges={"age": [code]}, **about)
    else:
        pyreadstat.write_dta(frame, path, missing_user_values={"age": [code]}, **about)
    found = read_table(path)
    assert values(found) == {"arm": ["drug", "placebo", "drug"], "score": [1, 3, 5], "age": [30.5, None, 41]}
    assert found["arm"].cat.categories.tolist() == ["placebo", "drug"]
    assert (reading_of(found).format, reading_of(found).labels) == (kind, {"age": "Age in years"})


@pytest.mark.parametrize("version", [114, 117, 118, 119])
def test_stata_versions(tmp_path, values, version):
    table = {"x": [1.5, None], "g": ["a", "b"], "day": [pd.Timestamp("2024-01-31"), None]}
    pd.DataFrame(table).to_stata(tmp_path / "t.dta", version=version, write_index=False, convert_dates={"day": "td"})
    assert values(read_table(tmp_path / "t.dta")) == table


@pytest.mark.parametrize(
    "content", [pd.DataFrame({"x": [1]}).to_parquet()[:-9], b"$FL2 cut", b"<stata_dta>cut"], ids=len
)
def test_a_cut_file(read, content):
    with pytest.raises(InputError, match="damaged"):
        read(content)


@pytest.mark.parametrize("years", [range(2000, 2003), range(2010, 1995, -5)])
def test_an_index_in_equal_steps_is_a_column(read, values, years):
    frame = pd.DataFrame({"y": [1.5, 2, 4]}, index=pd.RangeIndex(years, name="year"))
    assert values(read(frame.to_parquet())) == {"year": list(years), "y": [1.5, 2, 4]}


@pytest.mark.parametrize("write", ["to_parquet", "to_stata"])
def test_real_nulls_and_single_precision(tmp_path, values, write):
    frame = pd.DataFrame({"region": ["NA", "EU"], "x": pd.array([-999.9, 1.5], "float32").to_numpy("float32")})
    getattr(frame, write)(tmp_path / "table")
    assert values(read_table(tmp_path / "table", na=-999.9)[["region", "x"]]) == {
        "region": ["NA", "EU"],
        "x": [None, 1.5],
    }
    assert values(read_table(tmp_path / "table", na="NA"))["region"] == [None, "EU"]


@pytest.mark.parametrize(
    ("code", "label", "missing"),
    [
        (8, "Don’t know", True),
        (9, "9. Refused / no answer", True),
        (-4, "Onbekend", True),
        (99, "Weigering", True),
        (10, "Completely", False),
        (0, "Refused treatment", False),
        (99, "99 or more", False),
        (-1, "1 below par", False),
    ],
)
def test_a_label_says_whether_a_code_is_a_value(tmp_path, values, code, label, missing):
    frame = pd.DataFrame({"x": [1, 2, 3, 7, code]})
    pyreadstat.write_dta(frame, tmp_path / "t.dta", variable_value_labels={"x": {code: label}})
    assert values(read_table(tmp_path / "t.dta"))["x"] == [1, 2, 3, 7, None if missing else code]
