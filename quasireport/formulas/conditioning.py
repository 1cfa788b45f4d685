"""A well-conditioned basis for a formula's columns, and the way back to the formula's own coefficients."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from quasireport.arrays import Floats, r_factor
from quasireport.errors import InputError
from quasireport.models.identification import require_independent
from quasireport.sample.sample import Columns, Numeric

# A column's residual on the earlier ones must be this share of its size, or under five digits survive rounding.
_PRECISE = 1e-11


class Polynomial(NamedTuple):
    """A predictor whose powers from 1 upwards are all in a model with an intercept."""

    variable: Numeric
    columns: list[int]
    """Where each power is in the design, the first power first."""

    @property
    def middle(self) -> float:
        return (self.variable.low + self.variable.high) / 2


class Spread(NamedTuple):
    """For each column: what to subtract, what to divide by, and its mean absolute value."""

    centre: Floats
    scale: Floats
    size: Floats

    @classmethod
    def of(cls, values: Floats, names: Sequence[str | None], *, centred: bool) -> "Spread":
        """If the columns are `centred`, the first is the intercept."""
        with np.errstate(all="ignore"):
            centre = values.mean(axis=0) if centred else np.zeros(len(names))
            centre[0] = 0
            spread = np.maximum(values.max(axis=0) - centre, centre - values.min(axis=0))
        if not spread.max() < 1e250:
            raise InputError(
                f"The values of '{names[spread.argmax()]}' are too large to compute with. Change its unit."
            )
        # Powers of two rescale without rounding, and a column that only rounding moves is constant.
        constant = spread <= 1e-15 * np.abs(centre) + 1e-250
        scale = np.where(constant, np.inf, np.exp2(np.ceil(np.log2(np.where(constant, 1, spread)))))
        return cls(centre, scale, np.array([np.abs(column).mean() for column in values.T]))


@dataclass(frozen=True, eq=False)
class Conditioner:
    """Takes polynomials from the middle of their range, then centres, scales and orthonormalises every column.

    The square of a time stamp has lost its curvature to rounding before any fit begins, hence the first step.
    """

    polynomials: tuple[Polynomial, ...]
    centre: Floats
    scale: Floats
    triangle: Floats

    @classmethod
    def fitted(
        cls, values: Floats, columns: Columns, names: Sequence[str | None], polynomials: tuple[Polynomial, ...]
    ) -> "Conditioner":
        """`names` has None for the intercept."""
        with np.errstate(all="ignore"):
            values = _recentred(values, columns, polynomials)
        spread = Spread.of(values, names, centred=names[0] is None)
        factor = r_factor((values - spread.centre) / spread.scale) / math.sqrt(len(values))
        return cls.from_factor(factor, spread, names, polynomials)

    @classmethod
    def from_factor(
        cls, triangle: Floats, spread: Spread, names: Sequence[str | None], polynomials: tuple[Polynomial, ...]
    ) -> "Conditioner":
        """`triangle` has the mean cross-products of the columns, once they are centred and scaled."""
        centre, scale, size = spread
        require_independent(triangle, names, tolerance=1e-12)
        triangle = triangle * np.sign(np.diag(triangle))[:, None]
        if names[0] is None:
            triangle[0] = np.eye(len(names))[0]

        drowned = np.diag(triangle) * scale < _PRECISE * size
        if drowned.any():
            raise InputError(
                f"What '{names[int(drowned.argmax())]}' adds to the other terms is lost in rounding. Subtract a "
                "typical value from its variable first, as in I((x - 2000)**2), or leave the term out."
            )
        return cls(polynomials, centre, scale, triangle)

    def basis(self, values: Floats, columns: Columns) -> Floats:
        """From the formula's own columns for these rows."""
        scaled = (_recentred(values, columns, self.polynomials) - self.centre) / self.scale
        return solve_triangular(self.triangle, scaled.T, trans="T", overwrite_b=True, check_finite=False).T

    @cached_property
    def to_terms(self) -> Floats:
        mapping = solve_triangular(self.triangle, np.eye(len(self.triangle))) / self.scale[:, None]
        mapping[0] -= self.centre @ mapping
        expansion = np.eye(len(mapping))
        for polynomial in self.polynomials:
            places = [0, *polynomial.columns]
            for power in range(1, len(places)):
                for lower in range(power):
                    share = math.comb(power, lower) * (-polynomial.middle) ** (power - lower)
                    expansion[places[lower], places[power]] = share
        return expansion @ mapping


def _recentred(values: Floats, columns: Columns, polynomials: Sequence[Polynomial]) -> Floats:
    values = values.copy(order="F")
    for polynomial in polynomials:
        power = offset = columns[polynomial.variable.name] - polynomial.middle
        for column in polynomial.columns:
            values[:, column], power = power, power * offset
    return values
