"""The paper's contest on one scale of the response: its Pareto front, and its best models by any criterion."""

from functools import cached_property

import numpy as np
import pandas as pd

from quasireport import search
from quasireport.arrays import Floats, Ints
from quasireport.contest import frames
from quasireport.contest.procedures import Procedures
from quasireport.errors import InputError
from quasireport.limits import MAX_LISTED_MODELS
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.progress import progress_bar
from quasireport.selection.fitter import Fitter
from quasireport.selection.procedure import Effort
from quasireport.selection.rows import Rows
from quasireport.threads import one_blas_thread

_MOST_CLOUD_WORK = 100_000_000

INTERPRETABLE = 0.1
"""The paper's ceiling, under which a slope can be read as if the term were a line."""


class Front:
    def __init__(self, rows: Rows, procedures: Procedures, effort: Effort) -> None:
        self.rows, self._procedures, self._effort = rows, procedures, effort
        self._candidates = procedures.candidates
        self.fitter = Fitter(rows, self._candidates, procedures.covariance, procedures.family)

    @property
    def problem(self) -> search.Problem:
        return self.rows.problem(self._candidates)

    @cached_property
    def _ranking(self) -> search.Ranking:
        total = self._effort.budget or search.DEFAULT_BUDGET
        with progress_bar("Searching the front, nodes", total, show=self._effort.progress) as update:
            return search.pareto_front(self.problem, budget=self._effort.budget, progress=update)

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
        if self.rows.robustness is None:
            return model
        return self.fitter.rescored(model)

    def ranking(
        self, criterion: Criterion, ceiling: float | None, count: int = 1, budget: int | None = None
    ) -> search.Ranking:
        """`budget` limits a search that the choice did not need."""
        effort = self._effort if budget is None else Effort(min(budget, self._effort.budget or budget))
        return self._procedures.best_by(criterion, ceiling).ranking(self.rows, effort, count)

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
        figures = self._figures(choices)
        return frames.all_models_frame(self.models[0], self._candidates, self.fitter.speller, choices, *figures)

    def _figures(self, choices: Ints) -> tuple[Floats, Floats]:
        """For specifications with every predictor: 1 − R², and AIC."""
        rss, anchor = search.residual_sums(self.problem, choices), self.models[0]
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = np.where(rss <= anchor.sample.rounding_rss, np.nan, np.log(rss / anchor.fit.rss))
        return rss / self.rows.weighted.y_variation, anchor.aic + anchor.sample.effective_size * gain

    def _cloud_size(self, limit: int) -> int:
        """A model costs about the cube of its number of numeric predictors."""
        return min(limit, max(_MOST_CLOUD_WORK // (len(self.rows.sample.numeric) + 1) ** 3, 100))

    def cloud(self, limit: int, seed: int) -> pd.DataFrame:
        """The nonlinearity and R² of every model or, when there are more than `limit`, of a seeded sample."""
        choices = search.sample_choices(self.problem, self._cloud_size(limit), seed)
        r2 = 1 - self._figures(choices)[0]
        nonlinearity = self.problem.nonlinearity[choices].max(axis=1, initial=0)
        return pd.DataFrame({"nonlinearity": nonlinearity, "r2": r2}).dropna()
