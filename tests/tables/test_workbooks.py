import datetime
import io
import zipfile

import openpyxl
import pytest
from openpyxl.styles import Font

from quasireport.errors import InputError
from quasireport.tables import reading_of

DATA = [["x", "y"], [1.5, 2], [2.5, 3], [4, 9]]
TABLE = {"x": [1.5, 2.5, 4], "y": [2, 3, 9]}


def workbook(change=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    if change:
        change(sheet)
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def archive(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as file:
        for name, content in members.items():
            file.writestr(name, content)
    return stream.getvalue()


def test_a_sheet_laid_out_for_people(read, values):
    days = [datetime.datetime(2024, 1, day) for day in (1, 2, 3)]
    rows = [
        ["Plant study"],
        [],
        [None, "day", "site", "x", "ok", "y"],
        [None, None, None, "kg", None, "%"],
        [None, days[0], "North", 1.234, True, 1],
        [None, days[1], None, "2,5", False, "#DIV/0!"],
        [None, days[2], 7, 4, True, 3],
        [None, "Total", None, 7.734, None, 4],
        ["Source: logs"],
    ]
    frame = read(workbook(lambda sheet: [sheet.merge_cells(cells) for cells in ("A1:F1", "C5:C6")], Data=rows))
    assert values(frame) == {
        "day": days,
        "site": ["North", "North", "7"],
        "x": [1.234, 2.5, 4],
        "ok": [True, False, True],
        "y": [1, None, 3],
    }
    assert [dtype.kind for dtype in frame.dtypes] == list("MOfbf")
    reading = reading_of(frame)
    assert reading.skipped == dict.fromkeys(
        ["title_rows", "units_rows", "totals_rows", "note_rows", "empty_columns"], 1
    )
    assert (reading.format, reading.sheet, reading.missing_markers) == ("xlsx", "Data", ["#DIV/0!"])


def test_a_date_or_a_truth_value_among_numbers_is_stray(read):
    rows = [*DATA, [datetime.date(2024, 5, 1), True]]
    assert read(workbook(Data=rows)).iloc[-1].tolist() == ["2024-05-01", "True"]


def test_the_first_sheet_with_a_table_is_read_and_the_others_named(read, values):
    frame = read(workbook(Empty=[], Notes=[["About"], ["Version", 2]], Data=DATA, More=[["a", "b"], *DATA[1:]]))
    assert values(frame) == TABLE
    assert reading_of(frame).other_sheets == ["Empty", "Notes", "More"]


@pytest.mark.parametrize(("sheet", "name"), [("b", "B"), (2, "B"), ("2", "B"), ("1", "1"), (1, "A")])
def test_a_sheet_by_name_or_number(read, sheet, name):
    assert reading_of(read(workbook(**dict.fromkeys("AB1", DATA)), sheet=sheet)).sheet == name


@pytest.mark.parametrize(("sheet", "message"), [("Dta", "Did you mean 'Data'"), (0, "Count from 1"), (2, "only empty")])
def test_a_wrong_sheet(read, sheet, message):
    with pytest.raises(InputError, match=message):
        read(workbook(Data=DATA, Empty=[]), sheet=sheet)


def test_a_far_cell_is_refused_but_a_far_format_is_not(read, values):
    with pytest.raises(InputError, match="limit"):
        read(workbook(lambda sheet: sheet.cell(30_000, 4_000, 1), Data=DATA))
    assert values(read(workbook(lambda sheet: setattr(sheet["XFD1048576"], "font", Font(b=True)), Data=DATA))) == TABLE


def test_ods(read, values):
    def cell(value):
        if isinstance(value, str):
            return f'<table:table-cell office:value-type="string"><text:p>{value}</text:p></table:table-cell>'
        return f'<table:table-cell office:value-type="float" office:value="{value}"/>'

    rows = "".join(f"<table:table-row>{''.join(map(cell, row))}</table:table-row>" for row in DATA)
    sheet = f'<table:table table:name="S">{rows}</table:table>'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest:manifest/>",
        "content.xml": f"<office:document-content>{sheet}</office:document-content>",
    }
    frame = read(archive(members))
    assert (values(frame), reading_of(frame).format) == (TABLE, "ods")
    gap = '<table:table-row table:number-rows-repeated="50000"><table:table-cell/></table:table-row>'
    far = f'<table:table-row><table:table-cell table:number-columns-repeated="89"/>{cell("note")}</table:table-row>'
    assert (
        values(read(archive(members | {"content.xml": members["content.xml"].replace(rows, rows + gap * 20)}))) == TABLE
    )
    with pytest.raises(InputError, match="row 50,005 and column 90"):
        read(archive(members | {"content.xml": members["content.xml"].replace(rows, rows + gap + far)}))


def test_what_is_not_a_whole_workbook(read):
    with pytest.raises(InputError, match="ZIP archive"):
        read(archive({"data.csv": "a,b", "more.csv": "a,b"}))
    for content in (workbook(Data=DATA)[:900], b"\xd0\xcf\x11\xe0" + bytes(600)):
        with pytest.raises(InputError, match="damaged"):
            read(content)
