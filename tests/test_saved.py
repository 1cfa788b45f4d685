import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.families.registry import FAMILIES
from quasireport.saved import to_json

FORMAT_1 = Path(__file__).parent / "frozen" / "format-1.json"
FORMAT_3 = sorted(FORMAT_1.with_name("format-3").glob("*.json"))


def round_trip(model, folder, **options):
    path = folder / "result.json"
    path.write_text(to_json(model), encoding="utf-8")
    return qr.load(path, **options)


def test_the_documented_keys(steam_contest):
    record = json.loads(to_json(steam_contest.choose(max_nonlinearity=0.1), steam_contest))
    assert [record[key] for key in ("format", "rows_used", "models", "exact")] == [3, 25, 81, True]
    assert (len(record["candidates"]), len(record["front"])) == (18, 7)
    assert record["candidates"][0].keys() >= {"variable", "transform", "nonlinearity"}
    chosen = record["chosen"]
    assert chosen == record["front"][2]
    assert chosen.keys() >= {"formula", "r2", "adj_r2", "aic", "aicc", "bic", "nonlinearity"}
    assert [round(term["estimate"], 6) for term in chosen["coefficients"]] == [10.165667, -1.040727, 3.305233]
    effects = [(effect["variable"], effect["transform"], round(effect["slope"], 6)) for effect in chosen["effects"]]
    assert effects == [("temperature", "sqrt", -0.074027), ("working_days", "2^(0.05x)", 0.207969)]


def test_a_file_of_format_1_still_predicts_what_r_does(r_values):
    predicted = qr.load(FORMAT_1).predict(pd.DataFrame(r_values["new"]))
    np.testing.assert_allclose(predicted[["prediction", "lower", "upper"]], r_values["weighted"]["prediction"])


@pytest.mark.parametrize("kind", ["recommendation", "formula", "binomial"])
def test_files_of_format_2_still_predict_what_statsmodels_does(plots, kind):
    path = FORMAT_1.with_name(f"format-2-{kind}.json")
    exponent = (plots.rain - plots.rain.median()).abs() / 200 + np.log(plots.dose) * (1 + (plots.soil == "clay")) / 2
    good = (plots.crop > plots.crop.median()) ^ (plots.index % 5 == 0)
    table = plots.assign(grown=np.exp(exponent + plots.crop / 50), wet=plots.rain / plots.area, good=good.astype(int))
    terms = json.loads(path.read_text(encoding="utf-8"))["chosen"]["formula"].partition("~")[2]
    predicted = qr.load(path).predict(plots)
    if kind == "recommendation":
        medians = np.exp(smf.ols(f"np.log(grown) ~ {terms}", table).fit().fittedvalues)
        np.testing.assert_allclose(predicted["prediction"], medians * table.grown.sum() / medians.sum())
    else:
        fitted = smf.ols(f"crop ~ {terms}", table) if kind == "formula" else smf.logit(f"good ~ {terms}", table)
        np.testing.assert_allclose(predicted["prediction"], fitted.fit().predict(table), rtol=1e-6)


@pytest.mark.parametrize("path", FORMAT_3, ids=lambda path: path.stem)
def test_files_of_format_3_still_predict_what_their_fits_did(path):
    new, recorded = (pd.read_csv(path.with_name(name)) for name in ("new-rows.csv", "predictions.csv"))
    recorded = recorded[recorded.pop("model") == path.stem]
    np.testing.assert_allclose(qr.load(path).predict(new[:4])[recorded.columns], recorded, rtol=1e-8)
    assert json.loads(path.read_bytes())["format"] == 3
    assert qr.validate(path, new).rows_used == len(new)


def test_every_family_has_a_frozen_file():
    assert {type(qr.load(path).family) for path in FORMAT_3} >= {type(family) for family in FAMILIES}


@pytest.mark.parametrize(
    "make",
    [
        lambda d: qr.compete(d, "crop", weights="area", response_transform="ln", covariance="HC3").choose(),
        lambda d: qr.compete(d, "crop", columns={"dose": {"shift": -9}}).pick(
            {"dose": "exp(-4u)", "rain": "2^(0.01x)"}
        ),
        lambda d: qr.compete(d, "crop").pick({"dose": "x^-0.5 + x^-0.5*ln", "rain": None}),
        lambda d: qr.compete(d, "crop", robust="huber").choose(),
        lambda d: qr.fit("np.sqrt(crop) ~ dose + I(dose**2) + I(dose**3) + log(rain) + C(soil, Sum)", d),
        lambda d: qr.fit(
            "np.log1p(crop) ~ np.log10(dose) + I(rain / 10) + I((rain - 500)**2) + I(2 / np.sqrt(area))", d
        ),
        lambda d: qr.fit("crop ~ log(dose) + I(log(dose)**2) + I(rain**(1/3) * log(rain)) + sqrt(3 * (area + 1))", d),
        lambda d: qr.fit("crop ~ 0 + dose + I(1 / rain)", d),
    ],
)
def test_a_saved_model_predicts_as_the_live_one(plots, tmp_path, make):
    model = make(plots)
    new = pd.concat([plots, plots[:3].assign(dose=[90, np.nan, 0.5], soil=["clay", "sand", "peat"])])
    saved, live = round_trip(model, tmp_path).predict(new), model.predict(new)
    np.testing.assert_allclose(saved.iloc[:, :3], live.iloc[:, :3], rtol=1e-9)
    assert list(saved["flag"] != "") == list(live["flag"] != "")


def test_a_perfect_fit_is_strict_json():
    record = json.loads(to_json(qr.fit("y ~ x", {"x": [1, 2, 4], "y": [2, 4, 8]})), parse_constant=pytest.fail)
    assert record["chosen"]["aic"] is None


def test_what_a_file_cannot_hold_is_explained(plots, tmp_path):
    model = qr.compete(plots, "crop", "dose", transforms=[np.log1p]).choose()
    with pytest.raises(qr.InputError, match="functions="):
        round_trip(model, tmp_path)
    loaded = round_trip(model, tmp_path, functions={"log1p": np.log1p})
    np.testing.assert_allclose(loaded.predict(plots)["prediction"], model.fitted)


def test_text_in_a_file_is_never_evaluated(plots, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    record = json.loads(FORMAT_1.read_text(encoding="utf-8"))
    record["chosen"]["formula"] = f"crop ~ {code}"
    (tmp_path / "formula.json").write_text(json.dumps(record))
    assert qr.load(tmp_path / "formula.json").predict(plots)["prediction"].notna().all()
    record["prediction"]["terms"][0]["transform"] = code
    (tmp_path / "transform.json").write_text(json.dumps(record))
    with pytest.raises(qr.InputError, match="no transform"):
        qr.load(tmp_path / "transform.json")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:200], "not JSON"),
        (lambda text: "[1]", "not a quasireport result"),
        (lambda text: '{"format": 4}', "Upgrade"),
        (lambda text: text.replace('"params"', '"parameters"'), "damaged"),
        (lambda text: text.replace('"loam",', ""), "damaged"),
    ],
)
def test_a_spoiled_file(tmp_path, spoil, message):
    (tmp_path / "result.json").write_text(spoil(FORMAT_1.read_text(encoding="utf-8")), encoding="utf-8")
    with pytest.raises(qr.InputError, match=message):
        qr.load(tmp_path / "result.json")
