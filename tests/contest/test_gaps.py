"""Predictors with gaps: one that adds nothing must not cost rows."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 9, (400, 3)), columns=["a", "useful", "idle"])
    table["y"] = table.a + (table.useful - 5) ** 2 + rng.normal(size=400)
    table.loc[:39, "useful"] = np.nan
    table.loc[250:, "idle"] = np.nan
    return table


def test_the_rows_of_an_idle_predictor_are_regained_and_a_useful_one_stays(table):
    contest = qr.compete(table, "y")
    assert len(contest.sample) == 360
    assert [(entry.column, entry.reason, entry.count) for entry in contest.sample.left_out] == [
        ("idle", "dispensable", 150)
    ]
    assert contest.choose().formula == qr.compete(table.drop(columns="idle"), "y").choose().formula


@pytest.mark.parametrize(
    "options",
    [{"keep": ["idle"]}, {"predictors": ["a", "useful", "idle"]}, {"max_nonlinearity": 0.1}, {"criterion": "bic"}],
)
def test_a_predictor_that_is_asked_for_and_the_papers_rules_keep_the_complete_rows(table, options):
    assert len(qr.compete(table, "y", **options).sample) == 210


def test_a_predictor_stays_in_the_contest_if_leaving_it_out_regains_nothing(table):
    table["idle"] = table.idle.fillna(table.a[::-1].reset_index(drop=True)).where(table.useful.notna())
    assert qr.compete(table, "y").sample.left_out == ()


@pytest.mark.parametrize("filled", [250, 100])
def test_a_challenger_keeps_its_own_columns_complete(table, filled):
    table.loc[filled:, "idle"] = np.nan
    contest = qr.compete(table, "y", challengers=["y ~ a + idle"])
    assert len(contest.sample) == len(contest.challengers[0].sample) == filled - 40


def test_regained_rows_that_the_options_cannot_take_stay_out(table):
    table["y"] = (table.y + 10).where(table.index != 399, 0.0)
    assert len(qr.compete(table, "y", response_transform="ln").sample) == 210
