import re

import openpyxl
import pytest

from quasireport.language import Language


def test_every_table_has_a_sheet_with_numbers_as_numbers(steam_report, tmp_path):
    book = openpyxl.load_workbook(steam_report().save(tmp_path / "steam.xlsx"))
    captions = re.findall(r"<figcaption>(Table \d+\.)", steam_report().html())
    assert [sheet["A1"].value[: len(c)] for sheet, c in zip(book.worksheets[1:-2], captions, strict=True)] == captions
    assert book.sheetnames[1] == "1 What accuracy costs"
    slopes = next(sheet for sheet in book if sheet.title.endswith(" Slopes from end to end"))
    header, first, second = [*slopes.values][2:5]
    assert header[4:8] == ("Slope k", "Std. error", "Local slope: from", "Local slope: to")
    assert [*first[4:6], *second[4:6]] == pytest.approx([-0.074027, 0.007292, 0.207969, 0.041887], abs=1e-6)


def test_text_is_never_a_formula(awkward_report, awkward_names, tmp_path):
    book = openpyxl.load_workbook(awkward_report.save(tmp_path / "a.xlsx"))
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    formulas = [cell for cell in cells if cell.data_type not in "sn"]
    assert {cell.parent.title for cell in formulas} == {"Calculator", "Workings"}
    assert not [cell for cell in formulas if any(name in cell.value for name in awkward_names[2:])]
    assert {*awkward_names, "=SUM(A1) <script>alert(1)</script>"} <= {cell.value for cell in cells}


@pytest.mark.parametrize("lang", ["ru", "ja"])
def test_other_languages_keep_numbers_as_numbers(steam_report, tmp_path, lang):
    book = openpyxl.load_workbook(steam_report(lang).save(tmp_path / "steam.xlsx"))
    slopes = next(sheet for sheet in book if str(Language(lang)("effects.slopes")) in sheet["A1"].value)
    assert slopes["E4"].value == pytest.approx(-0.074027, abs=1e-6)
