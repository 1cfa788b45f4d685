"""Every route to a model gives the same numbers, under any options and in any units."""

import html
import json
import random
import re
import unicodedata
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

# Each truth, and what the recommendation must then hold for the test to cover it.
TRUTHS = {
    "knot": (lambda t: 30 + 4 * np.maximum(t.x - 6, 0) + t.z, "maximum|minimum"),
    "jump": (lambda t: 30 + 9 * (t.dose > 0) + t.x + t.z, r"dose > 0"),
    "interaction": (lambda t: 30 + t.x * t.z + 2 * t.x * (t.kind == "b"), ":"),
    "logged": (lambda t: t.x / 2 + t.z / 4, r"^np.log\(y\)"),
    "peak": (lambda t: 60 - (t.x - 5) ** 2 + 4 * np.log(t.z), r"x\b.*\bx\b"),
}
UNITS = [(1, 1, 1), (1e7, 1e-3, 1), (1e-6, 1e5, 1e6), (1e9, 1, 1e-4)]
OPTIONS = [
    ["--weights w", "--weights 1/w**2"],
    ["--groups site", "--time day", "--covariance HC3", "--robust huber", "--robust mm --groups site"],
    ["--where w<1.9", "--drop-rows 3,50-52"],
    ["--derive r=w/z -x r"],
    ["--reference kind=c"],
]
RULES = ["--criterion r2 --transforms powers", "--max-nonlinearity 0.3 --two-terms", "--pick x=x^3 --pick z=x^-2"]
NUMBER = re.compile(r"-?\d[\d,]*\.?\d*(?:e[-+]?\d+)?")


def write_table(truth, units, seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.uniform(1, 9, (150, 2)), columns=["x", "z"])
    table = table.assign(dose=rng.uniform(1, 9, 150) * (rng.random(150) < 0.6), kind=rng.choice([*"abc"], 150))
    table = table.assign(w=rng.uniform(1, 2, 150), site=np.arange(150) // 5, day=rng.permutation(150))
    y = TRUTHS[truth][0](table) + rng.normal(0, 0.2, 150)
    table["y"] = np.exp(y) if truth == "logged" else y
    table[["x", "z", "y"]] *= np.array(units)
    table.to_csv("table.csv", index=False)


def shows(text, value, digits):
    return any(
        float(n.replace(",", "")) == pytest.approx(value, rel=10.0 ** (1 - digits)) for n in NUMBER.findall(text)
    )


def plain(markup):
    text = html.unescape(re.sub(r"<[^>]+>", " ", markup))
    return unicodedata.normalize("NFKC", re.sub("×10(?=[⁻⁰¹²³⁴-⁹])", "e", text)).replace("−", "-")


@pytest.mark.parametrize("seed", range(13))
def test_all_routes_agree(run, seed):
    rng, truth = random.Random(seed), [*TRUTHS][seed % len(TRUTHS)]
    write_table(truth, UNITS[seed % len(UNITS)], seed)
    flags = [rng.choice(choices) for choices in OPTIONS if rng.random() < 0.45]
    flags.append(RULES[seed % 3] if seed >= 10 else "--response-transform auto")
    study = " ".join(["table.csv -y y -x x -x z -x dose -x kind", *flags]).split()
    written = run("report", *study, "--quick", "--sections", "effects,reproduction", "-o", "r.html", "-o", "r.json")
    assert written.status == 0, written.err
    chosen, page = json.loads(Path("r.json").read_bytes())["chosen"], Path("r.html").read_text(encoding="utf-8")
    assert seed >= 10 or re.search(TRUTHS[truth][1], chosen["formula"])
    figures = pd.DataFrame(chosen["coefficients"])[["estimate", "std_error"]]

    names = {}
    exec(html.unescape(re.findall(r"<pre[^>]*><code[^>]*>(.*?)</code>", page, re.DOTALL)[-1]), names)
    model, rows = names["model"], names["model"].sample.data
    assert (model.formula, model.r2) == (chosen["formula"], chosen["r2"])
    assert_allclose(model.coefficients[figures.columns], figures, rtol=1e-12)

    terminal = run("compete", *study).out
    document = plain(re.search(r'<table[^>]*coefficients.*?</table>|id="[^"]*coefficients".*?</table>', page, re.S)[0])
    assert shows(terminal, model.r2, 4)
    for value in figures.to_numpy().ravel():
        assert shows(terminal, value, 4)
        assert shows(document, value, 2)

    unweighted, close = model.least_squares, {"rtol": 0, "atol": 1e-6 * model.sample.y.std()}
    pasted = smf.wls(model.formula, rows, weights=1 if model.sample.weights is None else model.sample.weights).fit()
    assert_allclose(pasted.fittedvalues, unweighted.fitted, **close)
    assert_allclose([pasted.rsquared, unweighted.result.rsquared], unweighted.r2, rtol=1e-8)
    assert_allclose(model.result.predict(rows), model.fitted, **close)
    assert_allclose(np.c_[model.result.params, model.result.bse], model.coefficients[figures.columns], rtol=1e-6)

    assert run("predict", "r.json", "table.csv", "-o", "p.csv").status == 0
    live, saved = model.predict(names["data"]), pd.read_csv("p.csv")
    assert_allclose(saved[["prediction", "lower", "upper"]], live[["prediction", "lower", "upper"]], rtol=1e-9)
    live = live.iloc[model.sample.rows - 1]
    centre, free = live.get("median", live.prediction).to_numpy(), (live.flag == "").to_numpy()
    assert free.mean() > 0.9
    assert_allclose(model.sample.response.modelled(centre)[free], model.fitted[free], **close)
