import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import quasireport as qr


def test_demo_writes_the_steam_study(run, monkeypatch):
    opened = []
    monkeypatch.setattr("webbrowser.open", lambda address: opened.append(address) or True)
    assert run("demo", "--quick", "--open").status == 0
    assert opened == [Path("quasireport-demo.html").resolve().as_uri()]
    assert run("demo", "--quick", "-o", "steam.JSON").status == 0
    assert round(json.loads(Path("steam.JSON").read_bytes())["chosen"]["r2"], 5) == 0.87312


def test_report_writes_every_format_and_accounts_for_the_data(run, plots):
    plots.assign(id=range(60), dose=plots.dose.mask(plots.index == 3)).to_csv("raw.csv", index=False)
    outputs = [f"-oout.{suffix}" for suffix in ("html", "pdf", "xlsx", "json")]
    result = run("report", "raw.csv", "-y", "CROP", "--draws", 50, *outputs)
    assert result.status == 0
    assert "Left out 'id'" in result.err
    assert "Removed 1 of 60 rows: 1 missing in 'dose'" in result.err
    starts = [Path(name[2:]).read_bytes()[:2] for name in outputs]
    assert starts == [b"<!", b"%P", b"PK", b"{\n"]
    assert run("report", "raw.csv", "-y", "crop", "--quick").status == 0
    assert Path("raw-report.html").exists()


def test_compete_is_plain_and_fits_80_columns(run, plots):
    plots.rename(columns={"dose": "[red]x " + "long " * 15, "rain": "r\x1b[31m"}).to_csv("names.csv", index=False)
    result = run("compete", "names.csv", "-y", "crop")
    assert result.status == 0
    assert "[red]x" in result.out
    assert "\x1b" not in result.out + result.err
    to_be_copied = ("crop ~", "The equation: crop =")
    assert [line for line in result.out.splitlines() if len(line) > 80 and not line.startswith(to_be_copied)] == []


def test_screening_shrinks_the_contest_and_a_ceiling_alone_does_not(run):
    qr.datasets.steam().to_csv("steam.csv", index=False)
    common = ["compete", "steam.csv", "-y", "steam", "--transforms", "paper", "--max-nonlinearity", 0.1, "--json"]
    whole, screened = json.loads(run(*common).out), json.loads(run(*common, "--screen").out)
    assert (whole["models"], screened["models"]) == (81, 6)
    assert whole["chosen"]["formula"] == screened["chosen"]["formula"]
    assert whole["chosen"]["r2"] == pytest.approx(screened["chosen"]["r2"], abs=1e-14)


def test_flags_for_single_columns(run):
    flags = ["--force", "dose=ln", "--shift", "dose=1", "--allow", "rain=x", "--reference", "soil=sand"]
    chosen = json.loads(run("compete", "plots.csv", "-y", "crop", "--exclude", "area", *flags, "--json").out)["chosen"]
    assert chosen["formula"] == "crop ~ C(soil, Treatment('sand')) + np.log(dose + 1.0) + rain"


def test_either_side_of_a_column_flag_may_hold_the_sign(run, plots):
    plots["soil"] = plots.soil.replace({"sand": "z<=2"})
    plots.rename(columns={"rain": "dose=2"}).to_csv("a.csv", index=False)
    flags = ["--label", "dose=load (1=low)", "--label", "DOSE=2=wet=1", "--reference", "soil=z<=2"]
    result = run("report", "a.csv", "-y", "crop", *flags, "--force", "dose=2=ln", "--quick", "-o", "~draft.html")
    assert "Treatment('z<=2')" in result.out
    assert "np.log(Q('dose=2'))" in result.out
    page = Path("~draft.html").read_text(encoding="utf-8")
    assert ("load (1=low)" in page, "wet=1" in page) == (True, True)


@pytest.mark.parametrize(
    "arguments",
    ["compete plots.csv -y crop", "fit plots.csv crop~dose+I(dose**2)", "degrees plots.csv -y crop -x dose"],
)
def test_a_narrow_terminal_cuts_no_number(run, monkeypatch, arguments):
    found = []
    for width in ("200", "30", "5"):
        monkeypatch.setenv("COLUMNS", width)
        found.append(sorted(re.findall(r"-?\d[\d.]*(?:e[-+]\d+)?", run(*arguments.split()).out)))
    assert len(found[0]) > 20
    assert found[1] == found[2] == found[0]


def test_groups_and_time_are_no_predictors_unless_named(run):
    def formula(*flags):
        return json.loads(run("compete", "plots.csv", "-y", "crop", "--json", *flags).out)["chosen"]["formula"]

    assert "soil" not in formula("--groups", "soil")
    assert "soil" in formula("--groups", "soil", "-x", "soil", "-x", "dose")


def test_an_exhausted_budget_is_never_called_exact(run):
    rng = np.random.default_rng(0)
    pd.DataFrame(rng.uniform(1, 9, (80, 13))).add_prefix("v").to_csv("wide.csv", index=False)
    result = run("compete", "wide.csv", "-y", "v0", "--budget", 50, "--json")
    record = json.loads(result.out)
    assert (record["exact"], record["r2_gap"] > 0) == (False, True)
    assert "not proven" in result.err


def test_fit(run):
    Path("points.csv").write_text("x,y\n-1,0\n0,-2\n0,-1\n1,0\n")
    record = json.loads(run("fit", "points.csv", "y ~ x + I(x**2)", "--json").out)
    assert [term["estimate"] for term in record["chosen"]["coefficients"]] == pytest.approx([-1.5, 0, 1.5])
    robust = run("fit", "plots.csv", "crop ~ log(dose) + rain", "--robust", "mm", "-o", "fit.html").out
    assert "least squares" in robust
    assert "AIC" not in robust
    assert Path("fit.html").exists()


def test_degrees(run, r_values):
    result = run("degrees", "plots.csv", "-y", "crop", "-x", "dose", "--max-degree", 4, "-o", "degrees.png")
    assert f"{np.argmin(r_values['degree_aic']) + 1} by AIC" in result.out
    assert Path("degrees.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("report plot.csv -y crop", "plot.csv"),
        ("report plots.csv", "-y"),
        ("report plots.csv -y crops", "Did you mean 'crop'"),
        ("report plots.csv -y soil", "'soil' is not numeric"),
        ("report plots.csv -y crop -o plots.csv", "would be overwritten"),
        ("report plots.csv -y crop -o out.odt", ".html"),
        ("report plots.csv -y crop -o nowhere/out.html", "does not exist"),
        (f"report plots.csv -y crop -o {'a' * 300}.html", "too long"),
        (f"report plots.csv -y crop --templates {'a' * 300}", "does not exist"),
        ("report plots.csv -y crop -o plots.csv/out.html", "does not exist"),
        ("report ~nobody-here.toml", "Cannot read the study"),
        ("report plots.csv -y crop --draws 5", "from 40 to 100,000"),
        ("report plots.csv -y crop --lang de", "'ru'"),
        ("compete plots.csv -y crop --screen", "--max-nonlinearity"),
        ("compete plots.csv -y crop --force ln", "COL=ln"),
        ("compete plots.csv -y crop --shift dose=one", "must be a number"),
        ("compete plots.csv -y crop --transfroms x", "--transforms"),
        ("fit plots.csv crop~dose^2", "I(dose**2)"),
        ("predict plots.csv plots.csv", "not JSON"),
        ("predict model.json plots.csv -o plots.csv", "would be overwritten"),
    ],
)
def test_bad_input_gives_status_2_and_writes_nothing(run, arguments, message):
    before = Path("plots.csv").read_bytes()
    result = run(*arguments.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
    assert [path.name for path in Path().iterdir()] == ["plots.csv"]
    assert Path("plots.csv").read_bytes() == before


def imported_by(*arguments, **options):
    command = [sys.executable, "-X", "importtime", "-m", "quasireport", *arguments]
    result = subprocess.run(command, capture_output=True, text=True, encoding="utf-8", check=True, **options)
    return result.stdout, {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}


def test_help_and_version_load_nothing_heavy():
    text, modules = imported_by("--help")
    assert "Examples" in text
    assert not modules & {"numpy", "pandas"}
    assert imported_by("--version")[0] == f"quasireport {qr.__version__}\n"


def test_a_small_contest_from_standard_input_needs_no_compiler_and_no_plots():
    text, modules = imported_by(
        "compete", "-", "-y", "steam", "--criterion", "bic", input=qr.datasets.steam().to_csv(index=False)
    )
    assert "64 models" in text
    assert not modules & {"numba", "matplotlib.figure", "statsmodels.api"}


def test_shell_completion(run, monkeypatch):
    monkeypatch.setenv("_QUASIREPORT_COMPLETE", "complete_bash")
    monkeypatch.setenv("COMP_WORDS", "quasireport compete --criterion ai")
    monkeypatch.setenv("COMP_CWORD", "3")
    assert run().out.split() == ["aic", "aicc"]


def test_every_public_table_gives_a_report(run, reference_data):
    responses = {
        **dict.fromkeys(["auto-mpg.csv", "auto-mpg.data"], "mpg"),
        **dict.fromkeys(["concrete.csv", "Concrete_Data.xls"], "Concrete compressive strength(MPa, megapascals)"),
        **dict.fromkeys(["real-estate.csv", "real-estate.xlsx"], "Y house price of unit area"),
        **{"AirQualityUCI.csv": "C6H6(GT)", "airquality.csv": "Ozone", "bodyfat.csv": "siri", "diabetes.csv": "target"},
        **{"diamonds.csv": "price", "hald-cement.csv": "y", "prostate.data": "lpsa", "stars.csv": "log.light"},
        **{
            "iris.sav": "Sepal.Length",
            "iris.dta": "sepallength",
            "steam.csv": "steam",
            "winequality-white.csv": "quality",
        },
    }
    assert responses.keys() == {path.name for path in (reference_data / "tables").iterdir()}
    fronts = {}
    for name, response in responses.items():
        table = reference_data / "tables" / name
        result = run("report", table, "-y", response, "--na=-200", "--draws", 50, "-o", "out.html", "-o", "out.json")
        assert result.status == 0, result.err
        record = json.loads(Path("out.json").read_bytes())
        assert record["rows_used"] > record["data"]["rows_read"] / 2
        fronts[name] = [(model["nonlinearity"], model["r2"]) for model in record["front"]]
    for text, workbook in [("concrete.csv", "Concrete_Data.xls"), ("real-estate.csv", "real-estate.xlsx")]:
        np.testing.assert_allclose(fronts[text], fronts[workbook], atol=1e-8)


def test_a_bare_fit_says_what_its_errors_are_and_when_groups_are_few(run):
    result = run("fit", "plots.csv", "crop ~ dose", "--groups", "soil")
    assert "Standard errors are clustered" in result.out
    assert "only 3 groups" in result.err
