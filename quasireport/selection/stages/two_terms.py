"""Whether two terms of one predictor do clearly better than one, and the stage that lets such pairs in.

This is the closed test of the fractional-polynomial literature (Royston and Sauerbrei's function selection
procedure). With the model's other terms fixed, the best pair must beat no term (4 degrees of freedom), a straight
line (3) and the best single term (2), because each chosen transform counts as a parameter. The level is shared
equally among the predictors tested, so it limits the chance of any false alarm in a model.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import fdtrc

from quasireport.arrays import Floats, r_factor
from quasireport.curves.nonlinearity import TIE
from quasireport.curves.term import Term
from quasireport.families.common.covariance import Covariance
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.models.effects import Effect
from quasireport.models.model import Model
from quasireport.selection.fitter import Fitter
from quasireport.selection.procedure import Selection
from quasireport.selection.rows import Rows
from quasireport.selection.stages.criterion import BestBy
from quasireport.terms.candidates import Candidates
from quasireport.terms.pairs import can_take_a_pair, find_pairs
from quasireport.terms.specification import Specification

LEVEL = 0.05

# Two terms closer to proportional than this are one term, as far as the arithmetic can tell.
_DISTINCT = 1e-6


@dataclass(frozen=True, eq=False)
class TwoTermTest:
    """The closed test for one predictor. Every pair was tried, so `terms` is proven best given the other terms."""

    variable: str
    terms: tuple[Term, ...]
    pairs: int
    p_none: float
    p_linear: float
    p_single: float
    level: float
    """This predictor's share of the overall level."""
    r2_gain: float
    """The R² that the pair adds to the best single term."""
    base: Specification
    _fitter: Fitter

    @property
    def p(self) -> float:
        return max(self.p_none, self.p_linear, self.p_single)

    @property
    def significant(self) -> bool:
        return self.p <= self.level

    @property
    def design(self) -> Specification:
        """The tested design, with the pair in place of this predictor's term."""
        return replace(self.base, terms=(*(t for t in self.base.terms if t.variable != self.variable), *self.terms))

    @cached_property
    def model(self) -> Model:
        return self._fitter.model(self.design)

    @property
    def effect(self) -> Effect:
        """The pair's curve, with its turning points and the slope on each side."""
        return self.model.effects[self.variable]

    @property
    def rows_per_piece(self) -> list[int]:
        """How many rows support each piece of the curve."""
        return [part.rows for part in self.effect.parts()]


def run_two_term_tests(rows: Rows, design: Specification, candidates: Candidates, fitter: Fitter) -> list[TwoTermTest]:
    """Test each numeric predictor that has four values or more and no forced transform, most significant first.

    One that the model dropped is tested too, since no single term can see a symmetric peak. One that has several
    terms already, or interacts, is not.
    """
    sample, floor = rows.sample, rows.weighted.rounding_rss
    testable = [column for column in sample.numeric if can_take_a_pair(sample, column)]
    settled = {name for pair in design.interactions for name in pair.variables}
    settled |= {name for name, terms in design.curves.items() if len(terms) > 1}
    pairs_of = {c.name: find_pairs(sample, c, candidates) for c in testable if c.name not in settled}
    terms = dict.fromkeys([*design.terms, *(term for pairs in pairs_of.values() for term in pairs.terms)])
    layout = replace(design, terms=tuple(terms))
    # The terms that every test holds fixed are projected out once, so that each test works on a small matrix.
    shared = [part for part in design.spans if not (isinstance(part, Term) and part.variable in pairs_of)]
    open_terms = [term for term in terms if term.variable in pairs_of]
    fixed, place = 1 + len(layout.columns_for(*shared)), {term: index for index, term in enumerate(open_terms)}
    whole = rows.factor(layout) if pairs_of else np.zeros((1, layout.width + 1))
    rest = r_factor(whole[:, [0, *layout.columns_for(*shared, *open_terms), -1]])[fixed:, fixed:]

    tests = []
    for name, (pool, singles, pairs) in pairs_of.items():
        others = [place[term] for term in design.terms if term in place and term.variable != name]
        freedom = rows.count - fixed - len(others) - 4
        if freedom < 1 or not pairs:
            continue
        own = r_factor(rest[:, [*others, *(place[term] for term in pool), -1]])[len(others) :, len(others) :]
        rss, one = _residual_sums(own, pairs), _residual_sums(own, [(index,) for index in range(singles)])
        # The model's own term may be none of the pool's, as a cap is not, and the pair must beat it too.
        if present := [place[term] for term in design.curves.get(name, ()) if term not in pool]:
            one = np.append(one, r_factor(rest[:, [*others, *present, -1]])[-1, -1] ** 2)
        best = int(rss.argmin())
        if not math.isfinite(rss[best]) or one.min() <= floor:
            continue
        variance = max(rss[best], floor) / freedom
        rivals = (float(own[:, -1] @ own[:, -1]), 4), (one[0], 3), (one.min(), 2)
        none, line, single = (float(fdtrc(df, freedom, max(r - rss[best], 0) / df / variance)) for r, df in rivals)
        gain = float(one.min() - rss[best]) / float(rows.y @ rows.y)
        pair = tuple(pool[index] for index in pairs[best])
        level = LEVEL / len(testable)
        tests.append(TwoTermTest(name, pair, len(pairs), none, line, single, level, gain, design, fitter))
    return sorted(tests, key=lambda test: (test.p, -test.r2_gain))


def _residual_sums(factor: Floats, subsets: list[tuple[int, ...]]) -> Floats:
    """The RSS of the last column on each subset of the others, or infinity where they are not independent."""
    columns = np.array([(*subset, -1) for subset in subsets])
    stacked = factor.T[columns].transpose(0, 2, 1)
    diagonal = np.abs(np.diagonal(r_factor(stacked), axis1=1, axis2=2))
    lengths = np.linalg.norm(stacked[:, :, :-1], axis=1)
    independent = (diagonal[:, :-1] > np.maximum(_DISTINCT * lengths, 1e-9 * lengths.max())).all(axis=1)
    return np.where(independent, diagonal[:, -1] ** 2, np.inf)


@dataclass(frozen=True)
class SecondTerms:
    """Admits the most significant pair under the ceiling, chooses the other terms again, and repeats.

    The others must be chosen again, because they may have been bent to make up for the missing term. Each pair is a
    step with the outcome 'admitted' and its p-value. The pairs together are not proven to be the best.
    """

    rule: BestBy

    def __call__(self, selection: Selection) -> Selection:
        candidates, ceiling = self.rule.candidates, 1.0 if self.rule.ceiling is None else self.rule.ceiling
        fitter = Fitter(selection.rows.whitened(None), candidates, Covariance(), LeastSquares())

        def allowed(model: Model) -> bool:
            return ceiling == 1 or model.nonlinearity <= ceiling + TIE

        held: tuple[Term, ...] = ()
        while True:
            tests = run_two_term_tests(selection.rows, selection.specification, candidates, fitter)
            test = next((test for test in tests if test.significant and allowed(test.model)), None)
            if test is None:
                return selection
            held = (*held, *test.terms)
            widened = replace(self.rule, candidates=candidates.around(held))(selection)
            if not allowed(fitter.model(widened.specification)):  # a pair's shape moves a little with the other terms
                return selection
            selection = widened.noting("second_terms", "admitted", variables=(test.variable,), value=test.p)
