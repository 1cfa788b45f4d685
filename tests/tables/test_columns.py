import numpy as np
import pandas as pd
import pytest

from quasireport import compete
from quasireport.errors import InputError
from quasireport.tables import parse_numbers, reading_of


def test_types(read):
    frame = read("i,f,b,t,d,e\n1,1.0,TRUE,a,2024-01-31,\n2,2.0,false,b,2024-02-01,\n")
    assert [dtype.kind for dtype in frame.dtypes] == list("ifbOOf")
    assert frame["b"].tolist() == [True, False]
    assert read("b,y\ntrue,1\nNA,2\n")["b"].dtype == "boolean"


@pytest.mark.parametrize("marker", ["NA", "?", "n/a", "#N/A", "#DIV/0!", "NaN", "null", ".", "#Н/Д"])
def test_standard_markers_are_missing_and_reported(read, values, marker):
    frame = read(f"x,y\n1.5,1\n{marker},2\n3,3\n")
    assert values(frame)["x"] == [1.5, None, 3]
    assert reading_of(frame).missing_markers == [marker]


def test_levels_that_resemble_markers_stay(read, values):
    frame = read("g,y\nNone,1\nNa,2\nnull,3\nNan,4\nNA,5\n")
    assert values(frame)["g"] == ["None", "Na", "null", "Nan", None]


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize("code", [-200, -200.0, "-200", "−200", "-200,0"])
def test_a_numeric_code_matches_however_it_is_written(read, values, code, repeats):
    frame = read("x;y;g\n" + "-200,0;-200;lost\n1,5;7;a\n" * repeats, na=[code, "lost"])
    assert values(frame[:2]) == {"x": [None, 1.5], "y": [None, 7], "g": [None, "a"]}


def test_a_stray_word_is_kept_for_the_error_that_names_it(read):
    column = read("x;y\n1,5;1\nabout 3;2\nNA;3\n1.234,5;4\n")["x"]
    assert column[[0, 1, 3]].tolist() == [1.5, "about 3", 1234.5]
    values, strays = parse_numbers(column)
    assert strays.tolist() == [False, True, False, False]
    assert np.isnan(values[2])


@pytest.mark.parametrize(
    ("content", "options", "first"),
    [
        ("x;y\n1,234;2,5\n", {}, 1.234),
        ("x;y\n1,234;2.5\n", {}, 1234),
        ("x;y\n1.234;2,5\n", {}, 1234),
        ("x;y\n1,234;1\n0,5;2.5\n", {}, 1.234),
        ("x,y\n1.234,2\n", {}, 1.234),
        ("x;y\n1,234;2\n", {"decimal": ","}, 1.234),
        ("x;y\n1,234;2\n", {"decimal": "."}, 1234),
    ],
)
def test_the_rest_of_the_file_settles_a_cell_that_reads_two_ways(read, content, options, first):
    assert read(content, **options)["x"][0] == first


@pytest.mark.parametrize(
    "content",
    ['x,y\n5,1\n"1,200",2\n', "x;y\n5;1\n1.200;2\n", "x\ty\n980\t1\n1.200\t2\n", "x;y;z\n5;1.5;1,5\n1,200;2;3\n"],
)
def test_without_evidence_it_is_refused(read, content):
    with pytest.raises(InputError, match=r"'x', row 2: '1.200' could be .*--decimal"):
        read(content)


@pytest.mark.parametrize("repeats", [1, 200])
@pytest.mark.parametrize("mark", ".,")
def test_a_column_that_contradicts_the_rest_of_the_file_is_refused(read, mark, repeats):
    with pytest.raises(InputError, match="could be"):
        read("x;y\n" + f"980;1{mark}5\n1{mark}200;2\n" * repeats)


def test_codes_stay_as_written(read):
    content = "code,id,y\n" + "007,12345678901234567891,1\n1.50,12345678901234567892,2\n" * 200
    frame = read(content, text_columns=["code", "absent"])
    assert frame.iloc[:2, :2].to_numpy().tolist() == [["007", "12345678901234567891"], ["1.50", "12345678901234567892"]]


def test_one_level_however_it_is_spaced_or_composed(read):
    assert set(read("g,y\nZürich,1\n Zu\u0308rich\xa0,2\n")["g"]) == {"Zürich"}


def test_spelling_is_reported(read):
    reading = reading_of(read("x;y\n1.234,5 €;1\n2,5 €;2\n"))
    assert (reading.decimal, reading.thousands, reading.units) == (",", ".", {"x": "€"})


def test_a_long_column_of_names(read):
    names = [f"case {row}" for row in range(30_000)]
    names[7], names[25_001] = " padded ", "n/a"
    frame = read("name,y\n" + "".join(f"{name},2\n" for name in names) + "Total,60000\n")
    assert frame["name"].isna().to_numpy().nonzero()[0].tolist() == [25_001]
    assert (frame["name"][7], frame["name"].iloc[-1], reading_of(frame).totals_rows) == ("padded", "case 29999", 1)


@pytest.mark.parametrize("place", [0, 17_000, 30_000])
def test_a_total_anywhere_among_many_names(read, place):
    lines = [f"case {row},{row % 7 - 4}\n" for row in range(30_000)]
    lines.insert(place, f"Total,{sum(row % 7 - 4 for row in range(30_000))}\n")
    frame = read("name,y\n" + "".join(lines))
    assert (len(frame), reading_of(frame).totals_rows) == (30_000, 1)


@pytest.mark.parametrize("written", ["{:06d}", "{:x}", "é{}", "e\u0301{}"])
def test_a_long_column_of_labels_is_read_as_a_short_one_is(read, monkeypatch, written):
    cells = [written.format(row + 0xAAAA) for row in range(3000)]
    cells[1999], cells[2002] = "NA", ""
    content = "x,y\n" + "".join(f"{cell},1.5\n" for cell in cells)
    careful = read(content)
    monkeypatch.setattr("quasireport.tables.cells._LONG_COLUMN", 1000)
    pd.testing.assert_frame_equal(read(content), careful)
    assert reading_of(read(content)) == reading_of(careful)


@pytest.mark.parametrize("odd", ["NA", "", "oops", " 7 ", "007", "2.5", "2,5", "1 234", "-99", "1e3", "inf", "5."])
@pytest.mark.parametrize("written", ["{}", "{}.25", "{},25"])
def test_a_long_column_of_numbers_is_read_as_a_short_one_is(read, monkeypatch, odd, written):
    cells = [written.format(row) for row in range(3000)]
    cells[2000 - 1] = odd
    content = "x;g\n" + "".join(f"{cell};a\n" for cell in cells)
    careful = read(content, na=-99)
    monkeypatch.setattr("quasireport.tables.cells._LONG_COLUMN", 1000)
    pd.testing.assert_frame_equal(read(content, na=-99), careful)
    assert reading_of(read(content, na=-99)) == reading_of(careful)


@pytest.mark.parametrize(("cell", "flag"), [("2,5 p", "p"), ("2,5*", "*"), ("2,5 (e)", "(e)"), ("2,5E", "E")])
def test_a_flag_after_a_number_is_counted(read, values, cell, flag):
    frame = read(f"x;y\n1,5;1\n{cell};2\n: c;3\n", na=":")
    assert (values(frame)["x"], reading_of(frame).flags) == ([1.5, 2.5, None], {"x": {flag: 1}})


def test_a_unit_is_no_flag(read):
    assert read("x,y\n7 d,1\n30 s,2\n")["x"].tolist() == ["7 d", "30 s"]
    assert read("x,y\n7,1\n8,1\n30 k,2\n")["x"].tolist() == [7, 8, "30 k"]


def test_a_value_beyond_a_detection_limit(read):
    content = "x;y\n3,5;1\n< 2,2;2\n>100;3\n4;5\n7;4\n"
    with pytest.raises(InputError, match=r"detection limit.*--below-limit"):
        compete(read(content), "y")
    frame = read(content, below_limit=0.5)
    assert (frame["x"].tolist(), reading_of(frame).limits) == ([3.5, 1.1, 100, 4, 7], {"x": 2})


def test_percentages_are_known_as_such(read):
    assert reading_of(read("x,y\n12%,1\n7.5%,2\n")).percentages == ["x"]


def test_pounds_in_a_windows_file(read):
    frame = read("price,y\n£609.57,1\n£12.50,2\n".encode("cp1252"))
    assert (frame["price"].tolist(), reading_of(frame).units) == ([609.57, 12.5], {"price": "£"})


def test_the_level_na_can_be_kept_and_the_note_says_how(read, values):
    content = "region,cyl,y\n" + "".join(f"{['NA', 'EU', 'AS'][row % 3]},4,{row}\n" for row in range(12)) + "EU,NA,3\n"
    removed = compete(read(content), "y", ["region"]).sample.removed
    assert "--categorical 'region'" in removed[0].describe()
    kept = read(content, text_columns=["region", "cyl"])
    assert compete(kept, "y", ["region"]).sample.factors[0].levels == ("AS", "EU", "NA")
    assert values(kept)["cyl"][-1] is None
    assert values(read(content, text_columns=["region"], na="NA"))["region"][0] is None
