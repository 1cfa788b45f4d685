"""Whether two terms of one predictor do clearly better than one.

This is the closed test of the fractional-polynomial literature (Royston and Sauerbrei's function selection
procedure). With the model's other terms fixed, the best pair must beat no term (4 degrees of freedom), a straight
line (3) and the best single term (2), because each chosen transform counts as a parameter. The level is shared
equally among the predictors tested, so it limits the chance of any false alarm in a model.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

import numpy as np
from scipy.special import fdtrc

from quasireport.arrays import Floats, r_factor
from quasireport.contest.reduction import row_blocks
from quasireport.contest.refitting import Fitter
from quasireport.curves.term import Term
from quasireport.curves.transforms import IDENTITY, Power, RepeatedPower, Transform
from quasireport.models.effects import Effect
from quasireport.models.model import Model
from quasireport.sample import Column, Numeric, Sample
from quasireport.search import triangular_factor
from quasireport.terms.candidates import Candidates, shift_of
from quasireport.terms.design import Design
from quasireport.terms.specification import Specification

LEVEL = 0.05

# Two terms closer to proportional than this are one term, as far as the arithmetic can tell.
_DISTINCT = 1e-6


@dataclass(frozen=True, eq=False)
class TwoTermTest:
    """The closed test for one predictor. Every pair was tried, so `terms` is proven best given the other terms."""

    variable: str
    terms: tuple[Term, Term]
    pairs: int
    p_none: float
    p_linear: float
    p_single: float
    level: float
    """This predictor's share of the overall level."""
    r2_gain: float
    """Over the best single term."""
    base: Model
    _fitter: Fitter

    @property
    def p(self) -> float:
        return max(self.p_none, self.p_linear, self.p_single)

    @property
    def significant(self) -> bool:
        return self.p <= self.level

    @cached_property
    def model(self) -> Model:
        """The tested model with the pair in place of this predictor's term."""
        design = self.base.design
        assert isinstance(design, Specification)
        others = [term for term in design.terms if term.variable != self.variable]
        return self._fitter.model([*others, *self.terms], design.factors)

    @property
    def design(self) -> Design:
        return self.model.design

    @property
    def effect(self) -> Effect:
        """The pair's curve, with its turning points and the slope on each side."""
        return self.model.effects[self.variable]

    @property
    def rows_per_piece(self) -> list[int]:
        """How many rows support each piece of the curve."""
        x = self.base.sample.columns[self.variable]
        return np.histogram(x, [self.effect.low, *self.effect.turning_points, self.effect.high])[0].tolist()


def run_two_term_tests(model: Model, candidates: Candidates, fitter: Fitter) -> list[TwoTermTest]:
    """Test each numeric predictor that has four values or more and no forced transform, most significant first.

    One that the model dropped is tested too, since no single term can see a symmetric peak.
    """
    sample, design = model.sample, model.design
    assert isinstance(design, Specification)
    testable = [column for column in sample.numeric if _is_testable(sample, column)]
    tests = []
    for column in testable:
        others = tuple(term for term in design.terms if term.variable != column.name)
        if len(design.terms) - len(others) > 1 or model.fit.perfect:
            continue
        pool, singles, pairs = _pool(sample, column, candidates)
        layout = Specification((*others, *pool), design.factors)
        fixed = layout.width - len(pool)
        # A down-weighted row is worth less than a whole one.
        rows = len(sample) if sample.robustness is None else float(sample.robustness.sum())
        freedom = rows - fixed - 4
        if freedom < 1 or not pairs:
            continue
        factor = triangular_factor(row_blocks(sample, layout))
        rest = factor[fixed:, fixed:]
        rss = _residual_sums(rest, pairs)
        best = int(rss.argmin())
        if not math.isfinite(rss[best]):
            continue
        floor = sample.rounding_rss
        one = _residual_sums(rest, [(index,) for index in range(singles)])
        rivals = (float(rest[:, -1] @ rest[:, -1]), 4), (one[0], 3), (one.min(), 2)
        p = [
            float(fdtrc(df, freedom, max(r - rss[best], 0) / df / (max(rss[best], floor) / freedom)))
            for r, df in rivals
        ]
        first, second = (pool[index] for index in pairs[best])
        gain = float(one.min() - rss[best]) / sample.y_variation
        tests.append(
            TwoTermTest(
                variable=column.name,
                terms=(first, second),
                pairs=len(pairs),
                p_none=p[0],
                p_linear=p[1],
                p_single=p[2],
                level=LEVEL / len(testable),
                r2_gain=gain,
                base=model,
                _fitter=fitter,
            )
        )
    return sorted(tests, key=lambda test: (test.p, -test.r2_gain))


def _is_testable(sample: Sample, column: Numeric) -> bool:
    x = sample.columns[column.name]
    forced = sample.options.get(column.name, Column()).transform is not None
    return not forced and (len(np.unique(x[:1000])) >= 4 or len(np.unique(x)) >= 4)


def _pool(sample: Sample, column: Numeric, candidates: Candidates) -> tuple[list[Term], int, list[tuple[int, ...]]]:
    """The predictor's terms with x first, how many of them can stand alone, and the pairs to try."""
    name, shift = column.name, shift_of(sample, column.name)
    excluded = [entry for entry in candidates.exclusions if entry.variable == name]
    pool = [Term.monotone(name, IDENTITY, column.low, column.high, 0.0)]
    pool += [term for term in candidates.of(name) if term.curved]
    pool += [entry.term for entry in excluded if entry.term]
    singles = len(pool)

    def add(transform: Transform) -> bool:
        with np.errstate(all="ignore"):
            term = Term.of_any_shape(name, transform, column.low, column.high, shift)
        if 1e-290 < term.scale < 1e290:
            pool.append(term)
        return pool[-1] is term

    # In a pair a term may turn: x and x² are the natural pair on a range that spans zero.
    for entry in excluded:
        if entry.reason == "not_monotone":
            add(entry.transform)
    pairs: list[tuple[int, ...]] = list(combinations(range(len(pool)), 2))
    # An analyst's list for one column is all that it may take.
    if column.low + shift > 0 and sample.options.get(name, Column()).transforms is None:
        for index, term in enumerate(pool[:singles]):
            # x is never shifted, and with an intercept x + shift spans the same line.
            if isinstance(term.transform, Power) and add(RepeatedPower(term.transform.power)):
                pairs.append((index, len(pool) - 1))
    return pool, singles, pairs


def _residual_sums(factor: Floats, subsets: list[tuple[int, ...]]) -> Floats:
    """The RSS of the last column on each subset of the others, or infinity where they are not independent."""
    columns = np.array([(*subset, -1) for subset in subsets])
    stacked = factor.T[columns].transpose(0, 2, 1)
    diagonal = np.abs(np.diagonal(r_factor(stacked), axis1=1, axis2=2))
    lengths = np.linalg.norm(stacked[:, :, :-1], axis=1)
    independent = (diagonal[:, :-1] > np.maximum(_DISTINCT * lengths, 1e-9 * lengths.max())).all(axis=1)
    return np.where(independent, diagonal[:, -1] ** 2, np.inf)
