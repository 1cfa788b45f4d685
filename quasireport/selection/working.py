"""A likelihood as least squares: the working rows of a fit, and the stage that searches on them."""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.fit import Solution
from quasireport.families.least_squares import LeastSquares
from quasireport.models.model import Model
from quasireport.selection.candidate_curves import CandidateCurves
from quasireport.selection.policy import POLICY, Policy
from quasireport.selection.procedure import HASTY, Selection, Stage
from quasireport.selection.rows import Memo, Rows
from quasireport.terms.specification import Specification

_ROUNDS = 5
# With so many rows, and a linear predictor this near in root mean square, two fits have much the same information.
_FEWEST_TO_BORROW, _NEAR = 2000, 0.2


class WorkingRows(Rows):
    """Rows on which a change in n ln RSS is, near one fit, the change in deviance over the dispersion.

    That holds where the RSS is n times the dispersion. Rows that are all but certain leave it less, so the rest is
    added as a constant that no column can explain.
    """

    def __init__(self, rows: Rows, found: Solution, policy: Policy = POLICY) -> None:
        super().__init__(found.working(policy.largest_residual * math.sqrt(found.dispersion)))
        # Without their memo, which holds these rows: such a cycle would keep every draw in memory.
        self._source = copy(rows)
        self._source.memo = Memo()
        self._eta, self._family = found.eta - found.sample.offset, found.family.name
        self._rss = float(self.sample.row_weights @ (self.sample.y - self._eta) ** 2)
        self._slack = max(rows.count * found.dispersion - self._rss, 0.0)

    def _columns(self, layout: Specification) -> Floats:
        source = self._source  # keeps them for good, since every replicate and round weighs them anew
        return self.weigh(source.shared.get_or_make((layout, "columns"), partial(source.basis, layout)))

    def factor(self, layout: Specification) -> Floats:
        factor = super().factor(layout)
        factor[-1, -1] = math.sqrt(factor[-1, -1] ** 2 + self._slack)
        return factor

    def products(self, offered: CandidateCurves) -> tuple[Floats, Floats]:
        rows, surplus = self._borrowing or (self, 0.0)
        gram, products = Rows.products(rows, offered)
        return gram, np.append(products[:-1], products[-1] + self._slack - surplus)

    @cached_property
    def _borrowing(self) -> tuple[Rows, float] | None:
        """These rows' scores under the weights of a pilot that is near enough, and the RSS which that adds.

        The cross-products of all curves are most of a replicate's work, and a pilot has them already.
        """
        weights = self.sample.row_weights
        pilots = [pilot for pilot in self._source.pilots if pilot._family == self._family]
        distances = [np.average((self._eta - pilot._eta) ** 2, weights=weights) for pilot in pilots]
        if min(distances, default=math.inf) > _NEAR**2:
            return None
        pilot = pilots[np.argmin(distances)]
        theirs = np.maximum(pilot.sample.row_weights, 1e-300)
        residuals = (self.sample.y - self._eta) * weights / theirs
        rss, y = float(theirs @ residuals**2), self._eta + residuals
        if not rss < 1e6 * self._rss:  # the difference would be lost to rounding
            return None
        return pilot.redrawn(replace(pilot.sample, y=y, observed=y)), rss - self._rss


def with_pilots(rows: Rows) -> Rows:
    """For replicates of these rows, after the procedure has run on them."""
    piloted = copy(rows)
    if len(rows) >= _FEWEST_TO_BORROW:
        piloted.pilots = tuple(each for each in rows.memo.values() if isinstance(each, WorkingRows))
    return piloted


def working_rows(rows: Rows, found: Solution, policy: Policy = POLICY) -> Rows:
    return rows.with_shared(errors) if (errors := found.family.shared_errors) else WorkingRows(rows, found, policy)


def least_squares_rows(rows: Rows, model: Model) -> Rows:
    """The rows on which least squares judges changes to a model of them."""
    return rows if model.estimator.searched_directly else working_rows(rows, model.solution)


@dataclass(frozen=True, eq=False)
class Reweighted:
    """Runs least-squares stages on the working rows of the current fit, refits their choice, and repeats.

    The working rows only propose. A proposal replaces the selection if the likelihood itself pays its penalty, and if
    it separates no outcomes that were mixed before. Nothing is proven.
    """

    stages: tuple[Stage, ...]
    policy: Policy = POLICY
    start: Specification | None = None
    """Where to begin, if there is no selection yet to improve on."""
    rounds: int = _ROUNDS

    def __call__(self, selection: Selection) -> Selection:
        rows, family, design = selection.rows, selection.family, self.start or selection.design
        fit = rows.solution(family, design)
        if self.start and design != selection.design:
            selection = replace(selection, design=design).noting("straight", "start")
        best, best_fit, tried = None if self.start else selection, fit, {design}
        for _ in range(self.rounds):
            key = family, design, self.policy.largest_residual
            working = rows.memo.get_or_make(key, partial(working_rows, rows, fit, self.policy))
            proposal = replace(selection, rows=working, effort=HASTY, family=LeastSquares()).through(self.stages)
            design = proposal.design
            fit = rows.solution(family, design, fit)
            if best is None or design == best.design or _pays(proposal, fit, best, best_fit):
                best, best_fit = proposal, fit
            if design in tried:
                break
            tried.add(design)
        assert best is not None
        steps = [replace(step, proven=None, r2_gap=0.0) for step in best.trace[len(selection.trace) :]]
        # A stage that ran again replaces its earlier steps, except those that say whether a search was proven.
        again = {step.stage for step in steps}
        earlier = (step for step in selection.trace if step.stage not in again or step.proven is not None)
        return replace(best, rows=rows, effort=selection.effort, family=family, trace=(*earlier, *steps))


def _pays(proposal: Selection, fit: Solution, best: Selection, best_fit: Solution) -> bool:
    if fit.separated and not best_fit.separated:
        return False
    return fit.family.gain(best_fit, fit) > proposal.penalty - best.penalty
