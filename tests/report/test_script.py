"""The reproduction section's Python runs, and gives the model back."""

import hashlib
import html
import re

import numpy as np
import pytest

import quasireport as qr


def own_function(x):
    return np.arctan(x)


def rerun(report, **known):
    script = html.unescape(re.findall(r"<pre><code>(.*?)</code>", report.html(), re.DOTALL)[-1])
    exec(script, known)
    assert known["model"].formula == report.evidence.model.formula
    np.testing.assert_allclose(known["model"].coefficients, report.evidence.model.coefficients)


def test_steam_needs_nothing_else(steam_report):
    rerun(steam_report())


def test_awkward_names(awkward_report):
    rerun(awkward_report, data=awkward_report.evidence.model.sample.data)


@pytest.mark.parametrize(
    ("options", "choose"),
    [
        ({"weights": "w", "covariance": "HAC", "lags": 2}, lambda c: c.choose(max_nonlinearity=0.2)),
        ({"exclude": "z", "keep": "w", "criterion": "bic", "response_transform": "ln"}, lambda c: c.choose()),
        ({"predictors": ["x", "z"], "two_terms": True, "challengers": "y ~ x * z"}, lambda c: c.choose()),
        ({"robust": "huber", "predictors": "x", "max_nonlinearity": 0.3}, lambda c: c.choose()),
        ({"columns": {"z": {"shift": 3, "transform": "ln"}, "g": {"reference": "b"}}}, lambda c: c.choose()),
        ({"predictors": "x", "transforms": ["x", own_function, np.log1p]}, lambda c: c.choose(criterion="r2")),
        ({}, lambda c: c.pick({"z": "x + x^2", "w": None, "g": None})),
        ({"weights": "w"}, lambda c: c.front_models[1]),
        ({"response_transform": "sqrt"}, lambda c: c.linear),
    ],
)
def test_a_contest_from_a_file(review, trial, tmp_path, monkeypatch, options, choose):
    monkeypatch.chdir(tmp_path)
    trial.assign(x=trial.x.mask(trial.index == 4, -200)).to_csv("my trial.csv", index=False)
    contest = qr.compete(qr.read_table(tmp_path / "my trial.csv", na=["-200"]), "y", **options)
    rerun(review(contest, choose(contest), quick=True, sections="reproduction"), own_function=own_function)


def test_a_formula(review, trial):
    model = qr.fit("np.log(y) ~ x + I(z**2)", trial, weights="w", covariance="HC3")
    rerun(review(model, quick=True, sections="reproduction"), data=trial)


def test_a_table_that_was_changed_after_reading_is_not_read_again(review, trial, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    trial.to_csv("trial.csv", index=False)
    data = qr.read_table("trial.csv")
    for changed in (data[data.x > 2], data.assign(y=data.y * 2)):
        rerun(review(qr.fit("y ~ x", changed), quick=True, sections="reproduction"), data=changed)


def test_the_file_is_identified_by_its_hash_and_never_by_its_folder(review, words, trial, tmp_path):
    path = tmp_path / "trial.csv"
    trial.to_csv(path, index=False)
    command = ["quasireport", "report", str(path), "-y", "y", f"--output={tmp_path}/a b.pdf"]
    report = review(qr.compete(qr.read_table(path), "y", "x"), quick=True, command=command)
    assert hashlib.sha256(path.read_bytes()).hexdigest() in words(report)
    assert "quasireport report trial.csv -y y '--output=a b.pdf'" in words(report)
    assert tmp_path.name not in report.html() + report.save(tmp_path / "out.json").read_text()
