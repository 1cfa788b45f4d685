"""A likelihood as least squares: the working rows of a fit, and the stage that searches on them."""

import math
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.common.fit import Solution
from quasireport.families.common.projection import gram_of, root_weights
from quasireport.families.family import Family
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.models.model import Model
from quasireport.selection.candidate_curves import CandidateCurves
from quasireport.selection.policy import POLICY, Policy
from quasireport.selection.procedure import HASTY, Selection, Stage
from quasireport.selection.rows import MOST_CELLS_KEPT, Memo, Rows
from quasireport.terms.design import Basis
from quasireport.terms.specification import Specification

# Rounds after the second mostly confirm it, and are left out of a costly search that is in a hurry.
_ROUNDS, _HASTY_ROUNDS = 5, 2
# Rows times the square of the numeric predictors, at which all curves' cross-products take a twentieth of a second.
_COSTLY = 2_000_000
# Cross-products of fewer multiplications are as quick to make as to borrow.
_LEAST_WORK_TO_BORROW = 10_000_000
# Two fits have much the same information if their linear predictors differ by at most this standard deviation.
# Most of such a difference averages out over the rows.
_NEAR = 1.0
# The same for random effects, whose relative standard deviations may differ by this share.
_NEAR_SHARE = 0.5


class Pilot(NamedTuple):
    """Working rows that lend their cross-products."""

    family: str
    eta: Floats
    rows: Rows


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

    @property
    def pilot(self) -> Pilot:
        return Pilot(self._family, self._eta, self.redrawn(self.sample))

    def factor(self, layout: Specification) -> Floats:
        factor = super().factor(layout)
        factor[-1, -1] = math.sqrt(factor[-1, -1] ** 2 + self._slack)
        return factor

    def gram(self, curves: CandidateCurves) -> Floats:
        rows, columns = self._products_from(curves)[0], self._unweighted(curves.layout)
        return Rows.gram(rows, curves) if columns is None else gram_of(rows.sample, columns)

    def products(self, curves: CandidateCurves) -> Floats:
        (rows, slack), columns = self._products_from(curves), self._unweighted(curves.layout)
        along = Rows.products(rows, curves)[:-1] if columns is None else (rows.y * root_weights(rows.sample)) @ columns
        return np.append(along, rows.y @ rows.y + slack)

    def _unweighted(self, layout: Specification) -> Floats | None:
        """Every round and replicate weighs the same columns anew, so they are kept once, unless they are too many."""
        if len(self) * layout.width > MOST_CELLS_KEPT:
            return None
        return self._source.shared.get_or_make(
            (layout, "columns"), partial(layout.basis, self.sample.columns, len(self))
        )

    def kept_with_products(self, curves: CandidateCurves) -> Memo:
        return self._products_from(curves)[0].shared

    def _products_from(self, offered: CandidateCurves) -> tuple[Rows, float]:
        costly = len(self) * offered.layout.width**2 >= _LEAST_WORK_TO_BORROW
        return (costly and self._borrowing) or (self, self._slack)

    @cached_property
    def _borrowing(self) -> tuple[Rows, float] | None:
        """These rows' scores under the weights of a pilot, and their slack. Rows that are like no pilot become one.

        The cross-products of all curves are most of the work on a draw or a fold, and a pilot has them already. The
        scores stay exact, and so a search errs only as Newton's method does with a Hessian from nearby.
        """
        if (pilots := self._source.pilots) is None:
            return None
        weights, alike = self.sample.row_weights, [pilot for pilot in pilots if pilot.family == self._family]
        gaps, shares = [self._eta - pilot.eta for pilot in alike], weights / weights.sum()
        variances = [shares @ (gap - shares @ gap) ** 2 for gap in gaps]
        if not min(variances, default=math.inf) <= _NEAR**2:
            pilots.append(self.pilot)
            return None
        pilot = alike[np.argmin(variances)].rows
        theirs = np.maximum(pilot.sample.row_weights, 1e-300)
        scale = weights.sum() / theirs.sum()
        residuals = (self.sample.y - self._eta) * weights / (scale * theirs)
        rss, total, y = float(theirs @ residuals**2), (self._rss + self._slack) / scale, self._eta + residuals
        if not rss < 1e6 * total:  # the difference would be lost to rounding
            return None
        return pilot.redrawn(replace(pilot.sample, y=y, observed=y)), total - rss


def working_rows(rows: Rows, found: Solution, policy: Policy = POLICY) -> Rows:
    return rows.with_shared(errors) if (errors := found.family.shared_errors) else WorkingRows(rows, found, policy)


def searched_rows(rows: Rows, found: Solution, policy: Policy = POLICY) -> Rows:
    """Working rows that only propose. A costly mixed model's are whitened as a pilot was, if that is near enough."""
    if (errors := found.family.shared_errors) is None or rows.pilots is None or not _is_costly(rows):
        return working_rows(rows, found, policy)
    alike = partial(np.allclose, rtol=_NEAR_SHARE)
    near = (pilot for pilot in rows.pilots if all(map(alike, pilot.factors, errors.factors)))
    if (pilot := next(near, None)) is None:
        rows.pilots.append(pilot := errors)
    return rows.with_shared(pilot)


def working_at(rows: Rows, family: Family, design: Basis, policy: Policy = POLICY) -> Rows:
    """Those of this design's fit. The latest are kept with their cross-products, which the search by length needs."""
    kept, key = rows.memo.get_or_make("working", Memo), (family, design, policy.largest_residual)
    most = 1 if _is_costly(rows) else 3 * _ROUNDS
    return kept.recent(key, lambda: searched_rows(rows, rows.solution(family, design), policy), most)


def _is_costly(rows: Rows) -> bool:
    return len(rows) * len(rows.sample.numeric) ** 2 >= _COSTLY


def lending(rows: Rows, working: Rows) -> Rows:
    """The rows with one more pilot, for the searches near it that need not be exact."""
    rows = copy(rows)
    rows.pilots = [*(rows.pilots or ()), working.pilot if isinstance(working, WorkingRows) else working.correlation]
    return rows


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
        hurried = _is_costly(rows) and not selection.effort.proofs
        for _ in range(min(self.rounds, _HASTY_ROUNDS) if hurried else self.rounds):
            working = working_at(rows, family, design, self.policy)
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
