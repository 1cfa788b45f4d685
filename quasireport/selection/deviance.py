"""The paper's contest by likelihood: every model of a small contest, and the leaders of a large one.

A large contest is searched exactly on the working rows of its best model so far. The leaders are refitted, and the
search is repeated until the best one stands. That is no proof, since the working rows are an approximation.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

import numpy as np

from quasireport import search
from quasireport.curves.nonlinearity import TIE
from quasireport.families.distributions import Distribution
from quasireport.families.fit import small_sample_penalty
from quasireport.families.likelihood import Solution, maximise
from quasireport.selection.procedure import Effort
from quasireport.selection.rows import Rows
from quasireport.selection.stages.criterion import BestBy
from quasireport.selection.working import WorkingRows
from quasireport.terms.candidates import Candidates

# A fit costs about as much as its rows and this many more.
ROWS_OF_OVERHEAD, _MOST_WORK = 1_500, 6_000_000
_LEADERS, _HASTY_LEADERS, _ROUNDS = 12, 3, 6
# These searches prove nothing about the likelihood, so they are not worth a long wait. A budget this small,
# as draws and folds have, rules out enumeration too.
_MOST_NODES = 30_000
# With many rows the approximation is close, and with many terms each round is slow.
_MANY_CELLS, _FEW_ROUNDS = 1_000_000, 2

Entrant = tuple[tuple[int, ...], tuple[bool, ...]]
"""Each numeric predictor's candidate or -1, and whether each factor is in."""


class EntrantFit(NamedTuple):
    unexplained: float
    """The deviance, as a share of the null model's."""
    loss: float
    width: int
    nonlinearity: float


@dataclass(frozen=True, eq=False)
class Entrants:
    """The entrants of a contest on some rows, each fitted once."""

    rows: Rows
    candidates: Candidates
    distribution: Distribution

    def fit(self, entrant: Entrant) -> Solution:
        design = self.candidates.specification(np.array(entrant[0], dtype=np.int64), entrant[1])
        return self.rows.solution(self.distribution, design)

    def results(self, entrants: Iterable[Entrant], near: Solution) -> dict[Entrant, EntrantFit]:
        known: dict[Entrant, EntrantFit] = self.rows.memo.get_or_make((self.candidates, self.distribution), dict)
        found = {}
        for entrant in entrants:
            if entrant not in known:
                design = self.candidates.specification(np.array(entrant[0], dtype=np.int64), entrant[1])
                fit = maximise(self.rows.sample, self.distribution, self.rows.basis(design), near)
                null = fit.null_deviance if self.distribution.parameters else near.null_deviance
                level = max((self.candidates.nonlinearity[index] for index in entrant[0] if index >= 0), default=0.0)
                figures = fit.deviance / max(null, 1e-300), fit.loss
                # Under Firth's penalty alone, a model with one column twice, as ln x beside its log, can seem the best.
                if (
                    fit.runaway is not None
                    and np.linalg.matrix_rank(self.rows.basis(design), rtol=1e-10) < design.width
                ):
                    figures = math.inf, math.inf
                known[entrant] = EntrantFit(*figures, design.width, level)
            found[entrant] = known[entrant]
        return found

    @property
    def straightest(self) -> Entrant:
        return tuple(self.candidates.straightest.tolist()), (True,) * len(self.candidates.factors)

    def every(self, effort: Effort, ceiling: float | None, droppable: Iterable[str] = ()) -> list[Entrant] | None:
        """None if there are too many to fit."""
        candidates, droppable = self.candidates, set(droppable)
        allowed = candidates.nonlinearity <= (math.inf if ceiling is None else ceiling + TIE)
        terms = [
            np.flatnonzero(allowed & (candidates.variable == index)).tolist() + [-1] * (name in droppable)
            for index, name in enumerate(candidates.predictors[: len(candidates.straightest)])
        ]
        blocks = [[True, False] if factor.name in droppable else [True] for factor in candidates.factors]
        count = math.prod(map(len, terms)) * math.prod(map(len, blocks))
        hurried = effort.budget is not None and effort.budget <= _MOST_NODES
        if count > 2 and (hurried or count * (len(self.rows) + ROWS_OF_OVERHEAD) > _MOST_WORK):
            return None
        return list(product(product(*terms), product(*blocks)))

    def contest(
        self,
        every: list[Entrant] | None,
        propose: Callable[[Rows], search.Ranking],
        order: Callable[[dict[Entrant, EntrantFit]], list[Entrant]],
        centres: slice,
    ) -> search.Ranking:
        """The entrants that `order` keeps. The search is repeated from each of its `centres`."""
        cells = (len(self.rows) + ROWS_OF_OVERHEAD) * len(self.candidates.terms)
        rounds = _ROUNDS if cells < _MANY_CELLS else _FEW_ROUNDS
        centre, visited = self.straightest, set[Entrant]()
        found = {} if every is None else self.results(every, self.fit(centre))
        while every is None and centre not in visited and len(visited) < rounds:
            visited.add(centre)
            fit = self.fit(centre)
            ranking = propose(WorkingRows(self.rows, fit))
            blocks = ranking.blocks[:, : len(self.candidates.factors)].tolist()
            found |= self.results(zip(map(tuple, ranking.choices.tolist()), map(tuple, blocks), strict=True), fit)
            centre = next((each for each in order(found)[centres] if each not in visited), centre)
        kept = order(found)
        return search.Ranking(
            np.array([each[0] for each in kept], dtype=np.int64).reshape(len(kept), len(centre[0])),
            np.array([each[1] for each in kept], dtype=bool).reshape(len(kept), len(centre[1])),
            np.array([found[each].unexplained for each in kept]),
            np.array([found[each].nonlinearity for each in kept]),
            exact=every is not None,
            r2_gap=math.nan if every is None else 0.0,
            nodes=len(found),
        )

    def front(self, effort: Effort) -> search.Ranking:
        """By rising nonlinearity."""
        budget = min(effort.budget or _MOST_NODES, _MOST_NODES)

        def propose(rows: Rows) -> search.Ranking:
            return search.pareto_front(rows.problem(self.candidates), budget=budget)

        return self.contest(self.every(effort, None), propose, _undominated, slice(None, None, -1))


def _undominated(found: dict[Entrant, EntrantFit]) -> list[Entrant]:
    front: list[Entrant] = []
    for entrant in sorted(found, key=lambda each: (round(found[each].nonlinearity / TIE), found[each].unexplained)):
        if not front or found[entrant].unexplained < found[front[-1]].unexplained - 1e-9:
            front.append(entrant)
    return front


@dataclass(frozen=True)
class BestByLikelihood(BestBy):
    """R² is the share of the deviance that is explained."""

    distribution: Distribution = field(kw_only=True)

    def ranking(self, rows: Rows, effort: Effort, count: int = 1) -> search.Ranking:
        def run() -> search.Ranking:
            entrants = Entrants(rows, self.candidates, self.distribution)
            droppable = () if self.criterion == "r2" else set(self.candidates.predictors) - self.keep
            budget = Effort(min(effort.budget or _MOST_NODES, _MOST_NODES))
            leaders = count - 1 + (_LEADERS if budget.budget == _MOST_NODES else _HASTY_LEADERS)
            return entrants.contest(
                entrants.every(effort, self.ceiling, droppable),
                lambda working: BestBy.ranking(self, working, budget, leaders),
                lambda found: self._best(found, rows.sample.effective_size)[:count],
                centres=slice(1),
            )

        return rows.memo.get_or_make((self, effort.budget, count), run)

    def _best(self, found: dict[Entrant, EntrantFit], rows: int) -> list[Entrant]:
        def score(result: EntrantFit) -> float:
            size = result.width + self.distribution.parameters
            return {
                "r2": result.unexplained * rows,
                "adj-r2": result.unexplained * rows**2 / max(rows - result.width, 1),
                "aic": result.loss + 2 * size,
                "aicc": result.loss + 2 * size + small_sample_penalty(size, rows),
                "bic": result.loss + math.log(rows) * size,
            }[self.criterion]

        scores = {each: (round(score(result), 6), *result[2:]) for each, result in found.items()}
        return sorted((each for each in found if not math.isnan(scores[each][0])), key=scores.__getitem__)
