from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import quasireport as qr
from quasireport.evidence import Resampling, assess
from quasireport.evidence.resampling.folds import make_folds, predict_held_out


def folds_of(contest, **options):
    resampler = assess(contest, seed=1, resampling=Resampling(progress=False, **options))._resampler
    return resampler, make_folds(resampler)


def test_scores_agree_with_a_loop_over_statsmodels(generated):
    table = generated(40, lambda t: np.log(t.a) + 0.05 * t.b).assign(w=np.linspace(1, 2, 40))
    contest = qr.compete(table, "y", transforms="x,ln", weights="w", challengers="y ~ a * b")
    errors = {name: np.empty(40) for name in ("mean", "linear", "most_accurate", "aic", "bic", "challenger")}
    for trains, held in folds_of(contest, folds=5)[1]:
        training, new = table.iloc[trains], table.iloc[held]
        formulas = [f"y ~ {a} + {b}" for a, b in product(["1", "a", "np.log(a)"], ["1", "b", "np.log(b)"])]
        fits = [smf.wls(formula, training, weights=training.w).fit() for formula in [*formulas, "y ~ a * b"]]
        picks = {"mean": fits[0], "linear": fits[4], "challenger": fits.pop()}
        picks |= {name: min(fits, key=lambda fit, name=name: getattr(fit, name)) for name in ("aic", "bic")}
        picks["most_accurate"] = min(fits, key=lambda fit: fit.ssr)
        for name, fit in picks.items():
            errors[name][held] = new.w * (new.y - fit.predict(new)) ** 2
    found = assess(contest, seed=1, resampling=Resampling(folds=5)).validation.table
    null = errors.pop("mean")
    for name, squares in errors.items():
        assert found.error[name] == pytest.approx(squares.sum() / table.w.sum())
        assert found.r2[name] == pytest.approx(1 - squares.sum() / null.sum())


def test_leaving_one_out_gives_the_closed_form_and_its_standard_error(generated):
    model = qr.fit("y ~ a + b", generated(30))
    score = assess(model, resampling=Resampling(folds=100)).validation.chosen
    squares = model.result.get_influence().resid_press ** 2
    assert (score.error, score.error_std_error) == pytest.approx((squares.mean(), squares.std(ddof=1) / np.sqrt(30)))


@pytest.mark.parametrize(
    "options", [{"criterion": "bic", "keep": "area"}, {"criterion": "aic", "two_terms": True}, {"criterion": "r2"}]
)
def test_a_fold_chooses_as_a_new_contest_does(plots, options):
    options = {"transforms": "x,ln,x^2", **options}
    resampler, folds = folds_of(qr.compete(plots, "crop", **options), folds=4)
    for (trains, held), outcome in zip(folds, predict_held_out(resampler, folds), strict=True):
        expected = qr.compete(plots.iloc[trains], "crop", **options).choose().predict(plots.iloc[held])
        assert_allclose(outcome.forecasts["chosen"].means, expected["prediction"], rtol=1e-8)


def test_a_fold_chooses_the_scale_and_the_interactions_again(generated):
    table = generated(150, lambda t: 0.3 * t.a + 0.04 * t.a * t.b, noise=0.1)
    table["y"] = np.exp(table.y)
    resampler, folds = folds_of(qr.compete(table, "y"), folds=3)
    for (trains, held), outcome in zip(folds, predict_held_out(resampler, folds), strict=True):
        model = qr.compete(table.iloc[trains], "y").choose()
        assert model.formula.startswith("np.log(y) ~") and model.interactions
        assert_allclose(outcome.forecasts["chosen"].means, model.predict(table.iloc[held])["prediction"], rtol=1e-8)


@pytest.mark.parametrize(
    ("rows", "options"),
    [(60, {}), (9_000, {}), (60, {"robust": "huber"}), (60, {"two_terms": True, "criterion": "bic"})],
)
def test_no_held_out_response_informs_its_fold(generated, rows, options):
    def first_fold(table):
        resampler, folds = folds_of(qr.compete(table, "y", **options), folds=3)
        forecasts = predict_held_out(resampler, folds[:1])[0].forecasts
        return {role: forecast.means for role, forecast in forecasts.items()}, folds[0].held

    table = generated(rows)
    before, held = first_fold(table)
    table.loc[held, "y"] = 50 - 3 * (table.b[held] - 5) ** 2
    after, _ = first_fold(table)
    assert len(before) >= 3
    for strategy in before:
        assert_allclose(after[strategy], before[strategy], rtol=1e-8)


@pytest.mark.parametrize("rows", [90, 15_000])
def test_groups_are_held_out_whole(generated, rows):
    table = generated(rows).assign(farm=np.arange(rows) % (rows // 9))
    resampler, folds = folds_of(qr.compete(table, "y", ["a", "b"]), groups="farm", folds=4)
    farm = table.farm.to_numpy()[resampler.positions]
    assert sorted(np.concatenate([held for _, held in folds])) == list(range(len(farm)))
    assert all(set(farm[trains]).isdisjoint(farm[held]) for trains, held in folds)


@pytest.mark.parametrize(("rows", "days"), [(90, 30), (15_000, 30), (15_000, 5_000)])
def test_time_folds_predict_from_the_past_alone(generated, rows, days):
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) * 7 % days, unit="D")
    resampler, folds = folds_of(qr.compete(generated(rows).assign(day=day.strftime("%d.%m.%Y")), "y"), time="day")
    day = day[resampler.positions]
    assert len(folds) == 10
    assert all(day[trains].max() < day[held].min() for trains, held in folds)


def test_rows_that_training_cannot_predict_are_counted(plots):
    plots.loc[7, "soil"] = "peat"
    for options in ({}, {"two_terms": True}):
        validation = assess(qr.compete(plots, "crop", **options)).validation
        assert (validation.rows, validation.unscored) == (59, 1)
    by_soil = assess(qr.compete(plots, "crop"), resampling=Resampling(groups="soil"))
    assert by_soil.validation.reason == "unseen_levels"


def test_noise_has_no_predictive_value(generated):
    runs = [assess(qr.compete(generated(60, lambda t: 0 * t.a, seed=seed), "y")).validation for seed in range(30)]
    assert np.mean([run.chosen.r2 for run in runs]) < 0
    assert sum(run.predictive for run in runs) <= 1


def test_curvature_pays_only_where_it_is_real(generated):
    curved = assess(qr.compete(generated(200), "y")).validation
    assert (curved.curved, curved.curvature) == ("chosen", "pays")
    contest = qr.compete(generated(200, lambda t: t.a + t.b), "y")
    forced = assess(contest, contest.pick({"a": "ln"})).validation
    assert (forced.curvature, forced.plan.held_fixed) == ("does_not_pay", ("pick",))


def test_a_chosen_model_without_its_contest_is_marked_as_held_fixed(steam_contest):
    assert assess(steam_contest.choose()).validation.plan.held_fixed == ("pick",)


def test_one_wild_prediction_does_not_condemn_a_model(generated, kinds):
    table = generated(100, lambda t: t.a**2)
    table.loc[3, ["a", "y"]] = 60, 70
    evidence = assess(qr.fit("y ~ a + I(a**2)", table))
    assert evidence.validation.wild_rows == (4,)
    assert evidence.validation.chosen.r2 < 0 < evidence.validation.tame.r2
    assert "wild_predictions" in kinds(evidence) and "no_predictive_value" not in kinds(evidence)


def test_gross_errors_do_not_decide_the_score_of_a_robust_fit(generated):
    table = generated(200, lambda t: t.a + t.b, noise=0.3)
    table.loc[:9, "y"] += 60
    validation = assess(qr.fit("y ~ a + b", table, robust="mm")).validation
    assert validation.chosen.r2 > 0.5 and validation.predictive
