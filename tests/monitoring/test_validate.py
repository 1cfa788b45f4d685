import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from sklearn import metrics

import quasireport as qr
from quasireport import saved

FORMULA = "y ~ np.log(a) + b + site"


def rows(random, n, bias=0.0, noise=1.0, slope=0.7):
    data = pd.DataFrame({"a": random.uniform(1, 20, n), "b": random.normal(size=n), "site": random.choice([*"pqr"], n)})
    line = 10 + 2 * np.log(data.a) + slope * data.b + (data.site == "q")
    return data.assign(y=line + bias + noise * random.normal(size=n))


@pytest.fixture
def random():
    return np.random.default_rng(7)


def kinds(validation):
    return {signal.kind: signal.variables for signal in validation.findings}


def test_figures_are_those_of_statsmodels(random):
    old, new = rows(random, 80), rows(random, 50, bias=0.3)
    found, fit, refit = qr.validate(qr.fit(FORMULA, old), new), smf.ols(FORMULA, old).fit(), smf.ols(FORMULA, new).fit()
    frame = fit.get_prediction(new).summary_frame()
    errors = new.y - frame["mean"]
    assert (found.rows_used, found.bias, found.rmse) == pytest.approx((50, errors.mean(), np.sqrt(np.mean(errors**2))))
    assert found.r2 == pytest.approx(1 - np.mean(errors**2) / new.y.var(ddof=0))
    assert found.coverage == new.y.between(frame["obs_ci_lower"], frame["obs_ci_upper"]).mean()
    assert found.reference.rmse == pytest.approx(np.sqrt(fit.ssr / 80 * 85 / 75))
    chord = np.ptp(np.log(new.a)) / np.ptp(new.a)
    for column, theirs in (("signed", fit.params), ("refit", refit.params)):
        expected = [theirs["np.log(a)"] * chord, *theirs[["b", "site[T.q]", "site[T.r]"]]]
        assert list(found.slopes[column]) == pytest.approx(expected)
    assert found.drift["shift"][1] == pytest.approx((new.b.mean() - old.b.mean()) / old.b.std(ddof=0))


def test_the_same_process_passes_about_95_times_in_100(random):
    verdicts = [qr.validate(qr.fit(FORMULA, rows(random, 60)), rows(random, 60)).verdict for _ in range(200)]
    assert 0.91 <= verdicts.count("passed") / 200 <= 0.985


@pytest.mark.parametrize(
    ("change", "kind", "verdict"),
    [
        ({"bias": 0.7}, "too_low", "reservations"),
        ({"bias": -2}, "too_high", "do_not_use"),
        ({"noise": 2}, "error", "do_not_use"),
        ({"slope": 1.5}, "slopes", "reservations"),
    ],
)
def test_planted_changes_are_caught(random, change, kind, verdict):
    found = [qr.validate(qr.fit(FORMULA, rows(random, 300)), rows(random, 150, **change)) for _ in range(10)]
    assert all(kind in kinds(each) for each in found)
    assert [each.verdict for each in found].count(verdict) >= 8
    assert kind != "slopes" or all("b" in kinds(each)["slopes"] for each in found)


def test_drift_is_told_and_is_no_failure(random):
    new = rows(random, 400).query("b > 0.5 and site != 'r'")
    found = qr.validate(qr.fit(FORMULA, rows(random, 300)), new)
    assert (found.verdict, kinds(found)["drift"]) == ("passed", ("b", "site"))
    assert found.slopes["refit"].isna().tolist() == [False, False, False, True]


def test_extrapolation_does_not_excuse_large_errors(random):
    def line(x):
        return pd.DataFrame({"x": x, "y": x + random.normal(size=len(x))})

    found = qr.validate(qr.fit("y ~ x + I(x**2)", line(random.random(40))), line(30 + random.random(40)))
    assert found.rmse > 3 * found.reference.rmse
    assert (found.verdict, found.drift["outside"][0]) == ("do_not_use", 40)


def test_every_row_is_accounted_for(random):
    new = rows(random, 30).astype({"y": object})
    new.loc[0, "y"], new.loc[1, "y"], new.loc[2, "a"], new.loc[3, "b"] = None, "broken", -1, np.nan
    new.loc[4:7, "site"] = "new"
    found = qr.validate(qr.fit(FORMULA, rows(random, 60)), new, drop_rows="30")
    assert found.predictions.index.tolist() == [*range(9, 30)]
    assert found.new_rows.removed == {
        "missing value: y": 1,
        "not a number: y": 1,
        "outside the domain of the transform: np.log(a)": 1,
        "missing value: b": 1,
        "unseen level: site": 4,
    }
    assert "beyond_reach" in kinds(found)
    assert found.verdict == "reservations"


@pytest.mark.parametrize(
    ("formula", "options"),
    [
        (FORMULA, {"weights": "1/a"}),
        (FORMULA, {"robust": "mm"}),
        (FORMULA, {"groups": "batch"}),
        ("np.log(y / a) ~ np.log(a) * b", {}),
        ("ratio ~ cr(a, df=4, constraints='center')", {"derive": "ratio=y/a"}),
        ("y ~ 0 + a", {}),
        ("y ~ 1", {}),
        ("I(y > 14) ~ a + b", {}),
        ("answer ~ a + b", {}),
        ("count ~ b", {"exposure": "a"}),
    ],
)
def test_a_saved_result_validates_as_the_live_model(random, tmp_path, formula, options):
    data = rows(random, 200).assign(batch=np.arange(200) // 5)
    data = data.assign(answer=np.where(data.y > 14, "yes", "no"), count=random.poisson(data.a))
    model = qr.fit(formula, data[:120], **options)
    (tmp_path / "result.json").write_text(saved.to_json(model))
    live, loaded = (qr.validate(each, data[120:]) for each in (model, qr.load(tmp_path / "result.json")))
    assert (live.rows_used, live.verdict) == (80, "passed")
    assert json.loads(live.to_json()) == json.loads(loaded.to_json())


def test_a_yes_no_response_is_scored_by_its_probabilities(random):
    data = rows(random, 1500).eval("yes = y > 14").astype({"yes": int})
    old, new = data[:1000], data[1000:]
    found = qr.validate(qr.fit("yes ~ a + b", old), new)
    errors = new.yes - smf.glm("yes ~ a + b", old, family=sm.families.Binomial()).fit().predict(new)
    assert (found.bias, found.rmse) == pytest.approx((errors.mean(), np.sqrt(np.mean(errors**2))))
    assert np.isnan(found.coverage)
    assert "too_high" in kinds(qr.validate(qr.fit("yes ~ a + b", old), new.assign(yes=(new.y > 15).astype(int))))


@pytest.mark.parametrize("kind", ["weighted", "logarithm", "rescaled", "robust", "binomial"])
def test_the_promised_share_is_that_of_the_first_page(random, tmp_path, kind):
    data = rows(random, 300)
    data["y"] = {"binomial": 1 * (data.y > 14), "rescaled": np.exp(data.y / 2)}.get(kind, data.y)
    old, new, formula = data[:200], data[200:], "np.log(y) ~ a + b" if kind == "logarithm" else "y ~ a + b"
    options = {"weighted": {"weights": "a"}, "robust": {"robust": "huber"}}.get(kind, {})
    subject = qr.compete(old, "y") if kind == "rescaled" else qr.fit(formula, old, **options)
    report = qr.Report(subject, resampling=qr.Resampling(draws=40))
    report.save(tmp_path / "result.json")
    found, model = qr.validate(tmp_path / "result.json", new), report.evidence.model
    assert found.reference.r2 == report.evidence.validation.chosen.r2
    assert (model.response_transform is not None) == (kind in ("logarithm", "rescaled"))

    predicted = model.predict(new)
    if kind == "binomial":
        expected = 1 - metrics.log_loss(new.y, predicted["prediction"]) / metrics.log_loss(new.y, [new.y.mean()] * 100)
    elif kind == "robust":
        ours, null = (new.y - predicted["prediction"]).abs(), (new.y - new.y.median()).abs()
        expected = 1 - ours.clip(upper=3 * null.median()).sum() / null.clip(upper=3 * null.median()).sum()
    else:
        expected = metrics.r2_score(new.y, predicted["prediction"], sample_weight=new.a if options else None)
    assert found.explained == pytest.approx(expected)
    assert f"{found.reference.r2:.3f}" in qr.ValidationReport(found).html()


def test_what_cannot_confirm_a_model_does_not_pass(random):
    old = rows(random, 60)
    assert "same_rows" in kinds(qr.validate(qr.fit(FORMULA, old), old))
    assert "few_rows" in kinds(qr.validate(qr.fit(FORMULA, old), rows(random, 4)))
    new = rows(random, 40)
    new.loc[0, "y"] = 0
    found = qr.validate(qr.fit("np.log(y) ~ a", old), new)
    assert (found.rows_used, "off_scale" in kinds(found)) == (40, True)


def test_a_term_that_ties_two_predictors_has_no_slopes(random):
    data = rows(random, 80).assign(below=lambda data: data.a - random.uniform(0.1, 0.3, 80))
    assert qr.validate(qr.fit("y ~ np.log(a - below) + b", data[:40]), data[40:]).slopes["variable"].tolist() == ["b"]


def test_absent_weights_are_told(random):
    model = qr.fit("y ~ b", rows(random, 50), weights="a")
    assert kinds(qr.validate(model, rows(random, 50).drop(columns="a")))["untied"] == ("a",)


def test_one_slope_among_many_needs_stronger_evidence_to_have_changed(random):
    def table(slope):
        data = pd.DataFrame(predictors, columns=[f"x{i}" for i in range(10)])
        return data.assign(y=predictors.sum(axis=1) + (slope - 1) * data.x0 + errors)

    predictors, errors = random.normal(size=(200, 10)), random.normal(size=200)
    model = qr.fit("y ~ " + " + ".join(table(1).columns[:-1]), table(1))
    error = np.sqrt(2) * model.coefficients["std_error"].iloc[1]
    modest, large = (qr.validate(model, table(1 + times * error)) for times in (3, 5))
    assert 0.015 / 10 < modest.slopes["p"][0] < 0.015
    assert not modest.slopes["changed"].any()
    assert modest.checks["slopes"].p == pytest.approx(10 * modest.slopes["p"][0])
    assert kinds(large)["slopes"] == ("x0",)


def test_errors_are_judged_against_the_held_out_error_and_not_the_fit_s(random, tmp_path):
    record = json.loads(saved.to_json(model := qr.fit(FORMULA, rows(random, 200))))
    new = rows(random, 200, noise=1.5)
    plain = qr.validate(model, new)
    record["evidence"] = {"validation": {"scores": [{"rmse": 1.5 * plain.reference.rmse}]}}
    (tmp_path / "searched.json").write_text(json.dumps(record))
    allowed = qr.validate(tmp_path / "searched.json", new).checks["error"]
    assert allowed.size == pytest.approx(plain.checks["error"].size / 1.5)
    assert (plain.checks["error"].failed, allowed.failed) == (True, False)


def test_format_1_says_what_it_cannot_check(plots):
    found = qr.validate(Path(__file__).parents[1] / "frozen" / "format-1.json", plots.assign(crop=plots.crop + 5))
    assert {"no_summary", "too_low"} <= kinds(found).keys()
    assert found.drift["fitted"].isna().all()


def test_the_summary_does_not_grow_with_the_rows(random):
    sizes = [len(json.dumps(qr.fit(FORMULA, rows(random, n)).training.record())) for n in (50, 5000)]
    assert sizes[1] < 1.2 * sizes[0]


def test_bad_input(random, tmp_path):
    data = rows(random, 40)
    model = qr.fit(FORMULA, data)
    record = json.loads(saved.to_json(model))
    record["training"]["shares"]["site"] = [1]
    (tmp_path / "damaged.json").write_text(json.dumps(record))
    for subject, table, message in [
        (model, data.drop(columns="y"), "no outcomes to validate against"),
        (model, data.drop(columns="b"), "no column 'b'"),
        (model, data.assign(site="new"), "40 for 'unseen level: site'"),
        (model, data.assign(y=1e200), "row 1 is too large"),
        (model, data[:0], "Of 0 rows"),
        (qr.compete(data, "y"), data, r"contest.choose\(\)"),
        (tmp_path / "damaged.json", data, "damaged"),
        (qr.fit("standardize(y) ~ a", data), data, "make it a column with --derive"),
        (qr.fit("I(y / y.mean()) ~ a", data), data, "make it a column with --derive"),
    ]:
        with pytest.raises(qr.InputError, match=message):
            qr.validate(subject, table)


@pytest.mark.parametrize("yes_no", [True, False])
def test_the_verdict_quotes_the_figure_that_the_review_led_with(random, tmp_path, yes_no):
    old, new = (data.assign(y=data.y > 14.5) if yes_no else data for data in (rows(random, 200), rows(random, 100)))
    review = qr.Report(model := qr.fit(FORMULA, old))
    led = re.search(r"(?:in|missed by) ([\d.%]+) ", str(review.summary()[0].body))[1]
    said = str(qr.ValidationReport(qr.validate(review.save(tmp_path / "a.json"), new)).summary()[0].body)
    predicted = model.predict(new)["prediction"]
    actual = f"{metrics.roc_auc_score(new.y, predicted):.0%}" if yes_no else f"{(new.y - predicted).abs().mean():#.3g}"
    assert said.endswith(f"Its review promised {led}.") and f" {actual} " in said
