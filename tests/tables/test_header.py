import pytest

from quasireport.errors import InputError
from quasireport.tables import reading_of

ROWS = "a,1.5,10\nb,2.5,20\na,4,70\n"
TABLE = {"g": ["a", "b", "a"], "x": [1.5, 2.5, 4], "y": [10, 20, 70]}


@pytest.mark.parametrize(
    ("above", "count"),
    [
        ("Plant study\n", 1),
        ("Plant study,,\n,,\n", 1),
        ("Plant study, spring 2024\n\n", 1),
        ("Plant study, spring 2024\n", 1),
        ("Study; of the; plant; 2024\nSecond line\n", 2),
        ("# exported, by hand, today\n# again\n", 2),
        ("Exported:,2024-01-31\nRows:,3\n\n", 2),
        ("Author,Lab,\nRows,3,\n,,\n", 2),
        ("Author,Lab,\nRows,3,\n", 2),
        ("Rows,3\n", 1),
        ("2024\n", 1),
        (",Inputs,Outputs\n", 1),
        ("Design,Measured,Measured\n", 1),
        ("A long preamble, with commas.\n" * 40, 40),
    ],
    ids=lambda value: str(value)[:20],
)
def test_title_rows_are_skipped_and_counted(read, values, above, count):
    frame = read(above + "g,x,y\n" + ROWS)
    assert values(frame) == TABLE
    assert reading_of(frame).title_rows == count


@pytest.mark.parametrize("above", ["Rows,3\n\n", "Author,Lab\nRows,3\n\n", "Study,\n", "Rows:,3\n"])
def test_details_as_wide_as_the_table(read, values, above):
    assert values(read(above + "x,y\n1,2\n3,5\n4,9\n")) == {"x": [1, 3, 4], "y": [2, 5, 9]}


@pytest.mark.parametrize(
    ("row", "units"),
    [
        (",°C,kg/m³", {"x": "°C", "y": "kg/m³"}),
        ("-,[widgets],(bushels)", {"x": "widgets", "y": "bushels"}),
        (",-,-", {}),
        ("\n,kg,m", {"x": "kg", "y": "m"}),
        (",,%", {"y": "%"}),
        (",тыс. руб.,万円", {"x": "тыс. руб.", "y": "万円"}),
    ],
)
def test_a_units_row_gives_units(read, values, row, units):
    frame = read(f"g,x,y\n{row}\n{ROWS}")
    assert values(frame) == TABLE
    assert (reading_of(frame).units, reading_of(frame).units_rows) == (units, 1)


def test_two_rows_of_unknown_words_need_the_header_row(read, values):
    content = "g,x,y\nkind,widgets,bushels\n" + ROWS
    with pytest.raises(InputError, match=r"Rows 1 and 2 .*--header-row 1"):
        read(content)
    assert values(read(content, header_row=1)) == TABLE
    assert list(read(content, header_row=2)) == ["kind", "widgets", "bushels"]


@pytest.mark.parametrize("row", ["a,oops,5", "c,<LOD,<LOD", "a,m,s", "c,NA,NA", "c,-,-", "c,,", "c,oops,"])
def test_an_odd_first_row_is_still_data(read, row):
    frame = read(f"g,x,y\n{row}\n{ROWS}")
    assert list(frame) == ["g", "x", "y"]
    assert len(frame) == 4


def test_a_row_of_words_further_down_is_not_the_header(read):
    frame = read("x,y\n1,2\n\nlost,broken\n3,4\n5,6\n7,8\n")
    assert frame["x"].tolist() == [1, "lost", 3, 5, 7]


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1.5,2\n3,4\n", ["column 1", "column 2"], 2),
        ("Study\n\n1,2,3\n3,4,5\n", ["column 1", "column 2", "column 3"], 2),
        (",5,\n1,2,3\n3,4,5\n", ["column 1", "column 2", "column 3"], 3),
        (ROWS, ["column 1", "column 2", "column 3"], 3),
        ("land,2019,2020\nFR,1.5,2\nDE,3,4\n", ["land", "2019", "2020"], 2),
        ("1850,1900,1950\n0.1,0.2,0.4\n0.3,0.5,0.6\n", ["1850", "1900", "1950"], 2),
        ("Yields\nland,2019,2020\nFR,1.5,2\nDE,3,4\n", ["land", "2019", "2020"], 2),
        ("y,400,410,420\n1,0.5,0.2,0.1\n2,0.6,0.3,0.2\n", ["y", "400", "410", "420"], 2),
        ("0,1,2\n0.5,0.2,7\n0.1,0.3,9\n", ["0", "1", "2"], 2),
        (",x\n0,1.5\n1,2.5\n", ["unnamed 1", "x"], 2),
        (",unnamed 1\n0,1.5\n1,2.5\n", ["unnamed 1_", "unnamed 1"], 2),
        ("x,,y\n1,2,3\n4,5,7\n", ["x", "unnamed 2", "y"], 2),
        ("x,X\n1,2\n", ["x", "X"], 1),
        ("Na,NA,y\n1,2,3\n", ["Na", "NA", "y"], 1),
        ("m,s\n1,2\n", ["m", "s"], 1),
        ("x,y\n\n1,2\n3,4\n", ["x", "y"], 2),
        ("x,y,z\n1,,\n2,,\n3,4,5\n", ["x", "y", "z"], 3),
        ("x,y\nNA,NA\n", ["x", "y"], 1),
        ("x,y\n1,oops\n", ["x", "y"], 1),
        ('"wind\nspeed", y \n1,2\n', ["wind speed", "y"], 1),
        ("id,Before,,After,\n,x,y,x,y\n1,2,3,4,5\n", ["id", "Before x", "Before y", "After x", "After y"], 1),
    ],
)
def test_names(read, content, names, rows):
    frame = read(content)
    assert (list(frame), len(frame)) == (names, rows)


def test_awkward_names_are_kept_as_written(read):
    names = [
        "C",
        "np",
        "class",
        "µg",
        "a$b$",
        "[red]x",
        "<b>x</b>",
        "=1+1",
        'a"b',
        "it's",
        "a\\E",
        "Расход",
        "温度",
        "a  b",
    ]
    header = ",".join('"' + name.replace('"', '""') + '"' for name in names)
    assert list(read(header + "\n" + ",".join(["1"] * len(names)))) == names


def test_the_header_row_can_be_given(read):
    assert read("a,b\n1,2\n", header_row=0)["column 1"].tolist() == ["a", 1]
    assert list(read("t\n\n5,7\n1,2\n", header_row=3)) == ["5", "7"]
    for row in (2, 9):
        with pytest.raises(InputError, match=f"Row {row} is empty or past the end"):
            read("t\n\n5,7\n1,2\n", header_row=row)


def test_a_repeated_name_is_refused(read):
    with pytest.raises(InputError, match="Columns 1 and 3 are both called 'x'"):
        read("x,y,x \n1,2,3\n")


def test_any_rows_of_words_above_the_numbers(read, values):
    frame = read("g,x,y\nGroup,Load,Steam\n,MW,t/h\ntext,real,real\n" + ROWS)
    reading = reading_of(frame)
    assert values(frame) == TABLE
    assert (reading.labels["x"], reading.units["x"], reading.skipped) == (
        "Load",
        "MW",
        {"header_rows": 2, "units_rows": 1},
    )
