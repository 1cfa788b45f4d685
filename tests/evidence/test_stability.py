from itertools import product

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import quasireport as qr
from quasireport.evidence import Resampling, assess
from quasireport.evidence.resampling.stability import Bootstrap

FEW = Resampling(draws=40)
CURVES = {"x": lambda x: x, "ln": np.log, "x^2": np.square}


def responses_drawn(evidence):
    bootstrap = Bootstrap(evidence._resampler)
    return [
        bootstrap.rows(draw).on_scale(bootstrap.response).sample.observed for draw in range(evidence.resampling.draws)
    ]


def slopes_by_hand(table):
    """Those of the best R² among all nine models."""
    root, models = np.sqrt(table.w.to_numpy()), []
    for names in product(CURVES, repeat=2):
        x = np.column_stack([np.ones(len(table)), CURVES[names[0]](table.a), CURVES[names[1]](table.b)])
        params, rss, *_ = np.linalg.lstsq(x * root[:, None], table.y * root)
        models.append((rss[0], params[1:] * np.ptp(x[:, 1:], axis=0) / np.ptp(table[["a", "b"]].to_numpy(), axis=0)))
    return min(models, key=lambda model: model[0])[1]


def test_each_draw_repeats_the_rule(generated):
    table = generated(24, noise=0.7).assign(w=np.linspace(0.5, 2, 24))
    evidence = assess(qr.compete(table, "y", transforms=list(CURVES), weights="w", criterion="r2"), resampling=FEW)
    expected = [slopes_by_hand(table.assign(y=y)) for y in responses_drawn(evidence)]
    assert_allclose(evidence.stability.slope_draws, expected, rtol=1e-8)
    assert len(evidence.stability.predictors[1].transforms) > 1


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"transforms": list(CURVES), "criterion": "aic"},
        {"transforms": list(CURVES), "criterion": "aic", "two_terms": True},
    ],
)
def test_a_draw_is_the_contest_of_its_own_response(generated, options):
    table = generated(50, lambda t: 3 + np.log(t.a) - 0.03 * (t.b - 5) ** 2).assign(side=["left", "right"] * 25)
    evidence = assess(qr.compete(table, "y", **options), resampling=FEW)
    models = [qr.compete(table.assign(y=y), "y", **options).choose() for y in responses_drawn(evidence)]
    chosen = pd.Series([model.transforms.get("b", "dropped") for model in models]).value_counts(normalize=True)
    stability = evidence.stability
    shares = {share.transform or "dropped": share.share for share in stability.predictors[1].transforms}
    assert shares == pytest.approx(chosen.to_dict()) and len(shares) > 1
    assert stability.factors["side"] == pytest.approx(np.mean([bool(model.design.factors) for model in models]))
    same = [model.sample.response == evidence.model.sample.response for model in models]
    assert stability.same_scale == pytest.approx(np.mean(same))


def test_the_interval_with_selection_holds_the_usual_one(steam_contest):
    stability = assess(steam_contest, steam_contest.choose(criterion="r2")).stability
    slopes = stability.slopes
    assert (slopes.selection_lower <= slopes.usual_lower).all() and (slopes.usual_upper <= slopes.selection_upper).all()
    assert (slopes.selection_upper - slopes.selection_lower > slopes.usual_upper - slopes.usual_lower).any()
    assert_allclose(stability.bends.sum(axis=1), 1)
    assert stability.bends.idxmax(axis=1).tolist() == ["levels_off", "accelerates"]


def test_the_interval_covers_where_the_rule_prefers_a_line(generated):
    usual = aware = 0
    for seed in range(20):
        table = generated(400, lambda t: 3 * np.log(t.a) + t.b, noise=3, seed=seed)
        table["a"] = table.a**2  # still a logarithm, of a predictor crowded at its low end
        a = assess(qr.compete(table, "y"), resampling=FEW).stability.predictors[0]
        truth = 1.5 * np.ptp(np.log(table.a)) / np.ptp(table.a)
        usual += a.slope.lower <= truth <= a.slope.upper
        aware += a.lower <= truth <= a.upper
    assert usual < aware and aware >= 18


def test_no_draw_loses_a_rare_level_or_value(generated):
    table = generated(40).assign(site=["far"] + ["near", "mid"] * 19 + ["near"], flag=np.eye(40)[1])
    table["dose"] = [0, 1, 5] + [0, 0, 1] * 12 + [1]
    stability = assess(qr.compete(table, "y", ["a", "b", "site", "flag", "dose"]), resampling=FEW).stability
    assert stability.failed == 0 and np.isfinite(stability.slopes).all(axis=None)


def test_groups_are_drawn_whole(generated):
    """Ten copies of each row must not make the slopes look ten times as well known."""
    table = generated(40, lambda t: t.a + t.b).rename_axis("person").reset_index()
    contest = qr.compete(table.loc[table.index.repeat(10)], "y", ["a", "b"], transforms="x")
    grouped = assess(contest, resampling=Resampling(groups="person")).stability
    assert (grouped.plan.unit, grouped.plan.units) == ("groups", 40)
    assert_allclose(grouped.slope_draws.std(axis=0), qr.fit("y ~ a + b", table).slopes.std_error, rtol=0.25)


def test_hac_errors_bring_blocks(generated):
    waves = np.random.default_rng(0).normal(size=(2, 1009))
    a, errors = (np.convolve(wave, np.ones(10), "valid") for wave in waves)
    table = pd.DataFrame({"a": a, "y": a + errors})
    blocks, rows = (assess(qr.compete(table, "y", transforms="x", covariance=c)).stability for c in ("HAC", "HC3"))
    assert (blocks.plan.unit, rows.plan.unit) == ("blocks", "rows")
    assert blocks.slope_draws.std() > 2 * rows.slope_draws.std()


def test_a_part_of_a_large_sample_stands_for_it(generated):
    contest = qr.compete(generated(40_000), "y")
    stability = assess(contest).stability
    assert stability.plan.subsample == pytest.approx(10_000, abs=10) and stability.same_model == 1
    slopes = stability.slopes
    assert_allclose(slopes.selection_upper - slopes.selection_lower, slopes.usual_upper - slopes.usual_lower, rtol=0.25)


@pytest.mark.parametrize(("options", "held"), [({"max_nonlinearity": 0.1}, ("screening",)), ({"robust": "huber"}, ())])
def test_what_was_held_fixed_is_recorded(generated, options, held):
    assert assess(qr.compete(generated(60), "y", **options), resampling=FEW).stability.plan.held_fixed == held


def test_a_pick_is_refitted_in_each_draw(generated):
    contest = qr.compete(generated(200), "y")
    model = contest.pick({"a": "x^1.5", "b": None})
    stability = assess(contest, model, resampling=FEW).stability
    a, b = stability.predictors
    assert (stability.plan.held_fixed, stability.same_model, a.share) == (("pick",), 1, 1)
    assert a.bends["accelerates"] == 1 and b.bend == "dropped"
    assert stability.slope_draws[:, 0].mean() == pytest.approx(a.slope.estimate, abs=a.slope.std_error)
    assert b.lower == 0 and b.upper > 0.5


def test_a_curve_that_turns_gets_no_interval(generated):
    contest = qr.compete(generated(150, lambda t: t.b - (t.a - 5) ** 2), "y", two_terms=True)
    stability = assess(contest, resampling=FEW).stability
    a, b = stability.predictors
    assert a.bend == "turns" and np.isnan(a.lower)
    assert a.bends["turns"] == 1 and b.share > 0.9
    assert 0.9 < b.lower < 1 < b.upper < 1.1


@pytest.mark.parametrize(("predictors", "criterion"), [(["a"], None), (["a", "b", "side"], "bic")])
def test_a_monotone_pair_is_refitted_in_each_draw(generated, predictors, criterion):
    table = generated(300, lambda t: t.a**3 / 100 - 10 / t.a).assign(side=["left", "right"] * 150)
    stability = assess(qr.compete(table, "y", predictors, two_terms=True, criterion=criterion)).stability
    a = stability.predictors[0]
    assert " + " in a.transform and a.lower <= a.slope.lower
    assert stability.slope_draws[:, 0].std() == pytest.approx(a.slope.std_error, rel=0.5)
