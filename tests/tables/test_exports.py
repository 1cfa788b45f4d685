"""Synthetic files in the layouts that statistical offices, survey tools and other programs export."""

import json
from pathlib import Path

import pytest

import quasireport as qr
from quasireport.tables import reading_of

FILES = Path(__file__).parent / "files"


def straight(data, response, predictors=None):
    return qr.compete(data, response, predictors, transforms="x", criterion="r2").choose()


def test_refusals_are_not_years_of_education(tmp_path):
    model = straight(qr.read_table(FILES / "refused.dta"), "score")
    assert model.result.params["educ"] == pytest.approx(0.920, abs=5e-4)
    report = qr.Report(model, quick=True)
    counts = json.loads(report.save(tmp_path / "r.json").read_text())["data"]["file"]["missing_labels"]
    assert counts == {"educ": {"Refused": 1, "Don't know": 1, "Inapplicable": 1}}
    assert "Inapplicable" in report.save(tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_declared_level_of_measurement_counts():
    data = qr.read_table(FILES / "likert.sav")
    assert qr.fit("happy ~ sat + trust", data).result.params.tolist() == pytest.approx([1.131, 0.513, 0.165], abs=5e-4)
    assert [factor.name for factor in straight(data, "happy").sample.factors] == ["region"]


def test_the_nation_is_not_one_of_its_prefectures():
    model = straight(qr.read_table(FILES / "national-total.csv"), "医師数【人】")
    assert (len(model.sample), round(model.r2, 3)) == (47, 0.949)
    assert {entry.column: entry.reason for entry in model.sample.left_out}["地域 コード"] == "identifier"


@pytest.mark.parametrize("header_row", [None, 1])
def test_questions_are_labels_and_not_units(header_row):
    model = straight(qr.read_table(FILES / "survey.csv", header_row=header_row), "Q3", ["Q1", "Q2"])
    assert model.result.params.tolist() == pytest.approx([11.736, -0.139, 0.838], abs=5e-4)
    assert (model.sample.label("Q1"), model.sample.unit("Q1")) == ("How old are you?", None)


@pytest.mark.parametrize("header_row", [None, 4])
def test_the_rows_of_a_header_tell_its_names_apart(header_row):
    data = qr.read_table(FILES / "weather.csv", header_row=header_row)
    assert list(data)[:4] == ["年月日", "平均気温(℃)", "平均気温(℃) 品質情報", "平均気温(℃) 均質番号"]
    assert (data.shape, data.iloc[0, 1]) == ((30, 11), 19.7)


def test_provisional_values_are_read_and_counted():
    data = qr.read_table(FILES / "provisional.tsv", na=":")
    assert (data["2023"][0], data["2015"][4]) == (76.8, 62.5)
    assert reading_of(data).flags == {"2015": {"b": 1}, "2023": {"p": 5}}


def test_a_far_note_is_refused_before_it_costs_memory():
    with pytest.raises(qr.InputError, match="row 1,000,000 and column 90"):
        qr.read_table(FILES / "far.xlsx")
