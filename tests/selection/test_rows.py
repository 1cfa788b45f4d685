import numpy as np
import pandas as pd
import pytest

import quasireport as qr
from quasireport.selection.rows import Rows


def test_a_wide_design_that_is_factored_in_parts_gives_the_fit_of_statsmodels():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 9, (600, 2)), columns=["a", "b"])
    table["y"] = table.a * table.b + random.normal(size=600)
    for name, count in (("f", 25), ("g", 25), ("h", 2)):
        codes = random.integers(count, size=600)
        table[name], table["y"] = [f"L{code}" for code in codes], table.y + 3 * random.normal(size=count)[codes]
    table["y"] += 4 * table.a * (table.h == "L1")
    model = qr.compete(table, "y", response_transform="none").choose()
    assert len(model.interactions) == 2

    fit, basis = Rows(model.sample).projection(model.design), model.basis()
    assert not np.array_equal(fit.columns.order, np.arange(model.design.width))
    assert fit.params == pytest.approx(model.fit.params, abs=1e-7)
    assert fit.columns.vectors @ fit.columns.triangle == pytest.approx(basis[:, fit.columns.order], abs=1e-9)
    assert fit.columns.leverage == pytest.approx(np.einsum("ij,ji->i", basis, np.linalg.pinv(basis)))
    assert fit.columns.determines(basis).all()


def test_a_design_that_is_factored_from_the_searchs_cross_products_gives_the_same_fit():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.uniform(1, 9, (400, 80))).add_prefix("x").assign(w=random.uniform(1, 3, 400))
    table["y"] = table.filter(like="x").sum(axis=1) + (table.x0 - 5) ** 2 + random.normal(size=400)
    contest = qr.compete(table, "y", weights="w", interactions=False, budget=1)
    model = contest.choose()
    assert "pool" in contest.rows.shared and model.design.width > 80

    fit, weighted = contest.rows.projection(model.design), model.basis() * np.sqrt(table.w.to_numpy())[:, None]
    assert fit.params == pytest.approx(model.fit.params, abs=1e-7)
    assert fit.columns.leverage == pytest.approx(np.einsum("ij,ji->i", weighted, np.linalg.pinv(weighted)))
