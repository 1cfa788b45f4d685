import csv
import io

import numpy as np
import pandas as pd
import pytest

from quasireport.errors import InputError
from quasireport.tables.text import Splitter

CLEAN = "site,x,y\nNorth,1.5,1200\nSouth side,-2.25,980\nNorth,4,15300\n"
TABLE = {"site": ["North", "South side", "North"], "x": [1.5, -2.25, 4], "y": [1200, 980, 15300]}
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")
SAME = {
    "clean": CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "doubled cr": CLEAN.replace("\n", "\r\r\n"),
    "no last line end": CLEAN.strip(),
    "dos end mark": CLEAN + "\x1a",
    "bom": "\ufeff" + CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": EUROPEAN,
    "sep line": "sep=;\r\n" + EUROPEAN,
    "sep line of commas": "sep=,\n" + CLEAN,
    "spaces around": CLEAN.replace(",", " , "),
    "quotes after spaces": CLEAN.replace("South side", ' "South side"'),
    "trailing separators": CLEAN.replace("\n", ",,\n"),
    "trailing separators in the header": CLEAN.replace("\n", ",\n", 1),
    "trailing separators in the data": CLEAN.replace("0\n", "0,\n"),
    "empty first column": "".join("," + line for line in CLEAN.splitlines(True)),
    "empty rows": "\n,,\n" + CLEAN.replace("980\n", "980\n\n   \n,,\n") + ",,\n\n",
    "points between thousands": EUROPEAN.replace("1200", "1.200").replace("15300", "15.300"),
    "spaces between thousands": EUROPEAN.replace("1200", "1\xa0200").replace("15300", "15 300"),
    "commas between thousands": CLEAN.replace("1200", '"1,200"').replace("15300", '"15,300"'),
    "apostrophes between thousands": CLEAN.replace("1200", "1'200").replace("15300", "15’300"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-2.25", '"-2,25"'),
    "aligned": 'site          x      y\nNorth       1.5   1200\n"South side" -2.25 980\nNorth\t4 15300\n',
    "aligned without quotes": "site  x  y\nNorth  1.5   1200\nSouth side  -2.25  980\nNorth    4  15300\n",
    "aligned with decimal commas": 'site x y\nNorth 1,5 1200\n"South side" -2,25 980\nNorth 4 15300\n',
    "printed by pandas": pd.DataFrame(TABLE).to_string(index=False),
    "markdown": "```\n|site|x|y|\n|:--|---|--:|\n"
    + "".join(f"|{row}|\n" for row in CLEAN.replace(",", "|").split("\n")[1:4])
    + "```\n",
}


@pytest.mark.parametrize("form", SAME)
def test_every_form_gives_the_clean_table(read, values, form):
    assert values(read(SAME[form])) == TABLE


@pytest.mark.parametrize(
    ("encoding", "name"),
    [(encoding, "Расход 温度") for encoding in ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")]
    + [("utf-16-le", "plain"), ("utf-16-be", "plain")]
    + [("cp1251", name) for name in ("Температура", "Расход пара, т", "цена", "Вес", "Год")]
    + [("cp1252", name) for name in ("µg", "T (°C)", "Größe", "température", "m²", "año", "€", "Zürich", "m³", "£")]
    + [("cp932", name) for name in ("温度", "蒸気使用量", "気温(℃)", "データ", "身長")],
)
def test_encodings(read, encoding, name):
    frame = read(f"{name};y\n1,5;2\n2,5;3\n4;5\n".encode(encoding))
    assert list(frame) == [name, "y"]
    assert frame[name].tolist() == [1.5, 2.5, 4]


def test_the_only_accent_may_come_late(read):
    frame = read(("site,y\n" + "Bern,1\n" * 50_000 + "Zürich,2\n").encode("cp1252"))
    assert frame["site"].iloc[-1] == "Zürich"


@pytest.mark.parametrize("line", [b"\xff,1\n", b"a,\xff\n"])
def test_a_late_byte_that_is_not_utf8_is_refused(read, line):
    with pytest.raises(InputError, match="Line 50,002 is not utf-8"):
        read("größe,y\n".encode() + b"a,1\n" * 50_000 + line)


def test_a_named_encoding_is_used_or_refused(read):
    assert list(read("Łódź,y\n1,2\n".encode("cp1250"), encoding="cp1250")) == ["Łódź", "y"]
    with pytest.raises(InputError, match=r"Line 2 is not utf-8.*--encoding"):
        read(b"a,b\n\xff,1\n", encoding="utf-8")
    with pytest.raises(InputError, match="no encoding 'utf-9'"):
        read(CLEAN, encoding="utf-9")


@pytest.mark.parametrize(
    ("content", "table"),
    [
        ("T, °C;Flow, t\n1,5;2,5\n3,5;4,5\n", {"T, °C": [1.5, 3.5], "Flow, t": [2.5, 4.5]}),
        ("a;b;c\n8,3;70;10,3\n", {"a": [8.3], "b": [70], "c": [10.3]}),
        ("tags,y\na;b;c,1\nd;e;f,2\n", {"tags": ["a;b;c", "d;e;f"], "y": [1, 2]}),
        ("car\ty\nModel 3 4\t1\nModel 5 6\t2\n", {"car": ["Model 3 4", "Model 5 6"], "y": [1, 2]}),
        ("x\n1,5\n2,25\n", {"x": [1.5, 2.25]}),
        ("wind speed\n1.5\n2\n", {"wind speed": [1.5, 2]}),
        ("site\nSouth side\nNorth\n", {"site": ["South side", "North"]}),
        ("a,b\nu,v\nw,z\n", {"a": ["u", "w"], "b": ["v", "z"]}),
        ('note,y\n"a\nb, ""c""",1\n5" pipe,2\n', {"note": ['a\nb, "c"', '5" pipe'], "y": [1, 2]}),
        ('"x" "y"\n"1" 2.5 3\n"2" 4 5\n', {"unnamed 1": [1, 2], "x": [2.5, 4], "y": [3, 5]}),
        ("x\ty\nAudi\t2\t3\nFiat\t4\t5\n", {"unnamed 1": ["Audi", "Fiat"], "x": [2, 4], "y": [3, 5]}),
        ("# x y\n1.0 2.0\n3.0 4.0\n", {"x": [1, 3], "y": [2, 4]}),
        ("# x,y\n1.0,2.0\n3.0,4.0\n", {"x": [1, 3], "y": [2, 4]}),
        ("#,y\n1,2\n2,4\n", {"#": [1, 2], "y": [2, 4]}),
        (
            "a     b    c\n1   2.5    3\n4          6\n7   8.5    9\n",
            {"a": [1, 4, 7], "b": [2.5, None, 8.5], "c": [3, 6, 9]},
        ),
        ("wind speed  y\n       1.5  2\n       2.5  3\n", {"wind speed": [1.5, 2.5], "y": [2, 3]}),
        ("wind speed y\n       1.5 2\n       2.5 3\n", {"wind speed": [1.5, 2.5], "y": [2, 3]}),
        ("a b c\n1 2 300\n4 5 600\n", {"a": [1, 4], "b": [2, 5], "c": [300, 600]}),
        ("a b\n1 200\n4 500\n", {"a": [1, 4], "b": [200, 500]}),
    ],
)
def test_fields_are_cut_in_the_right_places(read, values, content, table):
    assert values(read(content)) == table


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,b,c\n1,2,3\n4,5\n6,7,8\n", "Line 3 has 2 fields"),
        ("a,b,c\n1,2,3\n6,7,8\n4", "Line 4 has 1 field"),
        ('a,b\n"x\ny",2\nu,4,5\nv,7\n', "Line 4 has 3 fields"),
        ("a,b\n1,2\n,,5\n6,7\n", "Line 3 has 3 fields"),
        ("x,y\n1,5,2\n2,5,3\n", "Line 2 has 3 fields"),
        ("x\ty\n1.5\t5\t2\n2.5\t5\t3\n", "Line 2 has 3 fields"),
        ("a b c\n10 2 3\n4 55\n6 7 88\n", "Line 3 has 2 fields"),
        ('a,b\n1,x\n2,"y\n3,z\n', "Line 3 opens a quote"),
        ('a,b\n1,x\n2,"y\n3,"z"\n', "Line 3 opens a quote"),
        ("a,b\n" + "1,x\n" * 500 + '2,"y\n3,z\n', "Line 502 opens a quote"),
        ("a,b\n" + "1,2\n" * 500 + "3\n4,5\n", "Line 502 has 1 field"),
        ("<html><table><tr><td>1</td></tr></table>", "HTML"),
        ('[{"a": 1, "b": 2}]', "JSON"),
        ("a," * 600_000, "limit of 1,000,000 characters"),
        (("1," * 6000 + "1\n") * 3, "limit is 5,000"),
    ],
    ids=lambda value: value[:24],
)
def test_broken_text_is_refused_with_its_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize("seed", range(30))
def test_rows_of_any_length_are_cut_as_the_csv_module_wrote_them(seed):
    random = np.random.default_rng(seed)
    separator, words = ",;\t|"[seed % 4], ["a", "", "1.5", 'say "x"', "b,c", 'd, "e"', "f\ng", "h;\ti|", "é"]
    rows = [random.choice(words, random.choice([2, 3, 3, 3, 6])).tolist() for _ in range(40)]
    csv.writer(stream := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    assert Splitter(separator).rows(stream.getvalue()) == rows
    table, _ = Splitter(separator).fields(stream.getvalue().encode(), 3)
    assert [list(row.values()) for row in table.to_pylist()] == [[*row, ""][:3] for row in rows]


def test_line_breaks_in_quotes_survive_the_blocks_of_a_large_file(read):
    frame = read("y,note\n" + "1,a\n" * 400 + '2,"b\n3,c\n4,d"\n' * 150_000)
    assert frame["y"].value_counts().to_dict() == {1: 400, 2: 150_000}


@pytest.mark.parametrize("rows", [20, 2000])
@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_floats_come_back_bit_for_bit(read, rows, separator, decimal):
    random = np.random.default_rng(rows)
    numbers = random.normal(size=(rows, 2)) * 10.0 ** random.integers(-30, 30, (rows, 2))
    stream = io.StringIO()
    pd.DataFrame(numbers, columns=["a", "b"]).to_csv(stream, sep=separator, decimal=decimal, index=False)
    assert np.array_equal(read(stream.getvalue()), numbers)
