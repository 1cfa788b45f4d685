import numpy as np
import pytest

from quasireport import InputError
from quasireport.curves.catalogues import parse_catalogue, parse_transform
from quasireport.curves.transforms import Custom

POWERS = ["x", "x^-2", "x^-1", "x^-0.5", "sqrt", "x^2", "x^3", "ln"]


def names(request, low=1.0, high=9.0):
    return [transform.name for transform in parse_catalogue(request).offer(low, high)]


def test_the_three_catalogues():
    assert names("powers") == names("standard") == POWERS
    assert names("PAPER") == [*POWERS, "2^(0.05x)"]


@pytest.mark.parametrize(("low", "high"), [(0, 9), (-5, -1), (100, 124)])
def test_standard_adds_exponentials_where_powers_cannot_bend(low, high):
    rates = {f"exp({sign}{rate}u)" for sign in ("", "-") for rate in (0.5, 1.5, 4, 12)}
    assert set(names("standard", low, high)) == set(POWERS) | rates
    assert names("powers", low, high) == POWERS


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        *[("1/x", "x^-1"), ("X**2", "x^2"), ("log(x)", "ln"), ("x^0.5", "sqrt"), ("x^(1/2)", "sqrt")],
        *[("x^−2", "x^-2"), ("1/x^2", "x^-2"), (" x^1.5 ", "x^1.5"), ("exp(-4·u)", "exp(-4u)"), ("x^2*ln", "x^2*ln")],
    ],
)
def test_names_as_people_type_them(typed, name):
    assert parse_transform(typed).name == name
    assert parse_transform(name) == parse_transform(typed)


def test_lists_mix_names_catalogues_and_functions():
    assert names("x, ln,log") == ["x", "ln"]
    assert names(["powers", np.tanh, np.sqrt, {"soft": np.log1p}]) == [*POWERS, "tanh", "soft"]


@pytest.mark.parametrize(
    ("request_", "message"),
    [("sqr", "Did you mean 'sqrt'"), ("x^0", "constant"), ("", "empty"), ([3], "name or a function"),
     ("x^1e9", "too steep"), (["x", {"x": np.exp}], "Two different"), ("__import__('os')", "no transform")],
)  # fmt: skip
def test_bad_transforms(request_, message):
    with pytest.raises(InputError, match=message):
        parse_catalogue(request_)


@pytest.mark.parametrize(
    ("function", "obstacle"),
    [
        (np.arctan, None),
        (np.cbrt, None),
        (np.sin, "not_monotone"),
        (lambda x: np.maximum(x, 0), "not_monotone"),
        (lambda x: x + (x > 1), "jump"),
        (np.log, "not_finite"),
    ],
)
def test_admissibility_of_an_analysts_function(function, obstacle):
    with np.errstate(all="ignore"):
        assert Custom("f", function).obstacle(-2.0, 3.0) == obstacle
