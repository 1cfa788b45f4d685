"""A formula from a file or a flag runs no code, and cannot ask for more than the limits allow."""

import contextlib
import random
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import quasireport as qr

WRITES = "I(dose + 0*open('marker.txt','w').write('ran'))"


def test_a_study_runs_no_code(plots, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    plots.to_csv("plots.csv", index=False)
    (tmp_path / "study.toml").write_text(f'data = "plots.csv"\nresponse = "crop"\nchallengers = ["crop ~ {WRITES}"]')
    study = qr.Study.load("study.toml")
    for run in (study.compete, lambda: study.fit(f"crop ~ {WRITES}")):
        with pytest.raises(qr.InputError, match=r"at character \d+ .*no function"):
            run()
    assert not (tmp_path / "marker.txt").exists()


def test_a_python_caller_keeps_their_functions(plots):
    def saturation(x):
        return x / (x + 3)

    assert qr.compete(plots, "crop", challengers=["crop ~ saturation(dose)"]).challengers[0].r2 > 0
    with pytest.raises(qr.InputError, match="no function 'saturation'"):
        qr.fit("crop ~ saturation(dose)", plots, namespace={})


@pytest.mark.parametrize(
    ("right", "message"),
    [
        ("f0*f1*f2", "8,000,000 coefficients, and the limit is 1,000"),
        ("f0:f1:f2", "limit is 1,000"),
        (":".join(f"I(x > {cut / 40})" for cut in range(30)), "limit is 1,000"),
        ("*".join(f"I(x + {shift})" for shift in range(30)), "more than 1,000 terms"),
        ("(" + "+".join(f"I(x + {shift})" for shift in range(30)) + ")**15", "more than 1,000 terms"),
        ("bs(x, df=5000)", "from 0 to 1,000"),
        ("cr(x, 10**9)", "from 0 to 1,000"),
        ("bs(x, df=900, degree=800)", "from 0 to 10"),
        ("te(cr(x, df=40), cr(x, df=40), cr(x, df=40))", "from 1 to 1,000"),
        ("C(f0, bs(x, df=4))", "takes one column"),
        ("C(x * 1, Poly)", "limit is 1,000"),
        ("pd.cut(x, 10**9)", "from 1 to 200"),
        ("I(" * 5000 + "x" + ")" * 5000, "cannot be read"),
        ("+".join(["x"] * 5000), "too many terms"),
    ],
    ids=lambda text: text[:30],
)
def test_too_wide_a_design_is_refused_before_it_is_built(right, message):
    rng = np.random.default_rng(0)
    data = pd.DataFrame({f"f{i}": rng.integers(0, 200, 3000) for i in range(3)}).map("level {}".format)
    data = data.assign(x=rng.random(3000), y=rng.random(3000))
    qr.fit("y ~ cr(x, df=3) - 1", data)
    tracemalloc.start()
    try:
        with pytest.raises(qr.InputError, match=message):
            qr.fit(f"y ~ {right}", data, namespace={})
        assert tracemalloc.get_traced_memory()[1] < 30e6
    finally:
        tracemalloc.stop()


def test_random_formulas_fit_or_are_explained(plots):
    rng = random.Random(0)
    atoms = ["dose", "rain", "soil", "area", "dose", "3", "0", "1", "-2.5", "'clay'", "[2, 5]", "Sum", "None", "df=4"]
    functions = [
        "I",
        "I",
        "C",
        "C",
        "bs",
        "cr",
        "cc",
        "te",
        "center",
        "scale",
        "np.log",
        "Treatment",
        "Poly",
        "pd.cut",
        "np.where",
        "lag",
        "np.mean",
    ]

    def piece(depth):
        if depth == 0 or rng.random() < 0.3:
            return rng.choice(atoms)
        if rng.random() < 0.5:
            return f"({piece(depth - 1)} {rng.choice([*'++*:/->', '**', '=='])} {piece(depth - 1)})"
        return f"{rng.choice(functions)}({', '.join(piece(depth - 1) for _ in range(rng.choice([1, 1, 2, 3])))})"

    fitted = 0
    for _ in range(700):
        with contextlib.suppress(qr.InputError):
            model = qr.fit(f"{rng.choice(['crop'] * 4 + [piece(2)])} ~ {piece(2)}", plots, namespace={})
            assert 0 <= model.r2 <= 1 + 1e-9
            fitted += 1
    assert fitted > 50
