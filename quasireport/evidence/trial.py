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
    """The candidate of each numeric predictor, or -1 where it is dropped or has a pair."""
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
    paired: Bools
    pairs: Ints
    """Which numeric predictors have two terms in every model, and the pool's terms that those are."""

    @classmethod
    def of(cls, contest: Contest, pool: Pool, budget: int) -> "Course":
        paired, pairs = np.zeros(len(contest.sample.numeric), dtype=bool), np.empty(0, dtype=np.int64)
        return cls(contest.problem, pool, contest.candidates.straightest, contest.keep, budget, paired, pairs)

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
        self._most_accurate: Selection | None = None
        # Where only two of a predictor's values are left, every transform fits alike, so the straightest stands.
        distinct = course.curvature(self.factor) > course.least_curvature
        self.incomplete = not distinct.all()
        whole, open_ = course.problem, ~course.paired
        self._offered = np.flatnonzero(distinct & open_[whole.variable])
        # As in the contest, pairs are one more block that every model keeps.
        block = [len(course.pairs)] if len(course.pairs) else []
        self._keep = np.concatenate([course.keep[: len(open_)][open_], course.keep[len(open_) :], block]).astype(bool)
        self._problem = search.Problem(
            factor=self.factor[:, np.append(model_columns(whole, np.concatenate([course.pairs, self._offered])), -1)],
            block_sizes=np.array([*whole.block_sizes, *block], dtype=np.int64),
            variable=(np.cumsum(open_) - 1)[whole.variable[self._offered]],
            nonlinearity=whole.nonlinearity[self._offered],
            rows=int(counts @ course.pool.sizes),
        )

    @property
    def lost(self) -> Bools:
        """Which coefficients of the straightest model the resample cannot determine."""
        return self.course.precision(self.factor) < self.course.least_precision

    def by_rule(self, rule: Choice, panel: Panel) -> Selection:
        if rule.rule != "one_standard_error":
            return self.best(rule.criterion or "r2", rule.max_nonlinearity)
        front = self._noted(search.pareto_front(self._problem, budget=self.course.budget))
        self._most_accurate = Selection(front.choices[-1], front.blocks[-1])
        if len(front.rss) == 1:
            return self._most_accurate
        problem = replace(self.course.problem, factor=self.factor)
        terms = np.hstack([front.choices[:, ~self.course.paired], np.tile(self.course.pairs, (len(front.rss), 1))])
        errors = leave_one_out(problem, terms, [panel.values], self.counts[panel.cells], panel.stands_for)
        return Selection(front.choices[errors.chosen], front.blocks[errors.chosen])

    def most_accurate(self) -> Selection:
        """The end of the front, if the rule has searched that already."""
        return self._most_accurate or self.best("r2", None)

    def best(self, criterion: Criterion, ceiling: float | None) -> Selection:
        ranking = self._noted(
            search.best_models(self._problem, criterion, ceiling=ceiling, keep=self._keep, budget=self.course.budget)
        )
        return Selection(ranking.choices[0], ranking.blocks[0])

    def _noted(self, ranking: search.Ranking) -> search.Ranking:
        """The ranking in the contest's numbering of candidates, predictors and factors."""
        if len(ranking.rss) == 0:
            raise NoModelError
        self.exact &= ranking.exact
        choices = np.full((len(ranking.rss), len(self.course.paired)), -1)
        choices[:, ~self.course.paired] = np.append(self._offered, -1)[ranking.choices]
        return replace(ranking, choices=choices, blocks=ranking.blocks[:, : len(self.course.problem.block_sizes)])
