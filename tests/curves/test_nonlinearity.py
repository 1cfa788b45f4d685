from decimal import Decimal, localcontext

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.integrate import quad

from quasireport.curves.nonlinearity import arc_nonlinearity, area_by_quadrature
from quasireport.curves.shape import turning_points
from quasireport.curves.transforms import Custom, Doubling, Exponential, Power

POWERS = [-2.0, -1.0, -0.5, 0.0, 0.5, 1.5, 2.0, 3.0]


def papers_formula(power, low, high):
    """The paper's closed form, in 80 digits so that its cancellation does no harm."""
    with localcontext(prec=80):
        a, b, p = Decimal(low), Decimal(high), Decimal(power)
        f = Decimal.ln if power == 0 else lambda x: x**p
        integral = {0: lambda x: x * x.ln() - x, -1: Decimal.ln}.get(power, lambda x: x ** (p + 1) / (p + 1))
        rise = f(b) - f(a)
        return float(abs((f(b) + f(a)) / rise - 2 * (integral(b) - integral(a)) / ((b - a) * rise)))


@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.sampled_from(POWERS), st.floats(-6, 9), st.floats(-9, 7))
def test_area_keeps_nine_digits_on_any_positive_range(power, magnitude, width):
    low = 10.0**magnitude
    high = low * (1 + 10.0**width)
    expected = papers_formula(power, low, high)
    assert Power(power).area(low, high).nonlinearity == pytest.approx(expected, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("power", "low", "high", "expected"),
    [(3.0, -1, 1, 0.25), (0.5, 0, 7, 1 / 3), (2.0, 0, 7, 1 / 3), (3.0, 0, 2, 0.5), (3.0, -2, 0, 0.5), (1.0, -3, 5, 0)],
)
def test_area_in_closed_form(power, low, high, expected):
    assert Power(power).area(low, high).nonlinearity == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize(
    ("transform", "low", "high"),
    [
        *[(Power(power), low, high) for power in (3.0, 5.0) for low, high in [(-1, 1.5), (-3, 1), (-1, 2), (-4, 3)]],
        (Power(3.0), -1e-9, 1),
        (Power(-1.0), -9, -2),
        (Power(2.0), -9, -2),
        (Power(0.0), 0.01, 50),
        (Exponential(-12.0, 2, 5), 2, 5),
        (Exponential(0.5, -1, 1), -1, 1),
        (Doubling(0.05), 11, 23),
        (Custom("tanh", np.tanh), -1, 3),
    ],
)
def test_area_and_direction_of_bend_match_adaptive_integration(transform, low, high):
    start, end = transform(np.array([low, high], dtype=float))

    def gap(u):
        return u - (transform(np.array([low + u * (high - low)]))[0] - start) / (end - start)

    unsigned = 2 * quad(lambda u: abs(gap(u)), 0, 1, epsabs=1e-13, epsrel=1e-12, limit=400)[0]
    expected = pytest.approx((unsigned, 2 * quad(gap, 0, 1, epsabs=1e-13)[0]), abs=2e-10)
    assert transform.area(low, high) == expected
    assert area_by_quadrature(transform, low, high) == expected


def test_arc_of_a_parabola_and_of_its_mirror_image():
    length = np.sqrt(5) / 2 + np.arcsinh(2) / 4
    expected = (length - np.sqrt(2)) / (2 - np.sqrt(2))
    assert arc_nonlinearity(np.square, 0, 3) == pytest.approx(expected, abs=1e-7)
    assert arc_nonlinearity(np.sqrt, 0, 3) == pytest.approx(expected, abs=1e-7)


def test_both_measures_tend_to_one_at_a_sharp_corner():
    assert Power(-2.0).area(1e-6, 1).nonlinearity > 0.9999
    assert 0.999 < arc_nonlinearity(Power(-2.0), 1e-6, 1) <= 1


def test_turning_points():
    assert turning_points(lambda x: x**3 - 3 * x, -2, 3) == pytest.approx((-1, 1), abs=1e-7)
    assert turning_points(lambda x: x**3, -1, 1) == ()
    assert turning_points(lambda x: x**2, 0, 1) == ()
