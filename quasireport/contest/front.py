"""The paper's contest on one scale of the response: its Pareto front, and its best models by any criterion."""

from functools import cached_property

import pandas as pd

from quasireport import search
from quasireport.contest import frames
from quasireport.contest.procedures import Procedures
from quasireport.errors import InputError
from quasireport.limits import MAX_LISTED_MODELS
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.selection.fitter import Fitter
from quasireport.selection.likelihood_search import search_for
from quasireport.selection.procedure import Effort
from quasireport.selection.rows import Rows
from quasireport.threads import one_blas_thread

INTERPRETABLE = 0.1
"""The paper's ceiling, under which a slope can be read as if the term were a line."""


class Front:
    def __init__(self, rows: Rows, procedures: Procedures, effort: Effort) -> None:
        self.rows, self._procedures, self._effort = rows, procedures, effort
        self._candidates = procedures.candidates
        self.fitter = Fitter(rows, self._candidates, procedures.covariance, procedures.family)
        self._search = search_for(rows, self._candidates, procedures.family)

    @property
    def problem(self) -> search.Problem:
        return self.rows.problem(self._candidates)

    @cached_property
    def _ranking(self) -> search.Ranking:
        return self._search.front(self._effort)

    @property
    def exact(self) -> bool:
        return self._ranking.exact

    @property
    def r2_gap(self) -> float:
        return self._ranking.r2_gap

    @cached_property
    def models(self) -> tuple[Model, ...]:
        """By rising nonlinearity."""
        return self.models_of(self._ranking)

    @property
    def table(self) -> pd.DataFrame:
        return frames.front_frame(self.models)

    @property
    def linear(self) -> Model:
        return self.fitter.model(self._procedures.linear)

    def scored(self, model: Model) -> Model:
        """The model as this contest scores it. A robust fit has weights of its own, and so another R²."""
        return model if self.rows.robustness is None else self.fitter.scored(model.sample, model.design)

    def ranking(
        self, criterion: Criterion, ceiling: float | None, count: int = 1, budget: int | None = None
    ) -> search.Ranking:
        """`budget` limits a search that the choice did not need."""
        effort = self._effort if budget is None else Effort(min(budget, self._effort.budget or budget))
        return self._search.best(self._procedures.best_by(criterion, ceiling).query(count), effort)

    @one_blas_thread()
    def models_of(self, ranking: search.Ranking) -> tuple[Model, ...]:
        pairs = zip(ranking.choices, ranking.blocks, strict=True)
        return tuple(self.fitter.model(self._candidates.specification(*pair)) for pair in pairs)

    @cached_property
    def all_models(self) -> pd.DataFrame:
        if (count := self._candidates.models) > MAX_LISTED_MODELS:
            raise InputError(
                f"There are {count:,} models, and at most {MAX_LISTED_MODELS:,} can be listed. "
                "Use `front`, or `best('r2', count)` for the top of the list."
            )
        choices = search.all_choices(self.problem)
        figures = self._search.figures(choices, self.models[0])
        return frames.all_models_frame(self.models[0], self._candidates, self.fitter.speller, choices, *figures)

    def cloud(self, limit: int, seed: int) -> pd.DataFrame:
        """The nonlinearity and R² of every model or, when there are more than `limit`, of a seeded sample."""
        choices = search.sample_choices(self.problem, self._search.affordable(limit, exact=self.exact), seed)
        r2 = 1 - self._search.figures(choices, self.models[0])[0]
        nonlinearity = self.problem.nonlinearity[choices].max(axis=1, initial=0)
        return pd.DataFrame({"nonlinearity": nonlinearity, "r2": r2}).dropna()
