import inspect

import numpy as np
import pandas as pd
import pytest
import typer

import quasireport as qr
from quasireport.cli.commands import app
from quasireport.options import ContestOptions, StudyOptions, changed, checked, declared


def test_values_take_one_form():
    given = {"keep": "a", "exclude": pd.Index(["b", 7]), "criterion": "Adj_R2", "covariance": "hc3", "screen": None}
    given |= {"budget": 1e6, "lags": np.int64(2), "two_terms": np.False_, "transforms": np.log}
    assert changed(ContestOptions, checked(ContestOptions, given)) == {
        "keep": ("a",),
        "exclude": ("b", "7"),
        "criterion": "adj-r2",
        "covariance": "HC3",
        "budget": 1_000_000,
        "lags": 2,
        "two_terms": False,
        "transforms": (np.log,),
    }


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"critereon": "bic"}, "Did you mean 'criterion'"),
        ({"criterion": "bics"}, "Did you mean 'bic'"),
        ({"max_nonlinearity": float("nan")}, "a number from 0 to 1"),
        ({"max_nonlinearity": True}, "a number from 0 to 1"),
        ({"budget": 2.5}, "a whole number"),
        ({"lags": float("inf")}, "a whole number"),
        ({"two_terms": "no"}, "true or false"),
        ({"weights": np.ones(25)}, "text in quotes"),
        ({"columns": ["steam"]}, "names and values"),
    ],
)
def test_a_slip_in_a_keyword_is_bad_input(option, message):
    with pytest.raises(qr.InputError, match=message):
        qr.compete(qr.datasets.steam(), "steam", **option)


def test_signatures_show_the_keywords_and_their_defaults():
    def defaults(function, *names):
        return [inspect.signature(function).parameters[name].default for name in names]

    assert defaults(qr.compete, "screen", "covariance", "keep", "groups") == [True, None, (), None]
    assert defaults(qr.Report, "lang", "seed", "quick", "paper") == ["en", 2021, False, "a4"]
    assert defaults(qr.Resampling, "draws", "folds") == [200, 10]
    assert "lags: Lags of the HAC" in qr.fit.__doc__
    assert qr.Study().options["screen"] is False


def test_every_key_of_a_study_is_a_flag():
    commands = typer.main.get_command(app).commands
    flags = {parameter.name for name in ("report", "compare") for parameter in commands[name].params}
    assert declared(StudyOptions).keys() - flags == {"columns"}


def test_groups_given_to_a_fit_reach_its_evidence(plots):
    plots["site"] = np.arange(60) // 5
    for subject in (qr.fit("crop ~ dose", plots, groups="site"), qr.compete(plots, "crop", groups="site")):
        assert qr.assess(subject, resampling=qr.Resampling(draws=40)).validation.plan.column == "site"
