import math

import pytest
from scipy.stats import studentized_range
from scipy.stats import t as student

from quasireport.families.common.tukey import tukey_critical, tukey_p


@pytest.mark.parametrize(("means", "df"), [(3, 1), (4, 2.5), (6, 17), (30, 2900), (200, 40), (5, math.inf)])
def test_it_is_scipys_studentised_range(means, df):
    for t in (0.5, 2.0, 4.5):
        assert tukey_p(t, means, df) == pytest.approx(studentized_range.sf(math.sqrt(2) * t, means, df), rel=1e-6)
    assert studentized_range.sf(math.sqrt(2) * tukey_critical(means, df), means, df) == pytest.approx(0.05)


def test_two_means_have_students_p_far_into_the_tail():
    assert tukey_p(-9.0, 2, 500) == pytest.approx(2 * student.sf(9.0, 500), rel=1e-5, abs=0)
    assert math.isnan(tukey_p(math.nan, 3, 10))
