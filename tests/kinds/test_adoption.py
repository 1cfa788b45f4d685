"""A kind that is adopted gives the analysis of its options, and one that is not keeps the model from passing."""

import html
import json
import re

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

import quasireport as qr
from quasireport.evidence import assess

ROWS = 240
SCALE = ["Never", "Rarely", "Often", "Always"]


def drawn(kind):
    """A table whose response is its last column, and the options that suit it."""
    rng = np.random.default_rng(1)
    x, noise, n = rng.normal(size=ROWS), rng.normal(size=ROWS), rng.integers(5, 30, ROWS)
    life, end, unit = rng.exponential(np.exp(-x)), rng.uniform(1, 3, ROWS), np.arange(ROWS) // 6
    shared = x + 2 * rng.normal(size=40)[unit] + noise
    best = (x + rng.gumbel(size=ROWS)).reshape(-1, 6)
    columns, options = {
        "censored": ({"status": (life < end) * 1, "time": np.minimum(life, end)}, {"status": "status"}),
        "trials": ({"tested": n, "dead": rng.binomial(n, expit(x))}, {"trials": "tested"}),
        "proportion": ({"share": expit(x + noise)}, {"family": "fractional"}),
        "ordinal": ({"visits": np.take(SCALE, np.digitize(x + noise, [-1, 0, 1]))}, {"family": "ordinal"}),
        "amount": ({"cost": rng.gamma(rng.poisson(np.exp(x / 2)), 50)}, {"family": "tweedie"}),
        "grouped": ({"litter": unit, "y": shared}, {"random": "litter"}),
        "grouped, yes/no": ({"litter": unit, "y": shared > 0}, {"groups": "litter"}),
        "matched": ({"set": unit, "y": (best == best.max(axis=1)[:, None]).ravel()}, {"matched": "set"}),
        "series": ({"day": pd.date_range("2020-01-01", periods=ROWS), "y": x + noise}, {"time": "day"}),
    }[kind]
    return pd.DataFrame({"x": x, **columns}), options


KINDS = ["censored", "trials", "proportion", "ordinal", "amount", "grouped", "grouped, yes/no", "matched", "series"]


def doubts(subject):
    return [finding for finding in assess(subject, quick=True).findings if finding.kind.startswith("looks_")]


@pytest.mark.parametrize("kind", KINDS)
def test_adoption_is_the_options_and_the_script_repeats_it(kind, tmp_path):
    data, options = drawn(kind)
    contest = qr.compete(data, data.columns[-1])
    asked = qr.compete(data, data.columns[-1], **options)
    pd.testing.assert_frame_equal(contest.choose().coefficients, asked.choose().coefficients)
    report, (seen,) = qr.Report(contest, quick=True), contest.sample.kinds
    saved = json.loads(report.save(tmp_path / "first.json").read_text(encoding="utf-8"))
    assert saved["data"]["kinds"] == [{"kind": kind.split(",")[0], "column": seen.column, "adopted": True}]
    page = report.save(tmp_path / "page.html").read_text(encoding="utf-8")
    assert re.search(r"(--independent|--family (gaussian|poisson))</code> undoes", page)
    script, names = re.findall(r"<pre[^>]*><code[^>]*>(import .*?)</code>", page, re.DOTALL)[-1], {"data": data}
    exec(html.unescape(script), names)
    assert json.loads(names["report"].save(tmp_path / "again.json").read_text(encoding="utf-8")) == saved


@pytest.mark.parametrize("kind", [kind for kind in KINDS if kind != "ordinal"])
def test_a_formula_does_not_pass_until_its_kind_is_accepted_or_denied(kind):
    data, options = drawn(kind)
    formula = f"{data.columns[-1]} ~ x"
    (finding,) = doubts(qr.fit(formula, data))
    assert finding.severity != "note"
    assert f"--{next(iter(options))}" in finding.describe()
    assert not doubts(qr.fit(formula, data, **options))
    assert not doubts(qr.fit(formula, data, **finding.source.deny))
    assert not qr.compete(data, data.columns[-1], **finding.source.deny).sample.kinds
    assert doubts(qr.compare([formula, f"{formula} + I(x**2)"], data).best)


def test_a_model_whose_kind_is_in_doubt_is_not_called_usable():
    data, options = drawn("proportion")
    models = (qr.fit(f"{data.columns[-1]} ~ x", data, **own) for own in ({}, options))
    doubted, accepted = (str(qr.Report(model, quick=True).summary()[0].title) for model in models)
    assert "not ready to sign" in doubted
    assert "passed" in accepted


def test_a_formula_follows_the_order_of_a_worded_response():
    data, options = drawn("ordinal")
    expected = qr.fit("visits ~ x", data, **options).coefficients
    pd.testing.assert_frame_equal(qr.fit("visits ~ x", data).coefficients, expected)
    pd.testing.assert_frame_equal(qr.compare(["visits ~ x", "visits ~ 1"], data).best.coefficients, expected)
    lettered = data.assign(visits=data["visits"].map(dict(zip(SCALE, "qbza", strict=True))))
    with pytest.raises(qr.InputError, match=r"--order.*Unordered outcomes"):
        qr.compete(lettered, "visits")
    model = qr.compete(lettered, "visits", order={"visits": "q, b, z, a"}, transforms="x").choose()
    assert model.coefficients.loc["x", "estimate"] == pytest.approx(expected.loc["x", "estimate"])


def test_a_factor_keeps_its_order():
    data = drawn("ordinal")[0]
    assert qr.compete(data, "x").sample.factors[0].levels == tuple(SCALE)
    assert qr.fit("x ~ visits", data, order={"visits": SCALE[::-1]}).sample.factors[0].levels == tuple(SCALE[::-1])
    with pytest.raises(qr.InputError, match="leaves out 'Always'"):
        qr.compete(data, "x", order={"visits": "Never,Rarely,Often"})


def test_a_factor_of_the_groups_allows_for_them_and_a_slope_does_not():
    data = drawn("grouped")[0]
    assert not doubts(qr.fit("y ~ x + C(litter)", data))
    assert doubts(qr.fit("y ~ x + litter", data))
    assert doubts(qr.compete(data, "y", ["x", "litter"]))
    assert qr.compete(data, "y", independent=True).sample.predictors == ["x"]


def test_the_analysts_own_analysis_is_kept_and_doubted():
    contest = qr.compete(drawn("censored")[0], "time", response_transform="ln")
    assert [finding.severity for finding in doubts(contest)] == ["serious"]
    assert qr.compete(drawn("grouped")[0], "y", robust="huber").options["groups"] == "litter"


def test_a_slope_that_varies_is_adopted_and_announced():
    data = drawn("grouped")[0]
    data["y"] += 2 * np.random.default_rng(2).normal(size=40)[data["litter"]] * data["x"]
    assert qr.compete(data, "y").sample.kinds[0].accept == {"random": ["litter"], "random_slope": ["x"]}
