"""New errors are held against the review's held-out error, and not against the smaller one of the fit."""

import json

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.saved import to_json


def rows(seed, noise):
    random = np.random.default_rng(seed)
    x = random.uniform(0, 10, 500)
    return pd.DataFrame({"x": x, "y": x + noise * random.normal(size=500)})


def test_errors_as_large_as_the_held_out_ones_pass(tmp_path):
    model, new, path = qr.fit("y ~ x", rows(1, noise=1)), rows(2, noise=1.6), tmp_path / "result.json"
    reviewed = {"evidence": {"validation": {"scores": [{"rmse": 1.6, "mae": 1.3, "r2": 0.7}]}}}
    path.write_text(json.dumps(json.loads(to_json(model)) | reviewed))
    unreviewed, found = qr.validate(model, new).checks["error"], qr.validate(path, new)
    assert unreviewed.failed
    assert not found.checks["error"].failed
    assert found.checks["error"].size == pytest.approx(found.rmse / 1.6, rel=0.01)
