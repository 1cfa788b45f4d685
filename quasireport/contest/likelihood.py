"""The procedures and the front of a yes/no response or a count: the same stages, on the working rows of a fit."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from quasireport import search
from quasireport.arrays import Floats, Ints
from quasireport.contest.front import Front
from quasireport.contest.procedures import Procedures
from quasireport.families.distributions import Distribution
from quasireport.models.choice import Criterion, Rule
from quasireport.selection.deviance import ROWS_OF_OVERHEAD, BestByLikelihood, Entrants
from quasireport.selection.procedure import Effort, Procedure, Stage
from quasireport.selection.rows import Rows
from quasireport.selection.stages.criterion import BestBy
from quasireport.selection.stages.curves import Curves
from quasireport.selection.stages.family import WithoutGrossCounts
from quasireport.selection.stages.two_terms import SecondTerms
from quasireport.selection.stages.weights import Decorrelate
from quasireport.selection.working import Reweighted
from quasireport.threads import one_blas_thread

# The cloud behind the front is background, and each of its points is a fit.
_MOST_CLOUD_WORK = 1_000_000


@dataclass(frozen=True, eq=False, kw_only=True)
class LikelihoodProcedures(Procedures):
    @property
    def distribution(self) -> Distribution:
        assert self.family.likelihood
        return self.family.likelihood

    def best_by(self, criterion: Criterion, ceiling: float | None) -> BestBy:
        return BestByLikelihood(self.candidates, criterion, ceiling, self.keep, distribution=self.distribution)

    def _reweighted(self, *stages: Stage) -> Reweighted:
        return Reweighted(self.distribution, (Decorrelate(self.candidates), *stages))

    def _searching(self, best: BestBy) -> tuple[Stage, ...]:
        return self._paired(best)

    def _paired(self, best: BestBy) -> tuple[Stage, ...]:
        plain = BestBy(best.candidates, best.criterion, best.ceiling, best.keep)
        return (best, self._reweighted(plain, SecondTerms(plain))) if self.options["two_terms"] else (best,)

    def _scaled(self, stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
        return stages

    def _recommending(self, curves: Curves, further: tuple[Stage, ...]) -> tuple[Stage, ...]:
        curves = replace(curves, policy=replace(self.policy, column_penalty=self.policy.likelihood_column_penalty))
        straight = replace(self._reweighted(replace(curves, stiffness=math.inf)), start=self.straightest, rounds=1)
        return (WithoutGrossCounts((straight, *self._curving(curves, further))),)

    def _curving(self, curves: Curves, further: tuple[Stage, ...]) -> tuple[Stage, ...]:
        return self._reweighted(curves), *(replace(self._reweighted(stage), rounds=1) for stage in further)

    def _flexible(self, curves: Curves, further: tuple[Stage, ...]) -> tuple[Stage, ...]:
        first, *others = self._curving(replace(curves, stiffness=self.policy.likelihood_flexible_share), further)
        assert isinstance(first, Reweighted)
        return replace(first, start=self.straightest), *others

    def _procedure(self, rule: Rule, stages: tuple[Stage, ...]) -> Procedure:
        procedure = super()._procedure(rule, stages)
        return (
            procedure if self.options["covariance"] or self.sample.dependence else replace(procedure, covariance=None)
        )


class LikelihoodFront(Front):
    """R² is the share of the deviance that is explained."""

    def __init__(self, rows: Rows, procedures: LikelihoodProcedures, effort: Effort) -> None:
        super().__init__(rows, procedures, effort)
        self._entrants = Entrants(rows, procedures.candidates, procedures.distribution)

    @cached_property
    def _ranking(self) -> search.Ranking:
        with one_blas_thread():
            return self._entrants.front(self._effort)

    def _figures(self, choices: Ints) -> tuple[Floats, Floats]:
        listed = [(tuple(choice), self._entrants.straightest[1]) for choice in choices.tolist()]
        with one_blas_thread():
            found = self._entrants.results(listed, self._entrants.fit(self._entrants.straightest)).values()
        unexplained, loss = np.nan_to_num([each[:2] for each in found], posinf=np.nan).T
        return unexplained, loss + 2 * (self._entrants.distribution.parameters + len(self.linear.fit.params))

    def _cloud_size(self, limit: int) -> int:
        if self.exact:
            return limit
        return min(limit, max(_MOST_CLOUD_WORK // (len(self.rows) + ROWS_OF_OVERHEAD), 20))


def front_of(rows: Rows, procedures: Procedures, effort: Effort) -> Front:
    if isinstance(procedures, LikelihoodProcedures):
        return LikelihoodFront(rows, procedures, effort)
    return Front(rows, procedures, effort)
