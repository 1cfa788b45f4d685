import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.sample import SampleRequest, Table, build_sample


def sample_of(data, response="crop", **request):
    return build_sample(Table(data), SampleRequest(response=response, **request))


def redundant(sample):
    return {entry.column: set(entry.others) for entry in sample.left_out if entry.reason == "redundant"}


@pytest.fixture
def derived(plots):
    return plots.assign(
        total=plots.dose + 2 * plots.rain,
        acres=plots.area * 2.471,
        sandy=(plots.soil == "sand") * 1,
        farm=plots.soil + np.tile(["1", "1", "2", "2"], 15),
    )


def test_redundant_columns_are_left_out_with_what_determines_them(derived):
    contest = qr.compete(derived, "crop", transforms="x", criterion="r2", independent=True)
    assert redundant(contest.sample) == {
        "total": {"dose", "rain"},
        "acres": {"area"},
        "sandy": {"farm"},
        "soil": {"farm"},
    }
    assert contest.choose().r2 == pytest.approx(smf.ols("crop ~ dose + rain + area + farm", derived).fit().rsquared)


def test_one_error_names_all_that_were_chosen(derived):
    with pytest.raises(qr.InputError, match=r"'soil' is determined exactly by 'farm'; 'total' .* 'dose' and 'rain'\."):
        qr.compete(derived, "crop", ["soil", "farm", "dose", "rain", "total"])


def test_others_give_way_to_a_column_that_is_kept(derived):
    assert redundant(sample_of(derived, keep=["acres"]))["area"] == {"acres"}


def test_a_formula_or_a_forced_transform_may_use_a_sum_beside_its_parts(derived):
    assert len(qr.fit("crop ~ dose + rain + np.log(total)", derived).coefficients) == 4
    assert "total" in sample_of(derived, columns={"total": {"transform": "ln"}}).predictors


@pytest.mark.parametrize("predictors", [None, ["garage", "finish", "x"]])
@pytest.mark.parametrize("dtype", [object, "str", "string", "category"])
def test_a_factor_that_overlaps_another_loses_only_what_it_must(tmp_path, predictors, dtype):
    random = np.random.default_rng(0)
    garage = random.choice(["attached", "built-in", "detached", "none"], 80)
    finish = np.where(garage == "none", "no garage", random.choice(["fine", "rough"], 80))
    data = pd.DataFrame({"garage": garage, "finish": finish, "x": random.normal(size=80)})
    data["y"] = data.x + (garage == "none") - 2 * (finish == "rough") + random.normal(size=80)
    design = np.c_[pd.get_dummies(data[["garage", "finish"]]), data.x].astype(float)
    expected = design @ np.linalg.lstsq(design, data.y, rcond=None)[0]
    data = data.astype({"garage": dtype, "finish": dtype})

    contest = qr.compete(data, "y", predictors, transforms="x", criterion="r2")
    model = contest.choose()
    assert [(f.aliased, f.aliased_by) for f in contest.sample.factors] == [((), ()), (("no garage",), ("garage",))]
    refit = smf.ols(model.formula, data).fit()
    np.testing.assert_allclose(refit.params, model.result.params)
    qr.Report(contest, model, quick=True).save(tmp_path / "fit.json")
    again = qr.fit(model.formula, data)
    for fitted in (
        refit.predict(data),
        *(m.predict(data).prediction for m in (model, again, qr.load(tmp_path / "fit.json"))),
    ):
        np.testing.assert_allclose(fitted, expected)


@pytest.mark.parametrize("seed", range(20))
def test_what_is_kept_is_a_basis_of_all_the_columns(seed):
    random = np.random.default_rng(seed)
    rows = [60, 20_000][seed % 2]
    cell = random.integers(0, 12, rows)
    cell[-1] = 12  # a level too rare for any subsample
    data = pd.DataFrame({f"f{k}": random.choice(list("abcde"), 13)[cell] for k in range(4)})
    data["u"], data["v"] = random.normal(size=(2, rows))
    data = data.assign(w=data.u - 3 * data.v + 1000, z=random.normal(size=13)[cell], y=random.normal(size=rows))
    sample = sample_of(data, "y")
    kept = pd.get_dummies(pd.DataFrame(sample.columns), columns=[f.name for f in sample.factors], drop_first=True)
    rank = np.linalg.matrix_rank(pd.get_dummies(data.drop(columns="y")).to_numpy(float))
    assert np.linalg.matrix_rank(kept.assign(one=1).to_numpy(float)) == kept.shape[1] + 1 == rank


def test_more_coefficients_than_rows():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(12, 21))).add_prefix("v").assign(g=list("abcd") * 3)
    sample = qr.compete(data, "v20", transforms="x").sample
    assert sample.predictors == ["v0", "v1", "v2", "v3", "v4"]
    assert [entry.reason for entry in sample.left_out] == ["too_many"] * 16
