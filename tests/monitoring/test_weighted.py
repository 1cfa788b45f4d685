"""New rows are weighed as the study's own were."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.saved import to_json


def lines(seed):
    random = np.random.default_rng(seed)
    x = random.uniform(1, 5, 60)
    return pd.DataFrame({"x": x, "y": 2 * x + random.normal(size=60), "n": random.integers(0, 6, 60)})


def expanded(data):
    return data.loc[data.index.repeat(data["n"])].drop(columns="n")


def figures(found):
    return [found.rows_used, found.rmse, found.mae, found.bias, found.r2, found.coverage]


def test_a_saved_model_remembers_its_frequencies(tmp_path):
    (path := tmp_path / "model.json").write_text(to_json(qr.fit("y ~ x", lines(1), frequencies="n")))
    ours, theirs = qr.validate(path, lines(2)), qr.validate(qr.fit("y ~ x", expanded(lines(1))), expanded(lines(2)))
    assert figures(ours) == pytest.approx(figures(theirs))
    assert {name: check.p for name, check in ours.checks.items()} == pytest.approx(
        {name: check.p for name, check in theirs.checks.items()}
    )
    renamed = qr.validate(path, lines(2).rename(columns={"n": "count"}), frequencies="count")
    assert figures(renamed) == pytest.approx(figures(ours))
    assert qr.validate(path, expanded(lines(2))).new_rows.untied == ("n",)


@pytest.mark.parametrize("option", ["frequencies", "sampling_weights"])
def test_the_figures_are_weighted_averages(option):
    model, new = qr.fit("y ~ x", lines(1), **{option: "n * 1000000"}), lines(2)
    errors, found = new["y"] - model.predict(new)["prediction"], qr.validate(model, new)
    assert found.bias == pytest.approx(np.average(errors, weights=new["n"]))
    assert found.rmse == pytest.approx(np.average(errors**2, weights=new["n"]) ** 0.5)
    assert found.rows_used == (new["n"].sum() * 1000000 if option == "frequencies" else (new["n"] > 0).sum())
    assert 0.8 < found.coverage <= 1
