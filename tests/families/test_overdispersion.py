"""The test of a negative binomial against a Poisson, whose null lies on the boundary."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.stats import chi2

import quasireport as qr


def test_the_p_value_is_half_that_of_the_chi_square():
    random = np.random.default_rng(3)
    data = pd.DataFrame({"x": random.normal(size=300)})
    data["y"] = random.poisson(np.exp(1 + 0.4 * data["x"]) * random.gamma(15, 1 / 15, 300))
    wider, poisson = (model("y ~ x", data).fit(disp=0) for model in (smf.negativebinomial, smf.poisson))
    statistic = 2 * (wider.llf - poisson.llf)
    assert statistic > 1
    found = qr.assess(qr.fit("y ~ x", data, family="poisson"), quick=True).diagnostics["overdispersion"]
    assert [found.statistic, found.p] == pytest.approx([statistic, chi2.sf(statistic, 1) / 2], rel=1e-3)
