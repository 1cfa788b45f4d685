"""The shortlist's figures against statsmodels, its roles against its figures, and its options against its models."""

import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

ROWS = 200


@pytest.fixture
def compete(run):
    random = np.random.default_rng(3)
    data = pd.DataFrame(random.uniform(1, 9, (ROWS, 3)), columns=[*"abc"]).assign(g=random.choice([*"pqr"], ROWS))
    eta = 1.5 * np.log(data.a) - 0.12 * (data.b - 5) ** 2 + 0.5 * (data.g == "q") - 1
    data["size"] = np.exp(eta + random.normal(0, 0.3, ROWS))
    data["yes"] = (random.logistic(size=ROWS) < 2 * eta).astype(int)
    data.to_csv("table.csv", index=False)

    def call(response, *options):
        other = "yes" if response == "size" else "size"
        outcome = run("compete", "table.csv", "-y", response, "--exclude", other, "--json", *options)
        assert outcome.status == 0, outcome.err
        return json.loads(outcome.out)

    return call


def with_role(shortlist, role):
    (entry,) = (entry for entry in shortlist if role in entry["roles"])
    return entry


def test_the_criteria_are_those_of_statsmodels_on_the_scale_of_the_response(compete):
    shortlist, data = compete("size")["shortlist"], pd.read_csv("table.csv")
    logged = [entry["formula"].startswith("np.log(size)") for entry in shortlist]
    assert 0 < sum(logged) < len(logged)
    for entry, is_logged in zip(shortlist, logged, strict=True):
        fit, jacobian = smf.ols(entry["formula"], data).fit(), 2 * np.log(data["size"]).sum() * is_logged
        assert (entry["aic"], entry["bic"]) == pytest.approx((fit.aic + jacobian, fit.bic + jacobian))


@pytest.mark.parametrize("response", ["size", "yes"])
def test_each_model_is_listed_once_and_each_winner_is_the_best_of_the_list(compete, response):
    saved = compete(response, "--challenger", f"{response} ~ a + I(b**2)")
    shortlist = saved["shortlist"]
    assert len({entry["formula"] for entry in shortlist}) == len(shortlist)
    for criterion in ("aic", "aicc", "bic"):
        assert with_role(shortlist, criterion)[criterion] == min(entry[criterion] for entry in shortlist)
    assert with_role(shortlist, "most_accurate")["r2"] == max(entry["r2"] for entry in shortlist)
    recommended = with_role(shortlist, "recommended")
    assert recommended["formula"] == saved["chosen"]["formula"]
    assert {*range(1, recommended["terms"] + 2)} <= {entry["terms"] for entry in shortlist}
    assert with_role(shortlist, "challenger")["terms"] == 2
    assert {entry["formula"] for entry in saved["front"]} <= {entry["formula"] for entry in shortlist}


@pytest.mark.parametrize("response", ["size", "yes"])
def test_the_options_of_each_model_put_it_under_review(compete, response):
    for entry in compete(response)["shortlist"]:
        assert compete(response, *entry["options"])["chosen"]["formula"] == entry["formula"], entry["options"]
