import json
import random

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

import quasireport as qr
from quasireport.saved import to_json


def saturation(x):
    return x / (x + 3)


def loaded(record, folder, **options):
    (folder / "result.json").write_text(record if isinstance(record, str) else json.dumps(record), encoding="utf-8")
    return qr.load(folder / "result.json", **options)


@pytest.mark.parametrize(
    "right",
    [
        "dose * rain * soil",
        "0 + soil:np.log(dose) + I(rain / area)",
        "bs(dose, df=5) + cr(rain, df=3, constraints='center') + standardize(area)",
        "te(cr(dose, df=3), cc(rain, df=3), constraints='center')",
        "C(soil, Helmert) * center(dose) + C(block, Poly)",
        "C(soil, [[1], [0], [-1]]) + C(block, Treatment(2)) + wet:dose",
        "I(soil == 'loam') + np.maximum(dose - 3.5, 0) + I(1.0 * (rain > 500)) + C(np.floor(area))",
        "pd.cut(dose, [0, 10, 20, 50]) + C(day) + np.where(wet, 'a', 'b')",
        "dose + I(dose**2) + I(dose**3) + Q('rain (mm)')",
        "center(saturation(dose))",
        "1",
    ],
)
def test_a_saved_formula_predicts_what_statsmodels_does(plots, tmp_path, right):
    data = plots.assign(block=plots.index % 4, wet=plots.index % 3 == 0, **{"rain (mm)": plots.rain})
    data["day"] = pd.to_datetime("2024-01-01") + pd.to_timedelta(plots.index % 2, "D")
    model, new = qr.fit(f"crop ~ {right}", data), data[5:12].assign(dose=data.dose[:7].to_numpy())
    predicted = loaded(to_json(model), tmp_path, functions={"saturation": saturation}).predict(new)
    expected = smf.ols(f"crop ~ {right}", data).fit().get_prediction(new).summary_frame()
    np.testing.assert_allclose(predicted[["prediction", "lower", "upper"]], expected.filter(regex="^mean$|obs"))


@pytest.mark.parametrize("left", ["np.log10(crop)", "np.log(crop / area)", "I(crop / area)", "np.arcsinh(crop)"])
def test_any_left_side_and_statistics_survive(plots, tmp_path, left):
    model = qr.fit(f"{left} ~ I(dose / dose.max()) * I(rain > rain.median()) + pd.qcut(area, 3) + soil", plots)
    new = plots[:4].assign(soil=["clay", "peat", None, "sand"], area=[1, 1, 1, 99])
    predicted = loaded(to_json(model), tmp_path).predict(new)
    pd.testing.assert_frame_equal(predicted, model.predict(new))
    assert list(predicted["prediction"].isna()) == [False, True, True, True]


@pytest.mark.parametrize(
    ("right", "message"),
    [("saturation(dose)", "functions="), ("dose.pow(2)", "holds Python"), ("dose.cummax()", "other rows")],
)
def test_what_a_file_cannot_hold_is_explained(plots, tmp_path, right, message):
    with pytest.raises(qr.InputError, match=message):
        loaded(to_json(qr.fit(f"crop ~ {right}", plots)), tmp_path)


@pytest.mark.parametrize(
    "code",
    [
        "dose + open('marker.txt', 'w').write('ran')",
        "dose / dose.max()",
        "lag(dose)",
        "bs(dose, df=10**6)",
        "bs(dose, knots=[], degree=10**6, lower_bound=0, upper_bound=99)",
        "dose * 9**9**9",
    ],
)
def test_a_file_runs_no_code_and_learns_nothing_from_new_rows(plots, tmp_path, monkeypatch, code):
    monkeypatch.chdir(tmp_path)
    record = json.loads(to_json(qr.fit("crop ~ dose", plots)))
    record["prediction"]["formula"]["expressions"]["dose"]["code"] = code
    with pytest.raises(qr.InputError, match="damaged"):
        loaded(record, tmp_path)
    assert not (tmp_path / "marker.txt").exists()


def test_any_damage_is_reported_or_harmless(plots, tmp_path):
    text, rng = to_json(qr.fit("crop ~ soil * bs(dose, df=3) + rain + I(rain**2)", plots)), random.Random(0)
    refused = 0
    for _ in range(300):
        record = json.loads(text)
        holder, key = record["prediction"], "formula"
        while isinstance(inner := holder[key], dict | list) and inner and rng.random() < 0.85:
            holder, key = inner, rng.choice([*inner] if isinstance(inner, dict) else range(len(inner)))
        holder[key] = rng.choice([None, -1, 0, 1.5, 10**9, 10**400, float("inf"), "x", [], {}, [[1]], True])
        try:
            assert len(loaded(record, tmp_path).predict(plots)) == len(plots)
        except qr.InputError:
            refused += 1
    assert refused > 150
