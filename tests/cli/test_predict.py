import csv
import datetime
import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quasireport as qr


@pytest.fixture
def predict(run):
    """The rows that a model in `dose` writes for a file."""
    Path("model.json").write_text(run("fit", "plots.csv", "crop ~ dose", "--json").out, encoding="utf-8")

    def call(rows=None, *flags, name="new.csv", separator=","):
        if rows:
            with Path(name).open("w", newline="", encoding="utf-8") as stream:
                csv.writer(stream, delimiter=separator).writerows(rows)
        result = run("predict", "model.json", name, *flags)
        assert result.status == 0, result.err
        return list(csv.reader(io.StringIO(result.out, newline="")))

    return call


def test_predict_keeps_the_input_and_flags_rows(run, r_values):
    flags = ["--exclude", "area", "--transforms", "x", "--pick", "dose=ln", "--json"]
    Path("model.json").write_text(run("compete", "plots.csv", "-y", "crop", *flags).out, encoding="utf-8")
    Path("new.csv").write_text("flag;Dose;rain;soil\na;2;300;sand\nb;0;300,5;sand\nc;?;300;peat\nd;99;300;clay\n")
    result = run("predict", "model.json", "new.csv")
    table = pd.read_csv(io.StringIO(result.out))
    assert list(table) == ["flag (input)", "Dose", "rain", "soil", "prediction", "lower", "upper", "flag"]
    np.testing.assert_allclose(table.loc[0, "prediction":"upper"].astype(float), r_values["plain"]["prediction"][0])
    assert list(table["prediction"].isna()) == [False, True, True, False]
    assert list(table["flag"].isna()) == [True, False, False, False]
    assert "2 have no prediction and 1 lie outside" in result.err
    assert run("predict", "model.json", "new.csv", "-o", "out.csv").status == 0
    assert Path("out.csv").read_text() == result.out


@pytest.mark.parametrize(
    "levels",
    [
        ("1,5", "2,5", "3,5"),
        ("1.1", "1.10", "1.2"),
        ("01", "02", "3"),
        ("$5", "$6", "$7"),
        ("5%", "6%", "7%"),
        (4, 6, 8),
    ],
)
@pytest.mark.parametrize("by_formula", [False, True])
def test_a_saved_model_predicts_the_levels_of_its_own_file(run, plots, levels, by_formula):
    plots["soil"] = plots.soil.map(dict(zip(["clay", "loam", "sand"], levels, strict=True)))
    plots[["crop", "rain", "soil"]].round().to_csv("coded.csv", sep=";", index=False)
    arguments = (
        ["fit", "coded.csv", "crop ~ rain + C(soil)"]
        if by_formula
        else ["compete", "coded.csv", "-y", "crop", "--categorical", "soil"]
    )
    Path("model.json").write_text(run(*arguments, "--json").out, encoding="utf-8")
    assert by_formula or len(qr.load("model.json").design.factors[0].levels) == 3
    assert pd.read_csv(io.StringIO(run("predict", "model.json", "coded.csv").out))["prediction"].notna().all()


def test_predict_keeps_codes_and_averages_and_remembers_what_was_missing(run):
    Path("model.json").write_text(run("fit", "plots.csv", "crop ~ dose", "--na=-999", "--json").out, encoding="utf-8")
    Path("new.csv").write_text("name,zip,dose,n\nA,007,2,3\nB,120,4,5\nC,020,9,7\nAverage,,5,5\n")
    table = pd.read_csv(io.StringIO(run("predict", "model.json", "new.csv").out), dtype=str)
    assert (list(table["zip"][:3]), table["prediction"].count()) == (["007", "120", "020"], 4)
    assert qr.load("model.json").predict({"dose": [-999]})["flag"][0] == "missing value: dose"


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("length", [8, 600])
def test_columns_pass_through_as_written(predict, separator, length):
    rows = [["dose", "region", "version", "size", "zip", "price", "note"]]
    rows += [["2.50", "EU", "1.5", "3", str(10_001 + row), "7", "plain"] for row in range(length)]
    rows[-3] = ["1e0", "NA", "1.10", "1e5", "02134", "1,234", 'a, "b"; c']
    rows[-2] = ["NA", "n/a", "", "-0.0", "12345678901234567890", "5%", "e\u0301 "]
    written = predict(rows, separator=separator)
    assert [row[:7] for row in written] == rows
    assert [row[7] == "" for row in written[-3:]] == [False, True, False]


def test_a_code_for_missing_passes_through_and_is_not_predicted(predict):
    written = predict([["dose", "n"], ["2", "-999"], ["-999", "4"], ["3", "5"]], "--na=-999")
    assert [row[:2] + row[-1:] for row in written[1:3]] == [["2", "-999", ""], ["-999", "4", "missing value: dose"]]


@pytest.mark.parametrize("name", ["new.xlsx", "new.parquet"])
def test_typed_cells_pass_through(predict, name):
    day = datetime.date(2030, 1, 31)
    frame = pd.DataFrame({"dose": [2, 0.5, 3], "n": [1, None, 3], "code": ["NA", "007", "1.10"], "day": [day] * 3})
    frame.to_excel(name, index=False) if name.endswith("xlsx") else frame.to_parquet(name)
    expected = [["2", "1", "NA", str(day)], ["0.5", "", "007", str(day)], ["3", "3", "1.10", str(day)]]
    assert [row[:4] for row in predict(name=name)[1:]] == expected


def test_what_a_spreadsheet_would_run_stays_text(predict):
    run = ["=1+2", "+1+2", "-A1", "@SUM(A1)", "-2+cmd|x", "-1-2", "\t=1", "＝1+2", "-e1", "=1\n"]
    safe = ["-5", "+3", "-1.5e-3", "-.5", "-1,5", "-5%", "-$5", "+", "--", "a=b"]
    written = predict([["dose", "=1+2"], *(["-2", cell] for cell in run + safe)])
    assert [row[1] for row in written] == [*("'" + cell for cell in ["=1+2", *run]), *safe]
    assert {row[0] for row in written[1:]} == {"-2"}


def test_no_control_character_reaches_the_terminal_and_a_file_keeps_them(predict, run, plots):
    rows = [["dose", "a\x1b[0m"], ["2", "\x1b[31mred"], ["3", "\x9b31m é\x07"]]
    assert [row[1] for row in predict(rows)] == [r"a\u001b[0m", r"\u001b[31mred", r"\u009b31m é\u0007"]
    predict(None, "-o", "out.csv")
    assert "2,\x1b[31mred," in Path("out.csv").read_text(encoding="utf-8")

    plots.rename(columns={"dose": "a\x9bb"}).to_csv("names.csv", index=False)
    printed = run("compete", "names.csv", "-y", "crop", "--encoding", "utf-8", "--json").out
    assert "\x9b" not in printed
    assert "a\x9bb" in json.dumps(json.loads(printed), ensure_ascii=False)


def test_predictions_stay_beside_their_rows_when_lines_are_skipped(predict):
    header, doses = ["name", "dose", "size"], np.random.default_rng(0).uniform(1, 9, 25_000).round(6)
    rows = [[f"plot {number}x", dose, dose * 3] for number, dose in enumerate(doses)]
    lines = [["Trial of 2030"], header, *rows[:9_001], [], header, ["# moved"], *rows[9_001:], [], ["Source: lab"]]
    written = predict(lines)[1:]
    assert [row[0] for row in written] == [row[0] for row in rows]
    line = np.polyfit(*pd.read_csv("plots.csv")[["dose", "crop"]].T.to_numpy(), 1)
    np.testing.assert_allclose([float(row[3]) for row in written], np.polyval(line, doses))
