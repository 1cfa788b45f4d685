"""A replicate of many rows borrows the cross-products of its curves, and chooses as it would with its own."""

import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.evidence.resampling.stability import Bootstrap
from quasireport.selection import working


@pytest.mark.parametrize("options", [{}, {"status": "status"}, {"matched": "set"}], ids=["yes/no", "cox", "matched"])
def test_borrowed_products_give_the_same_draws(options, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(1, 20, (3000, 2)), columns=["a", "b"])
    times = rng.exponential(np.exp(2 + 0.05 * table["b"]) / table["a"])
    table["y"] = times.clip(max=3) if "status" in options else times < 1
    for option, name in options.items():
        table[name] = times < 3 if option == "status" else np.arange(3000) // 5

    bootstrap = Bootstrap(qr.assess(qr.compete(table, "y", **options))._resampler)

    def slopes():
        shapes = [bootstrap.draw(index).shapes for index in range(40)]
        return [[each[name].slope for name in "ab"] for each in shapes]

    borrowed, redrawn = [], working.Rows.redrawn
    monkeypatch.setattr(working.Rows, "redrawn", lambda *rows: borrowed.append(1) or redrawn(*rows))
    monkeypatch.setattr(working, "_LEAST_WORK_TO_BORROW", 0)
    quick = slopes()
    assert len(borrowed) >= 80  # once to draw the outcomes, and again for each borrowing
    monkeypatch.setattr(working, "_LEAST_WORK_TO_BORROW", np.inf)
    assert np.isclose(quick, slopes(), rtol=0.01).all(axis=1).mean() >= 0.9
