import json
import sys
from pathlib import Path

import pytest

import quasireport as qr

STUDY = """
data = "../plots.csv"
response = "crop"
predictors = ["dose", "rain"]
transforms = "powers"
max-nonlinearity = 0.2
output = "review.json"
quick = true
date = 2027-01-02

[columns.dose]
transforms = ["x", "sqrt", "ln"]
unit = "g"
"""


@pytest.fixture
def study(run):
    Path("review").mkdir()
    path = Path("review/study.toml")
    path.write_text(STUDY, encoding="utf-8-sig")
    return path


def test_a_study_reruns_with_paths_beside_it(run, study, plots):
    assert run("report", study).status == 0
    record = json.loads(Path("review/review.json").read_bytes())
    expected = qr.compete(plots, "crop", ["dose", "rain"], columns={"dose": {"transforms": "x,sqrt,ln"}})
    assert record["models"] == 24
    assert record["chosen"]["formula"] == expected.choose(max_nonlinearity=0.2).formula
    assert qr.Study.load(study).report().evidence.model.formula == record["chosen"]["formula"]


def test_flags_override_it(run, study):
    record = json.loads(run("compete", "--study", study, "--max-nonlinearity", 1, "--force", "Dose=x^2", "--json").out)
    assert (record["models"], record["choice"]["max_nonlinearity"]) == (8, 1)
    merged = qr.Study.load(study).overridden(columns={"dose": {"transform": "ln"}})
    assert merged.options["columns"] == {"dose": {"unit": "g", "transform": "ln"}}


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("predictors", "predicters", "Did you mean 'predictors'"),
        ("unit =", "units =", "Did you mean 'unit'"),
        ("columns.dose", "columns.doze", "Did you mean 'dose'"),
        ("0.2", "'0.2'", "'max-nonlinearity' must be a number"),
        ("true", "1", "'quick' must be true or false"),
        ('"crop"', "crop", "line 3"),
    ],
)
def test_a_slip_is_an_error(run, study, old, new, message):
    study.write_text(STUDY.replace(old, new))
    result = run("compete", study)
    assert result.status == 2
    assert message in result.err


@pytest.mark.parametrize("target", ["../../budget.json", "link/budget.json", "ABSOLUTE"])
def test_a_study_writes_only_within_its_folder_or_the_current_one(run, tmp_path, monkeypatch, target):
    Path("work/review").mkdir(parents=True)
    Path("plots.csv").rename("work/plots.csv")
    budget = tmp_path / "budget.json"
    budget.write_text("mine")
    Path("work/review/link").symlink_to(tmp_path)
    Path("work/review/study.toml").write_text(
        STUDY.replace("review.json", target.replace("ABSOLUTE", budget.as_posix()))
    )
    monkeypatch.chdir("work")
    refused = run("report", "review/study.toml")
    assert refused.status == 2 and "-o" in refused.err and budget.read_text() == "mine"
    assert run("report", "review/study.toml", "-o", budget).status == 0
    assert json.loads(budget.read_text())["rows_used"] > 0


def test_a_study_may_write_in_the_current_folder(run, study):
    study.write_text(STUDY.replace("review.json", "../review.json"))
    assert run("report", study).status == 0 and Path("review.json").exists()


def test_windows_leaves_operators_in_arguments_alone(run, monkeypatch):
    monkeypatch.setattr("quasireport.cli.commands.app", lambda **settings: sys.exit(settings))
    assert run("fit").status["windows_expand_args"] is False
