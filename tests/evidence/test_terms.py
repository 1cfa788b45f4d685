"""Tests of whole terms, adjusted means, the places of peaks and the description of the rows."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr

HERE = Path(__file__).parent
R, DATA = json.loads((HERE / "r_terms.json").read_text()), pd.read_csv(HERE / "unbalanced.csv")
CASES = {
    "plain": ("y ~ a * b + x", {}),
    "three_way": ("y ~ a * b * x + z + I(z**2)", {}),
    "weighted": ("y ~ a + b + x", {"weights": "w"}),
    "hc3": ("y ~ a * b + x", {"covariance": "HC3"}),
    "clustered": ("y ~ a * b + x", {"groups": "g"}),
    "logistic": ("ill ~ a * b + x", {"family": "binomial"}),
    "counts": ("visits ~ a * b + x", {"family": "poisson", "covariance": "nonrobust"}),
    "mixed": ("y ~ a * b + x + (1 | g)", {}),
    "sampled": ("y ~ a * b + x", {"sampling_weights": "w"}),
    "cox": ("months ~ a * b + x", {"status": "ended"}),
}
ENDS = ["estimate", "lower", "upper"]


def assessed(formula, data=DATA, **options):
    return qr.assess(qr.fit(formula, data, **options), quick=True)


@cache
def tables(case):
    formula, options = CASES[case]
    return assessed(formula, **options).tables()


def of_a(table, within=False):
    return table[(table["variable"] == "a") & (table["given"].map(bool) == within)]


@pytest.mark.parametrize("case", CASES)
def test_terms_are_tested_as_by_car(case):
    expected = R[case]["tests"]
    found = tables(case)["term_tests"].loc[[term.replace("poly(z, 2)", "z") for term in expected["term"]]]
    assert found["f"].tolist() == pytest.approx(expected["f"], rel=1e-4)
    if "p" in expected:
        assert np.log(found["p"]).tolist() == pytest.approx(np.log(expected["p"]), rel=1e-4)


def test_a_mixed_models_terms_have_satterthwaites_degrees_of_freedom():
    assert tables("mixed")["term_tests"]["df_denominator"].tolist() == pytest.approx(R["mixed"]["df"], rel=0.01)


@pytest.mark.parametrize(("case", "part"), [(c, p) for c in [*CASES, "cells"] for p in ("means", "pairs") if p in R[c]])
def test_means_and_their_differences_are_those_of_emmeans(case, part):
    table = tables("plain" if case == "cells" else case)["adjusted_means" if part == "means" else "pairwise"]
    found = of_a(table, within=case == "cells")
    for figure in ENDS + ["p"] * (part == "pairs"):
        assert found[figure].tolist() == pytest.approx(R[case][part][figure], rel=2e-4, abs=1e-4)


def test_adjusted_risks_are_averages_over_the_rows():
    assert of_a(tables("logistic")["adjusted_means"])["estimate"].tolist() == pytest.approx(R["risks"])


@pytest.mark.parametrize("formula", ["y ~ 0 + a * b + x", "y ~ C(a, Sum) * C(b, Sum) + I(x * 1e9 + 1e12)"])
def test_no_coding_changes_a_test(formula):
    found = assessed(formula).tables()["term_tests"].loc[R["plain"]["tests"]["term"]]
    assert found["f"].tolist() == pytest.approx(R["plain"]["tests"]["f"])


def test_a_ratio_is_no_interaction_of_its_columns():
    evidence = assessed("y ~ x + I(z / x)")
    assert [each.test.p for each in evidence.term_tests] == pytest.approx(evidence.model.coefficients["p"][1:].tolist())


def test_too_few_clusters_give_no_test():
    found = assessed("y ~ C(g) + x", DATA, groups="a").tables()["term_tests"]
    assert found["p"].isna().to_dict() == {"g": True, "x": False}


def test_the_first_page_has_the_same_interval_as_the_table_of_pairs():
    evidence = assessed("y ~ a * b + x")
    shift = next(each for each in evidence.associations if each.variable == "a").typical
    pair = of_a(evidence.tables()["pairwise"]).set_index(["start", "end"]).loc[shift[:2]]
    assert pair[ENDS].tolist() == pytest.approx(shift.change[:3])


def test_treatments_that_the_selection_drops_are_still_tested():
    plan = pd.MultiIndex.from_product([[*"abc"], ["no", "yes"], range(8)], names=["seed", "water", "plot"])
    data = plan.to_frame(index=False).drop(columns="plot")
    data["y"] = 20.5 + 3 * (data["seed"] == "b") + np.random.default_rng(2).normal(size=len(data))
    found = qr.assess(qr.compete(data, "y"), quick=True).tables()["term_tests"]
    assert found["in_model"].to_dict() == {"seed": True, "water": False, "seed:water": False}
    one, both, crossed = (smf.ols(f"y ~ seed {rest}", data).fit() for rest in ("", "+ water", "* water"))
    assert found["p"][1:].tolist() == pytest.approx([both.compare_f_test(one)[1], crossed.compare_f_test(both)[1]])


def test_a_smooth_peak_has_fiellers_interval():
    (interval,) = assessed("y ~ z + I(z**2)").associations[0].turn_intervals.values()
    assert interval == pytest.approx(R["fieller"], abs=0.01)


def test_a_corner_is_placed_by_a_step_added_there():
    random = np.random.default_rng(0)
    data = pd.DataFrame({"x": random.uniform(0, 10, 200)})
    data["y"] = -abs(data["x"] - 4) + random.normal(0, 0.5, 200)
    evidence = assessed(formula := "y ~ x + np.maximum(x - 4, 0)", data)
    step = smf.ols(f"{formula} + I(1.0 * (x > 4))", data).fit().conf_int().iloc[-1]
    expected = 4 - step / evidence.model.coefficients["estimate"].iloc[-1]
    assert evidence.associations[0].turn_intervals[4] == pytest.approx(sorted(expected), abs=1e-3)


def test_rows_are_described_by_the_subjects_levels_with_their_weights_and_gaps():
    data = DATA.assign(x=DATA["x"].mask(DATA.index < 7))
    found, used = assessed("y ~ a + b + x", data, effect="b", sampling_weights="w").description, data.dropna()
    columns, old = {each.column: each for each in found.columns}, used[used["b"] == "old"]
    assert found.groups == used["b"].value_counts().to_dict()
    assert {name: each.missing for name, each in columns.items()} == {"y": 0, "x": 7, "a": 0}
    assert columns["x"].moments[2].mean == pytest.approx(np.average(old["x"], weights=old["w"]))
    share = old["w"][old["a"] == "c"].sum() / old["w"].sum()
    assert columns["a"].counts["c"][2] == pytest.approx(((old["a"] == "c").sum(), share))


def test_frequencies_are_described_as_the_rows_that_they_stand_for():
    data = DATA.assign(n=(DATA["w"] * 1000).round())
    (y, _), rows = assessed("y ~ x", data, frequencies="n").description.columns, data["y"].repeat(data["n"])
    assert [*y.moments[0], *y.quantiles] == pytest.approx(rows.agg(["mean", "std", "min", "median", "max"]).tolist())


def test_a_peak_of_a_shape_that_no_candidate_has_is_covered():
    random, covered = np.random.default_rng(0), 0
    for x in random.uniform(0.5, 10, (12, 200)):
        data = pd.DataFrame({"x": x, "y": 5 * x * np.exp(-x / 4) + random.normal(size=len(x))})
        (low, high), *_ = qr.assess(qr.compete(data, "y"), quick=True).associations[0].turn_intervals.values()
        covered += low <= 4 <= high < low + 4
    assert covered >= 10
