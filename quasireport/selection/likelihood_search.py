"""The paper's contest by likelihood: every model of a small contest, and the leaders of a large one.

A large contest is searched exactly on the working rows of its best model so far. The leaders are refitted, and the
search is repeated until the best one stands. That is no proof, since the working rows are an approximation.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import NamedTuple

import numpy as np

from quasireport import search
from quasireport.arrays import Floats, Ints
from quasireport.curves.nonlinearity import TIE
from quasireport.families.common.fit import Solution, small_sample_penalty
from quasireport.families.family import Family
from quasireport.models.model import Model
from quasireport.selection.exact_search import ExactSearch, Query
from quasireport.selection.procedure import Effort
from quasireport.selection.rows import Rows
from quasireport.selection.working import working_rows
from quasireport.terms.candidates import Candidates
from quasireport.terms.specification import Specification
from quasireport.threads import one_blas_thread

# A fit costs about as much as its rows and this many more.
_ROWS_OF_OVERHEAD, _MOST_WORK = 1_500, 6_000_000
_LEADERS, _HASTY_LEADERS, _ROUNDS = 12, 3, 6
# These searches prove nothing about the likelihood, so they are not worth a long wait. A budget this small,
# as draws and folds have, rules out enumeration too.
_MOST_NODES = 30_000
# With many rows the approximation is close, and with many terms each round is slow.
_MANY_CELLS, _FEW_ROUNDS = 1_000_000, 2
# The cloud behind the front is background, and each of its points is a fit, whose cost grows with its columns.
_MOST_CLOUD_WORK, _NARROW, _FEWEST_IN_CLOUD = 1_000_000, 10, 20

Entrant = tuple[tuple[int, ...], tuple[bool, ...]]
"""Each numeric predictor's candidate or -1, and whether each factor is in."""


class EntrantFit(NamedTuple):
    unexplained: float
    """The deviance, as a share of the null model's."""
    loss: float
    width: int
    nonlinearity: float
    misfit: float
    """What accuracy is ranked by."""


@dataclass(frozen=True, eq=False)
class LikelihoodSearch:
    """It answers what an `ExactSearch` does, and fits each entrant once. R² is the share of deviance explained."""

    rows: Rows
    candidates: Candidates
    family: Family

    @property
    def cost(self) -> int:
        """Of one fit, in rows. Variances are found by differences, whose number grows as the square of theirs."""
        return len(self.rows) + _ROWS_OF_OVERHEAD * max(self.family.parameters, 1) ** 2

    @property
    def large(self) -> bool:
        return self.cost * len(self.candidates.terms) >= _MANY_CELLS

    def design(self, entrant: Entrant) -> Specification:
        return self.candidates.specification(np.array(entrant[0], dtype=np.int64), entrant[1])

    def fit(self, entrant: Entrant) -> Solution:
        return self.rows.solution(self.family, self.design(entrant))

    def results(self, entrants: Iterable[Entrant], near: Solution) -> dict[Entrant, EntrantFit]:
        known: dict[Entrant, EntrantFit] = self.rows.memo.get_or_make((self.candidates, self.family), dict)
        found = {}
        for entrant in entrants:
            if entrant not in known:
                design = self.design(entrant)
                fit = self.rows.solution(self.family, design, near)
                null = fit.null_deviance if self.family.parameters else near.null_deviance
                level = max((self.candidates.nonlinearity[index] for index in entrant[0] if index >= 0), default=0.0)
                figures = fit.family.unexplained(fit, null), fit.loss
                # Under Firth's penalty alone, a model with one column twice, as ln x beside its log, can seem the best.
                if fit.separated and np.linalg.matrix_rank(self.rows.basis(design), rtol=1e-10) < design.width:
                    figures = math.inf, math.inf
                known[entrant] = EntrantFit(*figures, design.width, level, self._misfit(*figures))
            found[entrant] = known[entrant]
        return found

    def _misfit(self, unexplained: float, loss: float) -> float:
        """A mixed model's R² may fall as its fit improves, so it is ranked by the R² of its likelihood."""
        sample = self.rows.sample
        if not sample.dependence.random:
            return unexplained
        return math.exp((loss + sample.log_weights) / len(sample) - math.log(sample.y_variation / len(sample)))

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
        if count > 2 and (hurried or count * self.cost > _MOST_WORK):
            return None
        return list(product(product(*terms), product(*blocks)))

    def contest(
        self,
        every: list[Entrant] | None,
        propose: Callable[[ExactSearch], search.Ranking],
        order: Callable[[dict[Entrant, EntrantFit]], list[Entrant]],
        centres: slice,
    ) -> search.Ranking:
        """The entrants that `order` keeps. The search is repeated from each of its `centres`."""
        rounds = _FEW_ROUNDS if self.large else _ROUNDS
        centre, visited = self.straightest, set[Entrant]()
        found = {} if every is None else self.results(every, self.fit(centre))
        while every is None and centre not in visited and len(visited) < rounds:
            visited.add(centre)
            fit = self.fit(centre)
            key = self.candidates, self.family, centre  # every criterion starts from the same rows
            working = self.rows.memo.get_or_make(key, partial(working_rows, self.rows, fit))
            ranking = propose(ExactSearch(working, self.candidates))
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

    @one_blas_thread()
    def front(self, effort: Effort) -> search.Ranking:
        """By rising nonlinearity."""
        budget = Effort(min(effort.budget or _MOST_NODES, _MOST_NODES))
        every = self.every(effort, None)
        return self.contest(every, lambda working: working.front(budget), _undominated, slice(None, None, -1))

    def best(self, query: Query, effort: Effort) -> search.Ranking:
        def run() -> search.Ranking:
            droppable = () if query.criterion == "r2" else set(self.candidates.predictors) - query.keep
            budget = Effort(min(effort.budget or _MOST_NODES, _MOST_NODES))
            leaders = query.most - 1 + (_LEADERS if budget.budget == _MOST_NODES and not self.large else _HASTY_LEADERS)
            return self.contest(
                self.every(effort, query.ceiling, droppable),
                lambda working: working.best(query._replace(most=leaders), budget),
                lambda found: self._ranked(found, query)[: query.most],
                centres=slice(1),
            )

        return self.rows.memo.get_or_make((self.candidates, self.family, query, effort.budget), run)

    def _ranked(self, found: dict[Entrant, EntrantFit], query: Query) -> list[Entrant]:
        def score(result: EntrantFit) -> float:
            size, rows = result.width + self.family.parameters, self.family.observations(self.rows.sample)
            return {
                "r2": result.misfit * rows,
                "adj-r2": result.misfit * rows**2 / max(rows - result.width, 1),
                "aic": result.loss + 2 * size,
                "aicc": result.loss + 2 * size + small_sample_penalty(size, rows),
                "bic": result.loss + math.log(rows) * size,
            }[query.criterion]

        scores = {each: (round(score(result), 6), *result[2:4]) for each, result in found.items()}
        return sorted((each for each in found if not math.isnan(scores[each][0])), key=scores.__getitem__)

    @one_blas_thread()
    def figures(self, choices: Ints, anchor: Model) -> tuple[Floats, Floats]:
        listed = [(tuple(choice), self.straightest[1]) for choice in choices.tolist()]
        found = self.results(listed, self.fit(self.straightest)).values()
        unexplained, loss = np.nan_to_num([each[:2] for each in found], posinf=np.nan).T
        return unexplained, loss + 2 * (self.family.parameters + len(anchor.fit.params))

    def affordable(self, limit: int, *, exact: bool) -> int:
        """An exact front has had every model fitted already. A few points would be no cloud."""
        count = _MOST_CLOUD_WORK // (self.cost * max(self.design(self.straightest).width // _NARROW, 1))
        return limit if exact else min(limit, count) if count >= _FEWEST_IN_CLOUD else 0


def search_for(rows: Rows, candidates: Candidates, family: Family) -> ExactSearch | LikelihoodSearch:
    return ExactSearch(rows, candidates) if family.searched_directly else LikelihoodSearch(rows, candidates, family)


def _undominated(found: dict[Entrant, EntrantFit]) -> list[Entrant]:
    front: list[Entrant] = []
    for entrant in sorted(found, key=lambda each: (round(found[each].nonlinearity / TIE), found[each].misfit)):
        if not front or found[entrant].misfit < found[front[-1]].misfit - 1e-9:
            front.append(entrant)
    return front
