"""Predictors with gaps: one that adds nothing must not cost rows."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.evidence.resampling.folds import Fold, predict_held_out
from quasireport.evidence.resampling.resampler import Resampler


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


def test_a_predictor_with_hardly_any_gaps_stays_in_the_contest(table):
    table["spare"] = np.cos(np.arange(400.0) * 7)
    table.loc[100, "spare"] = np.nan
    contest = qr.compete(table, "y")
    assert "spare" not in contest.choose().formula
    assert [entry.column for entry in contest.sample.left_out] == ["idle"]


def forecasts(contest):
    resampler = Resampler(contest.choose(), contest, contest.sample.dependence, 0, qr.Resampling(progress=False))
    everything = np.arange(len(contest.sample))
    return lambda trains: predict_held_out(resampler, [Fold(trains, everything)])[0].forecasts["chosen"].means


@pytest.mark.parametrize("levels", [False, True])
def test_a_fold_takes_back_a_predictor_that_is_worth_its_gaps_there(table, levels):
    # Its effect in the first hundred rows is undone by the opposite effect in the next.
    high = table.idle > 5
    effect = 3 * (high - 0.5) if levels else 0.6 * (table.idle.fillna(5) - 5)
    table["y"] += effect * np.select([table.index < 145, table.index < 250], [1, -1], 0)
    table["idle"] = high.map({True: "high", False: "low"}).where(table.idle.notna()) if levels else table.idle
    contest = qr.compete(table, "y")
    assert [entry.column for entry in contest.sample.left_out] == ["idle"]
    trains = np.flatnonzero((contest.sample.rows <= 145) | (contest.sample.rows > 330))
    alone = qr.compete(contest.sample.data.iloc[trains], "y").choose()
    assert "idle" in alone.formula
    expected = alone.predict(contest.sample.data)["prediction"].to_numpy()
    assert forecasts(contest)(trains) == pytest.approx(expected, nan_ok=True)
    evidence = qr.assess(contest, resampling=qr.Resampling(draws=40))
    assert (evidence.stability.failed, evidence.validation.unscored) == (0, 0)


def test_a_fold_drops_a_predictor_that_is_not_worth_its_gaps_there():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(1900, 3)), columns=["a", "weak", "y"])
    table["y"] += table.a + table.weak * np.where(table.index < 500, 0.15, 1)
    table.loc[1000:, "weak"] = np.nan
    first = np.arange(500)
    assert "weak" in qr.compete(table[:500], "y").choose().formula
    means = forecasts(contest := qr.compete(table, "y"))(first)
    assert "weak" in contest.choose().formula
    assert means == pytest.approx(qr.fit("y ~ a", table[:500]).predict(table[:1000])["prediction"].to_numpy())
