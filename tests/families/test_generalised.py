"""Yes/no responses and counts: R's figures, closed forms, and the messages for bad responses."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.saved import to_json

HERE = Path(__file__).parent
R = json.loads((HERE / "r_glm.json").read_text())
CASES = {
    "binomial": ("lapsed", {}),
    "poisson": ("claims", {"family": "poisson", "exposure": "years"}),
    "negative": ("calls", {"family": "negative-binomial", "exposure": "years"}),
}
PREDICTORS = ["age", "value", "region"]


@pytest.fixture
def claims():
    return pd.read_csv(HERE / "claims.csv")


def fitted(claims, case, **more):
    response, options = CASES[case]
    return qr.fit(f"{response} ~ region + age + np.log(value)", claims, **options, **more)


@pytest.mark.parametrize("case", CASES)
def test_fits_match_r(claims, case):
    model, expected = fitted(claims, case), R[case]
    for ours, theirs in (("estimate", "coefficients"), ("std_error", "errors"), ("p", "p")):
        assert model.coefficients[ours].tolist() == pytest.approx(expected[theirs], rel=1e-5)
    assert [model.aic, model.bic, model.r2] == pytest.approx([expected[key] for key in ("aic", "bic", "explained")])
    assert model.predict(claims.head())["prediction"].tolist() == pytest.approx(expected["fitted"])
    assert model.result.params.tolist() == pytest.approx(expected["coefficients"], rel=1e-5)
    assert model.result.bse.tolist() == pytest.approx(expected["errors"], rel=1e-5)
    assert "age" in str(model.result.summary())


@pytest.mark.parametrize("case", CASES)
def test_sandwiches_match_r(claims, case):
    for kind, options in (("HC3", {"covariance": "HC3"}), ("cluster", {"groups": "broker"})):
        errors = fitted(claims, case, **options).coefficients["std_error"]
        assert errors.tolist() == pytest.approx(R[case][kind], rel=1e-5)


@pytest.mark.parametrize(
    ("no", "yes", "event"),
    [
        (0, 1, "1"),
        (False, True, "True"),
        ("No", "Yes", "Yes"),
        ("нет", "да", "да"),
        (1, 2, "2"),
        ("a", "b", "b"),
    ],
)
def test_any_two_values_give_one_model(claims, no, yes, event):
    data = claims.assign(lapsed=claims["lapsed"].map({"no": no, "yes": yes}))
    model = fitted(data, "binomial")
    assert (model.family, model.event) == ("binomial", event)
    assert model.coefficients["estimate"].tolist() == pytest.approx(R["binomial"]["coefficients"])
    assert (-fitted(data, "binomial", event=no).coefficients["estimate"]).tolist() == pytest.approx(
        R["binomial"]["coefficients"]
    )
    for shown in (model, qr.compete(data, "lapsed", PREDICTORS, event=no).choose()):
        assert smf.glm(shown.formula, data, family=sm.families.Binomial()).fit().aic == pytest.approx(shown.aic)
        assert qr.fit(shown.formula, data).predict(data)["prediction"].tolist() == pytest.approx(
            shown.predict(data)["prediction"].tolist()
        )


def test_overdispersion_gets_a_sandwich_unless_the_usual_errors_are_asked_for(claims):
    formula, options = "calls ~ region + age + np.log(value)", {"family": "poisson", "exposure": "years"}
    models = [
        qr.fit(formula, claims, **options),
        qr.compare([formula, "calls ~ age"], claims, **options).best,
        qr.compete(claims, "calls", PREDICTORS, challengers=[formula], **options).challengers[0],
    ]
    for model in models:
        assert model.coefficients["std_error"].tolist() == pytest.approx(R["overdispersed"]["HC3"], rel=1e-5)
    usual = qr.fit(formula, claims, covariance="nonrobust", **options)
    assert usual.coefficients["std_error"].tolist() == pytest.approx(R["overdispersed"]["errors"], rel=1e-5)


def test_overdispersed_poissons_are_ranked_by_qaic(claims, tmp_path):
    formulas, options = ["calls ~ region + age + np.log(value)", "calls ~ age"], {"family": "poisson"}
    fits = [smf.glm(formula, claims, family=sm.families.Poisson()).fit() for formula in formulas]
    dispersion, n = fits[0].pearson_chi2 / fits[0].df_resid, len(claims)
    k, loss = np.array([[len(fit.params) + 1, -2 * fit.llf / dispersion] for fit in fits]).T
    expected = {"aic": loss + 2 * k, "aicc": loss + 2 * k * n / (n - k - 1), "bic": loss + np.log(n) * k}
    comparison = qr.compare(formulas, claims, **options)
    ranking = comparison.ranking.sort_values("number")
    for name, values in expected.items():
        assert ranking[name].tolist() == pytest.approx(values)
    assert comparison.average().weights == pytest.approx(comparison.ranking["weight"])
    page = qr.ComparisonReport(comparison, quick=True).save(tmp_path / "out.html")
    assert "by QAICc" in page.read_text(encoding="utf-8")
    plain = qr.compare(formulas, claims, covariance="nonrobust", **options).ranking.sort_values("number")
    assert plain["aic"].tolist() == pytest.approx([fit.aic for fit in fits])


def test_frequencies_give_the_estimates_of_r_with_whole_weights(claims):
    model = fitted(claims, "binomial", frequencies="copies")
    for ours, theirs in (("estimate", "coefficients"), ("std_error", "errors"), ("p", "p")):
        assert model.coefficients[ours].tolist() == pytest.approx(R["weighted"][theirs], rel=1e-5)
    assert [model.aic, model.r2] == pytest.approx([R["weighted"]["aic"], R["weighted"]["explained"]])


@pytest.mark.parametrize("unit", [1e-3, 1.5, 999.9])
def test_the_unit_of_fractional_weights_changes_nothing(claims, unit):
    data, formula = claims.assign(copies=claims["copies"] * unit), "lapsed ~ region + age + np.log(value)"
    for model in (
        qr.fit(formula, data, weights="copies"),
        qr.compare([formula, "lapsed ~ 1"], data, weights="copies").best,
    ):
        assert model.coefficients["std_error"].tolist() == pytest.approx(R["weighted"]["HC3"], rel=1e-5)
    weights = ("copies", "copies / mean(copies)")
    ours, theirs = (qr.compete(data, "lapsed", PREDICTORS, weights=w).choose() for w in weights)
    assert ours.aic == pytest.approx(theirs.aic)
    assert "value" in ours.effects
    as_given = qr.fit(formula, data, weights="copies", covariance="nonrobust").coefficients["std_error"] * unit**0.5
    assert as_given.tolist() == pytest.approx(R["weighted"]["errors"], rel=1e-5)


def test_gaussian_gives_least_squares(claims):
    data = claims.assign(y=1 * (claims["lapsed"] == "yes"))
    model = qr.fit("y ~ age", data, family="gaussian")
    assert model.coefficients["estimate"].tolist() == pytest.approx(np.polyfit(data["age"], data["y"], 1)[::-1])


def test_firth_adds_a_half_to_each_cell_of_a_separated_table():
    data = pd.DataFrame({"arm": ["a"] * 12 + ["b"] * 9, "y": [1] * 5 + [0] * 7 + [0] * 9})
    model = qr.fit("y ~ arm", data)
    assert model.separation == (("arm", "b"),)
    assert model.ratios["ratio"].tolist() == pytest.approx([(0.5 / 9.5) / (5.5 / 7.5)], rel=1e-5)
    counts = qr.fit("y ~ arm", data.assign(y=data["y"] * np.arange(21)), family="poisson")
    assert counts.separation == (("arm", "b"),)
    assert counts.ratios["ratio"].tolist() == pytest.approx([(0.5 / 9) / (10.5 / 12)], rel=1e-5)


def test_separating_predictors_are_named():
    a, b, c = np.random.default_rng(0).normal(size=(3, 300))
    data = pd.DataFrame({"a": a, "b": b, "c": c})
    for y, names in ((a > 0, ["a"]), (a + b > 0, ["a", "b"])):
        for model in (qr.fit("y ~ a + b + c", data.assign(y=y)), qr.compete(data.assign(y=y), "y").choose()):
            assert [entry.variable for entry in model.separation] == names
            assert model.coefficients[["estimate", "std_error"]].abs().max().max() < 200


def test_ratios_are_for_a_round_step_and_means_for_the_middle(claims):
    age = fitted(claims, "binomial").ratios.set_index("variable").loc["age"]
    assert (age["step"], age["ratio"]) == (1, pytest.approx(np.exp(R["binomial"]["coefficients"][3])))
    peer = smf.logit("I(1 * (lapsed == 'yes')) ~ region + age + np.log(value)", claims).fit(disp=0)
    assert age["mean_at_end"] == pytest.approx(peer.predict(claims.assign(age=age["end"])).mean())


@pytest.mark.parametrize("case", CASES)
def test_saved_models_predict_alike(claims, case, tmp_path):
    response, options = CASES[case]
    new = claims.head(20).assign(value=lambda rows: rows["value"] * np.logspace(-4, 8, 20))
    for model in (fitted(claims, case), qr.compete(claims, response, PREDICTORS, **options).choose()):
        (path := tmp_path / "model.json").write_text(to_json(model))
        pd.testing.assert_frame_equal(qr.load(path).predict(new), model.predict(new))


@pytest.mark.parametrize(
    ("column", "value", "options", "message"),
    [
        ("claims", -1, {"family": "poisson"}, r"must be a count.*-1 \(rows 4, 8\)"),
        ("claims", 0.5, {"exposure": "years"}, r"must be a count.*0.5 \(rows 4, 8\)"),
        ("lapsed", "maybe", {}, r"third outcome.*'maybe' \(rows 4, 8\)"),
        ("lapsed", "yes", {"event": "si"}, "no outcome"),
        ("lapsed", "yes", {"family": "binomial", "robust": "mm"}, "no robust fit"),
        ("years", -1, {"exposure": "years"}, r"exposure 'years' must be above zero.*rows 4, 8"),
    ],
)
def test_bad_responses_are_refused_with_their_rows(claims, column, value, options, message):
    claims[column] = claims[column].mask(claims.index.isin([3, 7]), value)
    with pytest.raises(qr.InputError, match=message):
        qr.compete(claims, "claims" if column == "years" else column, PREDICTORS, **options)


def test_a_single_outcome_is_refused(claims):
    with pytest.raises(qr.InputError, match="'no' in all 240 rows"):
        qr.compete(claims.assign(lapsed="no"), "lapsed", PREDICTORS)


@pytest.mark.parametrize("family", ["binomial", "poisson", "negative-binomial"])
def test_a_few_events_among_zeros_get_finite_estimates(claims, family):
    for seed in range(12):
        random, y = np.random.default_rng(seed), np.zeros(len(claims))
        y[random.choice(len(y), 2, replace=False)] = 1, 1 if family == "binomial" else 10 ** random.integers(4)
        model = qr.fit("y ~ region + age + np.log(value)", claims.assign(y=y), family=family)
        assert model.separation
        assert -200 < model.fitted.min() < model.fitted.max() < 20
        assert np.isfinite(model.coefficients["std_error"]).all()
