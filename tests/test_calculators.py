"""The calculators of the page and of the workbook give what `predict` gives, in every family of the contract."""

import runpy
import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest

import quasireport as qr

CONTRACT = runpy.run_path(str(Path(__file__).with_name("test_contract.py")))
table = CONTRACT["table"]
CASES = [case for case in CONTRACT["CASES"] if case.rows in ("plain", "precisions") or case.scale]
FORMULAS = [
    "level ~ I(dose / time) + np.log(dose + time) * C(site, Sum) + I(dose > 7)",
    "level ~ center(dose) * standardize(year) * site + np.sqrt(time) + np.abs(dose - 9)",
    "level ~ 0 + site + I(1 / dose) + np.clip(time, 1.5, 2.5) + I(year**3) + I(year**2) + year",
    "I(1 / amount) ~ dose + I(site == 'b') + np.log1p(time)",
    "np.log(score) ~ dose + site + (dose | clinic)",
    "np.sqrt(score) ~ dose + (1 | clinic) + (1 | pair)",
]
ENTER = """(rows) => rows.map((row) => {
    const calculator = document.querySelector(".calculator");
    for (const field of calculator.querySelectorAll(".field")) {
        const control = field.querySelector("input, select");
        control.value = row[field.querySelector("label").textContent] ?? "";
        control.dispatchEvent(new Event("input", { bubbles: true }));
    }
    const flags = [...calculator.querySelectorAll(".flag:not([hidden])")].map((flag) => flag.dataset.flag);
    return { ...calculator.shown.results, flag: flags.join("; ") };
})"""


def calculator(*subject, **options):
    """A document that holds nothing else, which saves drawing its plots."""
    folder = Path(__file__).with_name("calculator_only")
    return qr.Report(*subject, quick=True, templates=folder, sections="trial", **options)


@cache
def subject_of(case):
    return [qr.fit(case, table())] if isinstance(case, str) else CONTRACT["subject_of"](case)


def trial_rows():
    """Ordinary rows, two outside the fitted ranges, and then values that are missing, impossible or extreme."""
    rows = CONTRACT["new_rows"]().drop(columns="precision").reset_index(drop=True)
    odd = [{"dose": np.nan}, {"dose": -2}, {"dose": 0}, {"year": 1700}, {"year": 2150}, {"time": 0}, {"time": -1}]
    return pd.concat([rows, *(rows[:1].assign(**values) for values in odd)], ignore_index=True)


def assert_alike(found, expected, case):
    for name in expected.select_dtypes("number"):
        assert found[name].to_numpy(float) == pytest.approx(expected[name], rel=1e-6, nan_ok=True), (case, name)


@pytest.mark.parametrize("case", [*CASES, *FORMULAS], ids=str)
def test_the_page_gives_every_prediction_interval_and_flag(visit, case):
    subject, rows = subject_of(case), trial_rows()
    page, expected = visit(calculator(*subject)), subject[-1].predict(rows)
    typed = [{name: str(value) for name, value in row.items()} for row in rows.to_dict("records")]
    found = pd.DataFrame(page.evaluate(ENTER, typed))
    assert found["flag"].tolist() == expected["flag"].tolist()
    assert_alike(found, expected, case)


@pytest.mark.parametrize(
    "curve",
    [
        "x^-2",
        "x^-0.5",
        "x^3",
        "exp(2u)",
        "2^(0.1x)",
        "ln + ln*ln",
        "x + knot(7)",
        "ln + lnknot(7)",
        "ln(x+2)",
        "x + x>0",
    ],
)
def test_the_page_gives_every_kind_of_curve(visit, curve):
    data = table().eval("dose = dose * (year > 1995)") if "x>0" in curve else table()
    contest, rows = qr.compete(data, "level", ["dose", "site"], transforms="x"), trial_rows()
    model = contest.pick({"dose": curve})
    typed = [{name: str(value) for name, value in row.items()} for row in rows.to_dict("records")]
    found, expected = pd.DataFrame(visit(calculator(contest, model)).evaluate(ENTER, typed)), model.predict(rows)
    assert found["flag"].tolist() == expected["flag"].tolist()
    assert_alike(found, expected, curve)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_the_workbook_gives_them_when_it_is_recalculated(tmp_path):
    trials, rows = {}, trial_rows()
    cases = [case for case in CASES if case.rows == "plain" and (case.made_by == "formula" or case.scale)] + FORMULAS
    for number, case in enumerate(cases):
        book = openpyxl.load_workbook(calculator(*subject_of(case)).save(tmp_path / "whole.xlsx"))
        for row in (number % 10, 10 + number % 2, 12 + number % 7):
            for label, entry in book["Calculator"].iter_rows(max_col=2):
                if label.value in rows:
                    entry.value = None if pd.isna(value := rows.at[row, label.value]) else value
            book.save(path := tmp_path / f"{number}-{row}.xlsx")  # without the results that it held
            trials[path] = case, row
    profile, out = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}", tmp_path / "out"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", out, *trials], check=True)
    if not any(out.glob("*")):
        pytest.skip("needs LibreOffice Calc")
    for path, (case, row) in trials.items():
        lines = [*openpyxl.load_workbook(out / path.name, data_only=True)["Calculator"].values]
        expected = subject_of(case)[-1].predict(rows.iloc[[row]])
        names = expected.select_dtypes("number").columns
        results = lines[[line[0] for line in lines].index("Result") + 1 :]
        values = [{"—": np.nan, "∞": np.inf}.get(line[1], line[1]) for line in results[: len(names)]]
        assert_alike(pd.DataFrame([values], columns=names), expected, (case, row))
        warning, flags = "".join(line[0] or "" for line in results[len(names) :]), expected["flag"].item()
        assert warning.count(". ") + bool(warning) == flags.count("; ") + bool(flags), (case, row, warning)


def test_the_workbook_opens_with_the_starting_case_and_lists_the_levels(tmp_path):
    model = qr.fit("level ~ year + site", table())
    sheet = openpyxl.load_workbook(calculator(model).save(tmp_path / "book.xlsx"), data_only=True)["Calculator"]
    start = {"year": np.quantile(table()["year"], 0.5, method="nearest"), "site": table()["site"].mode()[0]}
    assert {label: entry for label, entry, *_ in sheet.values if label in start} == start
    expected = model.predict(pd.DataFrame([start]))["prediction"].item()
    assert [line[1:] for line in sheet.values if line[0] == "Predicted level"] == [
        pytest.approx((expected, expected, 0))
    ]
    (levels,) = sheet.data_validations.dataValidation
    assert (str(levels.sqref), levels.formula1) == ("B5", "Workings!$C$2:$E$2")


def test_the_keyboard_moves_a_value_and_the_page_gives_the_difference(visit):
    model = qr.fit("level ~ year + site", table())
    page, slope = visit(calculator(model)), np.linalg.lstsq(model.result.model.exog, table()["level"])[0][-1]
    assert page.inner_text(".difference") == "This is the starting case."
    page.get_by_label("year").press("PageUp")
    assert page.inner_text(".difference").startswith(f"+{10 * slope:.1f} from the starting case")
    for key in ("Tab", "Tab", "Enter"):  # past the factor, to the button that keeps this case
        page.keyboard.press(key)
    page.get_by_label("year").press("ArrowDown")
    assert page.inner_text(".difference").startswith(f"−{slope:.1f} from")


@pytest.mark.parametrize(
    ("lang", "typed", "meant"),
    [("en", "1,500", 1500), ("en", "1,5", 1.5), ("ru", "1,500", 1.5), ("ru", "−1 500", -1500), ("ja", "１２", 12)],
)
def test_numbers_are_read_as_people_type_them(visit, lang, typed, meant):
    page = visit(calculator(qr.fit("ill ~ dose", table()), lang=lang))
    page.get_by_label("dose").fill(typed)
    assert page.evaluate("document.querySelector('.calculator').shown.inputs") == [meant]
    assert "%" in page.inner_text(".prediction strong")


def test_names_and_levels_stay_text(visit, tmp_path):
    levels, name = ["</script><script>alert(1)</script>", "=1+1", '"><b>'], "<i>=A1</i>"
    data = table().assign(**{name: np.resize(levels, len(table()))})
    report = calculator(qr.fit(f"level ~ dose + Q('{name}')", data))
    page = visit(report)
    assert sorted(page.get_by_label(name).locator("option").all_inner_texts()) == sorted(levels)
    cells = [cell for row in openpyxl.load_workbook(report.save(tmp_path / "book.xlsx"))["Workings"] for cell in row]
    assert {cell.data_type for cell in cells if cell.value in (*levels, name)} == {"s"}


def test_on_a_phone_the_answer_stays_in_view(visit):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 16))).add_prefix("x")
    page = visit(calculator(qr.fit("x0 ~ " + " + ".join(data.columns[1:]), data)), width=390)
    page.get_by_label("x2").fill("1")
    answer = page.locator(".prediction").bounding_box()
    assert 0 < answer["y"] < 900 - answer["height"]
    assert page.evaluate("document.documentElement.scrollWidth") == 390


@pytest.mark.parametrize("term", ["bs(dose, df=4)", "cut(dose, 3)", "np.arctan(dose)"])
def test_the_page_says_why_a_model_has_no_calculator(term):
    page = calculator(qr.fit(f"level ~ {term}", table())).html()
    assert "There is no calculator, because" in page
    assert 'class="calculator"' not in page


@pytest.mark.parametrize(("spacing", "form"), [("B", "%Y-%m-%d"), ("3h", "%Y-%m-%dT%H:%M")])
def test_one_date_gives_the_trend_and_the_seasons(visit, tmp_path, spacing, form):
    dates = pd.date_range("2020-01-01", periods=600, freq=spacing)
    y = dates.month % 5 + dates.day_of_week + dates.hour % 7 + np.arange(600) / 50 + np.sin(np.arange(600) ** 2)
    contest = qr.compete(pd.DataFrame({"date": dates, "y": y}), "y")
    rows = pd.DataFrame({"date": pd.date_range("2020-02-01", periods=40, freq="567h").strftime(form)})
    report, expected = calculator(contest, contest.choose()), contest.choose().predict(rows)
    assert_alike(pd.DataFrame(visit(report).evaluate(ENTER, rows.to_dict("records"))), expected, spacing)
    if shutil.which("soffice"):
        book = openpyxl.load_workbook(report.save(tmp_path / "whole.xlsx"))
        book["Calculator"]["B4"] = pd.Timestamp(rows["date"][4]).to_pydatetime()
        book.save(tmp_path / "a.xlsx")
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        convert = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "a.xlsx"]
        subprocess.run(convert, cwd=tmp_path, check=True)
        found = openpyxl.load_workbook(tmp_path / "out" / "a.xlsx", data_only=True)["Calculator"]["B7"].value
        assert found == pytest.approx(expected["prediction"][4])
