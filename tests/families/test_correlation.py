"""Whitening, against the closed form of an AR(1) covariance."""

import numpy as np

from quasireport.families.common.correlation import Correlation
from quasireport.sample import Table
from quasireport.sample.dependence import read_dependence


def test_whitened_errors_of_a_series_are_independent_with_one_variance_from_the_first_row_on():
    times, serial = np.random.default_rng(0).permutation(30), 0.8
    dependence = read_dependence(Table({"day": times}), np.arange(1, 31), None, "day")
    covariance = serial ** np.abs(times[:, None] - times) / (1 - serial**2)
    whitening = Correlation(serial).whiten(np.eye(30), dependence)
    np.testing.assert_allclose(whitening @ covariance @ whitening.T, np.eye(30), atol=1e-12)
