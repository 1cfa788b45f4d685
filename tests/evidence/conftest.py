import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def generated():
    """Makes tables in which y is `truth(table)` plus normal errors, and a and b run from 1 to 10."""

    def make(rows, truth=lambda t: 3 * np.log(t.a) + 0.5 * t.b, noise=0.5, seed=0):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.uniform(1, 10, (rows, 2)), columns=["a", "b"])
        return table.assign(y=truth(table) + rng.normal(0, noise, rows))

    return make


@pytest.fixture(scope="session")
def kinds():
    """The severity of each kind of finding."""
    return lambda evidence: {finding.kind: finding.severity for finding in reversed(evidence.findings)}
