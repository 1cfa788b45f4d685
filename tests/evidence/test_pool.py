import numpy as np
import pytest
from numpy.testing import assert_allclose

import quasireport as qr
from quasireport.contest.one_standard_error import leave_one_out
from quasireport.evidence import Resampling
from quasireport.evidence.pool import Stock, least_squares
from quasireport.evidence.units import find_cells, find_units


def stock_of(contest, most=None):
    cells = find_cells(find_units(contest.linear, Resampling()), most, np.random.default_rng(0))
    return Stock(contest, (), cells), cells


@pytest.mark.parametrize(("rows", "most"), [(12, None), (300, None), (12_000, 100)])
def test_a_resample_keeps_the_digits_of_a_nearly_perfect_fit(generated, rows, most):
    table = generated(rows, noise=1e-7).assign(w=np.linspace(1, 3, rows))
    contest = qr.compete(table, "y", weights="w")
    stock, cells = stock_of(contest, most)
    counts = np.random.default_rng(1).poisson(1.5, cells.count).astype(float)
    columns = np.array([0, *(1 + contest.front_ranking.choices[-1])])
    factor = stock.pool.factor(counts)
    residual = factor[:, -1] - factor[:, columns] @ least_squares(factor, columns)
    expected = qr.fit("y ~ np.log(a) + b", table.assign(w=table.w * counts[cells.of_row]), weights="w")
    assert residual @ residual == pytest.approx(expected.fit.rss, rel=1e-5, abs=0)


def test_a_panel_reproduces_the_errors_of_all_rows(generated):
    table = generated(40_000, noise=0)
    table["y"] += np.random.default_rng(1).standard_t(3, len(table))
    table.loc[5, "b"] = 300  # one row of high leverage, which a plain sample would miss
    contest = qr.compete(table, "y")
    stock, cells = stock_of(contest, 100)
    panel = stock.panel(np.ones(cells.count, dtype=bool), np.random.default_rng(2))
    found = leave_one_out(contest.problem, contest.front_ranking.choices, [panel.values], None, panel.stands_for)
    exact = contest.leave_one_out
    assert len(panel.values) < 4_200
    assert_allclose(found.mean / found.mean[0], exact.mean / exact.mean[0], rtol=1e-4)
    assert_allclose(found.std_error / found.mean, exact.std_error / exact.mean, rtol=0.03)
    assert found.chosen == exact.chosen
