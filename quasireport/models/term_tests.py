"""Type II tests of whole terms, as R's `car::Anova` makes them from the coefficients and their covariance.

A term is all the columns of one predictor, such as a factor's levels or a curve's pieces, or all those of one
interaction. It is tested after every other term but those that contain it, so no coding of a factor changes the result.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy.linalg import null_space

from quasireport.arrays import Floats
from quasireport.families.common.fit import JointTest
from quasireport.models.fitted import FittedDesign


class TermTest(NamedTuple):
    parts: tuple[tuple[str, ...], ...]
    """What the term crosses: each part is a predictor, or the several of an expression such as a ratio."""
    test: JointTest
    in_model: bool = True


def type_two_tests(model: FittedDesign) -> tuple[TermTest, ...]:
    """Single predictors first. A term has no test if there are too few clusters to estimate its covariance."""
    design, fit = model.design, model.fit
    terms: dict[frozenset[tuple[str, ...]], list[int]] = {}
    for place, coefficient in enumerate(design.coefficients):
        if coefficient.variables:
            terms.setdefault(frozenset(coefficient.parts), []).append(place)
    # Without an intercept some term holds the constant, which is no part of its hypothesis.
    hidden = fit.centred and not design.has_intercept
    constant = np.linalg.lstsq(model.basis(), np.ones(len(model.sample)))[0] if hidden else np.zeros(len(fit.params))

    def restrictions(places: list[int]) -> Floats:
        rows = design.to_terms[places]
        rows = np.linalg.qr((rows / np.abs(rows).max(axis=1, keepdims=True)).T)[0].T
        holds_constant = np.linalg.norm(rows @ constant) > 1e-8 * np.linalg.norm(constant)
        return null_space((rows @ constant)[None]).T @ rows if holds_constant else rows

    found = []
    for term, own in sorted(terms.items(), key=lambda item: len(item[0])):
        higher = [place for other, places in terms.items() if term < other for place in places]
        rows = restrictions(own + higher)
        if higher and np.isfinite(fit.covariance).all():  # the part that is uncorrelated with the higher terms
            rows = null_space(restrictions(higher) @ fit.covariance @ rows.T).T @ rows
        if (test := fit.joint_test(rows)).df != len(rows) or len(rows) > len(own):
            test = JointTest(math.nan, len(own), math.nan, math.nan)
        found.append(TermTest(design.coefficients[own[0]].parts, test))
    return tuple(found)
