from itertools import product

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

import quasireport as qr
from quasireport.evidence import Resampling, assess
from quasireport.evidence.folds import make_folds, predict_by_refitting, predict_by_search
from quasireport.evidence.study import Study
from quasireport.evidence.units import find_units


def folds_of(contest, **options):
    model, resampling = contest.choose(), Resampling(progress=False, **options)
    study = Study(model, contest, find_units(model, resampling), 1, resampling)
    folds = make_folds(study)
    return study, folds, [fold.positions(study.cells.of_row) for fold in folds]


def test_scores_agree_with_a_loop_over_statsmodels(generated):
    table = generated(40, lambda t: np.log(t.a) + 0.05 * t.b).assign(w=np.linspace(1, 2, 40))
    contest = qr.compete(table, "y", transforms="x,ln", weights="w", challengers="y ~ a * b")
    errors = {name: np.empty(40) for name in ("mean", "linear", "most_accurate", "aic", "bic", "challenger")}
    for trains, held in folds_of(contest, folds=5)[2]:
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


@pytest.mark.parametrize("options", [{}, {"max_nonlinearity": 0.2}, {"criterion": "bic", "keep": "area"}])
def test_the_pool_chooses_as_a_new_contest_does(plots, options):
    study, folds, splits = folds_of(qr.compete(plots, "crop", **options))
    for quick, slow in zip(predict_by_search(study, folds, splits), predict_by_refitting(study, splits), strict=True):
        for strategy in ("chosen", "most_accurate", "aic", "bic"):
            assert_allclose(quick.values[strategy], slow.values[strategy], rtol=1e-8)


@pytest.mark.parametrize(
    ("rows", "options"), [(60, {}), (12_000, {}), (60, {"robust": "huber"}), (60, {"two_terms": True})]
)
def test_no_held_out_response_informs_its_fold(generated, rows, options):
    def first_fold(table):
        study, folds, splits = folds_of(qr.compete(table, "y", **options), folds=3)
        found = predict_by_refitting(study, splits[:1]) if options else predict_by_search(study, folds[:1], splits[:1])
        return found[0].values, splits[0][1]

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
    splits = folds_of(qr.compete(table, "y", ["a", "b"]), groups="farm", folds=4)[2]
    assert sorted(np.concatenate([held for _, held in splits])) == list(range(rows))
    assert all(set(table.farm[trains]).isdisjoint(table.farm[held]) for trains, held in splits)


@pytest.mark.parametrize(("rows", "days"), [(90, 30), (15_000, 30), (15_000, 5_000)])
def test_time_folds_predict_from_the_past_alone(generated, rows, days):
    day = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(rows) * 7 % days, unit="D")
    splits = folds_of(qr.compete(generated(rows).assign(day=day.strftime("%d.%m.%Y")), "y"), time="day")[2]
    assert len(splits) == 10
    assert all(day[trains].max() < day[held].min() for trains, held in splits)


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
