"""Each line that an equation is copied as gives the model's values."""

import re
import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest
import xlsxwriter

import quasireport as qr
from quasireport.language import Language, significant
from quasireport.report.mathematics import notations
from quasireport.report.mathematics.nodes import Atom, Equation, Group, as_text, call, condition, power, product, row
from quasireport.report.wording.equation import Typesetter
from quasireport.report.wording.names import Names

FUNCTIONS = {"ln": np.log, "exp": np.exp, "sqrt": np.sqrt, "max": np.maximum}
LONG = "a_name_too_long_for_an_equation"


def evaluate(code, data):
    return eval(code.replace("^", "**"), {**FUNCTIONS, "data": data, **data})


def from_text(line, data):
    return evaluate(re.sub(r"`(.*?)`", r"data['\1']", line.split(" = ", 1)[1]), data)


def from_latex(line, data):
    line = re.sub(r"\\(begin|end)\{aligned\}|(\\\\)?\n&?", "", line)
    line = re.sub(r"\\textit\{(.*?)\}", r"data['\1']", line.split(" = ", 1)[1]).replace(r"\_", "_")
    line = re.sub(r"\\textrm\{(.*?)\}", r"'\1'", line).replace(" = ", " == ")
    line = re.sub(r"\\left[(\[]|\{", "(", re.sub(r"\\right[)\]]|\}", ")", line))
    return evaluate(re.sub(r"\\cdot|\\times", "*", line).replace("\\", ""), data)


def number(value):
    return Atom("number", str(value), significant(value))


@pytest.fixture(scope="module")
def cases(trial):
    """Equations, with rows and the values that they should give."""
    data = trial.rename(columns={"w": "flow - rate", "z": LONG}).assign(size=np.tile(["6", "8", "12", "A"], 20))
    data = data.assign(x=data.x * 1e5, many=[f"m{i % 3}" for i in range(80)])
    found = []
    for lang, picks in [("en", ("ln", "x^2", "exp(1.5u)")), ("ru", ("sqrt", "x^-0.5", "x")), ("ja", ("x^3", "x", "x"))]:
        contest = qr.compete(data, "y", categorical=["g", "size", "many"], transforms=["x", *picks])
        model = contest.pick(dict(zip(["x", "flow - rate", LONG], picks, strict=True)))
        t = Language(lang)
        equation = Typesetter(Names(model.sample, t), t).equation(model)
        found.append((equation, data, model.predict(data)["prediction"].to_numpy()))
    x, z, plus, minus = Atom("name", "x"), Atom("name", "z"), Atom("operator", "+"), Atom("operator", "−")
    summands = (
        product(number(-2), power(z, number(2))),
        row(plus, product(number(3), call("max", number(0), row(x, minus, number(4))))),
        row(minus, product(number(8), condition(z, ">", number(0)))),
        row(plus, product(number(5), call("ln", x), row(z, minus, number(1)))),
    )
    x, z = trial.x, trial.z
    values = -2 * z**2 + 3 * np.maximum(0, x - 4) - 8 * (z > 0) + 5 * np.log(x) * (z - 1)
    return [*found, (Equation(Atom("name", "y"), Group("sum", summands)), trial, values.to_numpy())]


def test_knots_conditions_and_products_read_without_doubt(cases):
    shown = str(as_text(cases[-1][0].whole)).replace("\xa0", " ")
    assert shown == "y = -2·z² + 3·max(0, x − 4) − 8·[z > 0] + 5·ln(x)·(z − 1)"


def test_plain_text_and_latex_give_the_model_to_its_printed_digits(cases):
    for equation, data, values in cases:
        assert np.asarray(from_text(notations.plain_text(equation), data)) == pytest.approx(values, abs=0.02)
        assert np.asarray(from_latex(notations.latex(equation), data)) == pytest.approx(values, abs=0.02)


@pytest.mark.skipif(not shutil.which("soffice"), reason="needs LibreOffice")
def test_a_spreadsheet_computes_the_model(cases, tmp_path):
    paths = []
    for case, (equation, data, _) in enumerate(cases):
        sheet = notations.spreadsheet(equation)
        paths.append(tmp_path / f"{case}.xlsx")
        with xlsxwriter.Workbook(paths[-1], {"strings_to_numbers": True}) as book:
            cells = book.add_worksheet()
            for name, cell in sheet.cells.items():
                cells.write(f"{cell[0]}1", name)
            for line in range(2, 12):
                for name, cell in sheet.cells.items():
                    cells.write(f"{cell[0]}{line}", data[name].tolist()[line - 2])
                cells.write_formula(f"K{line}", re.sub(r"\b([A-J])2\b", rf"\g<1>{line}", sheet.formula), value="")
            cells.write_formula("L2", sheet.formula.replace("$1)", "$2)"), value="")  # as if under other names
            cells.write_formula("M2", re.sub(r"\b([A-J])2\b", r"\g<1>20", sheet.formula), value="")  # on blanks
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "csv", "--outdir", tmp_path, *paths], check=True)
    if not any(tmp_path.glob("*.csv")):
        pytest.skip("needs LibreOffice Calc")
    for path, (equation, _, values) in zip(paths, cases, strict=True):
        computed = pd.read_csv(path.with_suffix(".csv"), keep_default_na=False).iloc[:, -3:].to_numpy()
        assert computed[:, 0] == pytest.approx(values[:10], rel=1e-6)
        assert f"{notations.spreadsheet(equation).cells['x'][0]}1 = x" in computed[0, 1]
        assert computed[0, 2] == "#N/A"


@pytest.mark.parametrize(
    ("left", "shown"),
    [
        ("np.log(y)", r"y = 1\.\d+·exp\([\d.]+ \+ [\d.]+·x\)"),
        ("np.sqrt(y)", r"y = max\(0,\s[\d.]+ \+ [\d.]+·x\)² \+ [\d.]+"),
        ("I(1 * (y > 12))", r"P\(.* = 1\) = 1/\(1 \+ exp\(−\(−[\d.]+ \+ [\d.]+·x\)\)\)"),
    ],
)
def test_the_page_shows_the_outer_function_and_can_break_inside_it(trial, left, shown):
    model, t = qr.fit(f"{left} ~ x", trial), Language("en")
    equation = Typesetter(Names(model.sample, t), t).equation(model)
    assert re.fullmatch(shown, str(equation))
    first, second = (str(as_text(piece)) for piece in equation.pieces)
    assert first + second == str(equation)


@pytest.mark.parametrize(("formula", "noise"), [("y ~ year * x", 1e-3), ("np.log(y) ~ year * x", 1e-5), ("y ~ x", 0)])
def test_a_precise_model_gets_the_digits_that_it_needs(formula, noise):
    random = np.random.default_rng(1)
    data = pd.DataFrame({"year": random.uniform(2000, 2020, 50), "x": random.uniform(1000, 1001, 50)})
    data["y"] = 1234.56789 * data.x + noise * (random.normal(size=50) + 1e3 * (data.year - 2010) * (data.x - 1000))
    model, t = qr.fit(formula, data), Language("en")
    copied = from_text(notations.plain_text(Typesetter(Names(model.sample, t), t).equation(model)), data)
    predictions = model.predict(data)["prediction"]
    assert np.abs(copied - predictions).max() < max(0.025 * (data.y - predictions).std(), 2e-9 * data.y.mean())


def test_terms_past_the_ellipsis_are_copied():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(200, 46))).add_prefix("v")
    model, t = qr.compete(data, "v0", transforms="x").linear, Language("en")
    equation = Typesetter(Names(model.sample, t), t).equation(model)
    assert str(equation).endswith("…")
    values = model.predict(data)["prediction"].to_numpy()
    assert from_text(notations.plain_text(equation), data).to_numpy() == pytest.approx(values, abs=0.002)


def test_a_long_sum_breaks_into_lines_in_latex():
    data = pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (90, 9))).add_prefix("reading_")
    data["site"] = np.resize([f"site {number}" for number in range(20)], 90)
    model, t = qr.fit("np.log(reading_0) ~ " + " + ".join(data.columns[1:]), data), Language("en")
    lines = notations.latex(Typesetter(Names(model.sample, t), t).equation(model)).split("\n")
    assert len(lines) > 10 and all(line.count("cdot") <= 3 for line in lines)
    # A bracket that grows cannot span the end of a line.
    assert all(line.count(r"\left") == line.count(r"\right") for line in lines[1:-1])


def test_names_stay_text_and_what_a_spreadsheet_cannot_compute_is_not_offered():
    level = condition(Atom("name", "a`b_$"), "=", Atom("text", 'x")+1'))
    equation = Equation(Atom("name", "y"), level)
    assert notations.plain_text(equation) == r'y = (`a\`b_$` == "x\")+1")'
    assert r"\textit{a`b\_\$}" in notations.latex(equation)
    assert ',EXACT(A2,"x"")+1"),' in notations.spreadsheet(equation).formula
    for term in (Atom("code", "bs(x)[0]"), call("mine", Atom("name", "x"))):
        assert notations.spreadsheet(Equation(Atom("name", "y"), term)) is None
