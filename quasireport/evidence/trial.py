"""The search and the choice, repeated on one resample, in arrays alone."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from quasireport import search
from quasireport.arrays import Bools, Floats, Ints
from quasireport.contest import Contest
from quasireport.contest.one_standard_error import leave_one_out
from quasireport.contest.reduction import model_columns
from quasireport.evidence.pool import Panel, Pool
from quasireport.models.choice import Choice, Criterion

# What is left of a sum of squares, relative to the whole sample's, when a resample has lost the rows behind it.
_LOST = 1e-10


class Selection(NamedTuple):
    choice: Ints
    """The candidate of each numeric predictor, or -1 where it is dropped."""
    blocks: Bools
    """Whether each factor is kept."""


class NoModelError(Exception):
    """A resample is too poor for any model to be chosen."""


@dataclass(frozen=True, eq=False)
class Course:
    """What all the trials of one contest share."""

    problem: search.Problem
    pool: Pool
    straightest: Ints
    keep: Bools
    budget: int

    @classmethod
    def of(cls, contest: Contest, pool: Pool, budget: int) -> "Course":
        return cls(contest.problem, pool, contest.candidates.straightest, contest.keep, budget)

    @cached_property
    def fixed(self) -> int:
        return 1 + int(self.problem.block_sizes.sum())

    @cached_property
    def linear(self) -> Ints:
        return model_columns(self.problem, self.straightest)

    def columns(self, terms: Ints, blocks: Bools) -> Ints:
        """Where a model's columns are in the pool. Terms of -1 are passed over."""
        levels = 1 + np.flatnonzero(np.repeat(blocks, self.problem.block_sizes))
        return np.concatenate([[0], levels, self.fixed + terms[terms >= 0]])

    def curvature(self, factor: Floats) -> Floats:
        """The sum of squares of what each candidate adds to the intercept and its predictor's straightest term."""
        # Below its first row, a triangular factor holds the columns less their means.
        centred = factor[1:, self.fixed : self.fixed + len(self.problem.variable)]
        straight = centred[:, self.straightest[self.problem.variable]]
        rest = centred - straight * ((centred * straight).sum(axis=0) / (straight * straight).sum(axis=0))
        return (rest * rest).sum(axis=0)

    def precision(self, factor: Floats) -> Floats:
        """The inverse variance of each coefficient of the straightest model, up to a common multiple."""
        return 1 / (np.linalg.inv(np.linalg.qr(factor[:, self.linear], mode="r")) ** 2).sum(axis=1)

    @cached_property
    def least_curvature(self) -> Floats:
        least = _LOST * self.curvature(self.pool.triangle)
        least[self.straightest] = -1
        return least

    @cached_property
    def least_precision(self) -> Floats:
        return _LOST * self.precision(self.pool.triangle)


class Trial:
    def __init__(self, course: Course, counts: Floats) -> None:
        self.course, self.counts = course, counts
        self.factor = course.pool.factor(counts)
        self.exact = True
        # Where only two of a predictor's values are left, every transform fits alike, so the straightest stands.
        self._offered = np.flatnonzero(course.curvature(self.factor) > course.least_curvature)
        self._problem = replace(
            course.problem,
            factor=self.factor[:, np.append(model_columns(course.problem, self._offered), -1)],
            variable=course.problem.variable[self._offered],
            nonlinearity=course.problem.nonlinearity[self._offered],
            rows=int(counts @ course.pool.sizes),
        )

    @property
    def lost(self) -> Bools:
        """Which coefficients of the straightest model the resample cannot determine."""
        return self.course.precision(self.factor) < self.course.least_precision

    @property
    def incomplete(self) -> bool:
        return len(self._offered) < len(self.course.problem.variable)

    def by_rule(self, rule: Choice, panel: Panel) -> Selection:
        if rule.rule != "one_standard_error":
            return self.best(rule.criterion or "r2", rule.max_nonlinearity)
        front = self._front
        if len(front.rss) == 1:
            return Selection(front.choices[0], front.blocks[0])
        problem = replace(self.course.problem, factor=self.factor)
        errors = leave_one_out(problem, front.choices, [panel.values], self.counts[panel.cells], panel.stands_for)
        return Selection(front.choices[errors.chosen], front.blocks[errors.chosen])

    def most_accurate(self) -> Selection:
        if "_front" not in vars(self):
            return self.best("r2", None)
        return Selection(self._front.choices[-1], self._front.blocks[-1])

    def best(self, criterion: Criterion, ceiling: float | None) -> Selection:
        course = self.course
        ranking = self._noted(
            search.best_models(self._problem, criterion, ceiling=ceiling, keep=course.keep, budget=course.budget)
        )
        return Selection(ranking.choices[0], ranking.blocks[0])

    @cached_property
    def _front(self) -> search.Ranking:
        return self._noted(search.pareto_front(self._problem, budget=self.course.budget))

    def _noted(self, ranking: search.Ranking) -> search.Ranking:
        """The ranking in the contest's numbering of candidates."""
        if len(ranking.rss) == 0:
            raise NoModelError
        self.exact &= ranking.exact
        return replace(ranking, choices=np.append(self._offered, -1)[ranking.choices])
