"""The paper's contest by least squares, where the search is exact."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from quasireport import search
from quasireport.arrays import Floats, Ints
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.progress import progress_bar
from quasireport.selection.procedure import Effort
from quasireport.selection.rows import Rows
from quasireport.terms.candidates import Candidates

_MOST_CLOUD_WORK = 100_000_000


class Query(NamedTuple):
    """The `most` best models by a criterion, with L up to any ceiling, that have the predictors to `keep`."""

    criterion: Criterion
    ceiling: float | None
    keep: frozenset[str]
    most: int = 1


@dataclass(frozen=True, eq=False)
class ExactSearch:
    rows: Rows
    candidates: Candidates

    def front(self, effort: Effort) -> search.Ranking:
        """By rising nonlinearity."""
        total = effort.budget or search.DEFAULT_BUDGET
        with progress_bar("front", total, show=effort.progress) as update:
            return search.pareto_front(self.rows.problem(self.candidates), budget=effort.budget, progress=update)

    def best(self, query: Query, effort: Effort) -> search.Ranking:
        def run() -> search.Ranking:
            keep = [name in query.keep for name in self.candidates.predictors] + [True] * bool(self.candidates.held)
            total = effort.budget or search.DEFAULT_BUDGET
            with progress_bar("best", total, show=effort.progress) as update:
                return search.best_models(
                    self.rows.problem(self.candidates), query.criterion, count=query.most, ceiling=query.ceiling,
                    keep=np.array(keep, dtype=bool), budget=effort.budget, progress=update,
                )  # fmt: skip

        return self.rows.memo.get_or_make((self.candidates, query, effort.budget), run)

    def figures(self, choices: Ints, anchor: Model) -> tuple[Floats, Floats]:
        """1 − R² and AIC, for specifications that have every predictor, as the fitted `anchor` has."""
        rss = search.residual_sums(self.rows.problem(self.candidates), choices)
        with np.errstate(divide="ignore", invalid="ignore"):
            gain = np.where(rss <= anchor.sample.rounding_rss, np.nan, np.log(rss / anchor.fit.rss))
        return rss / self.rows.weighted.y_variation, anchor.aic + anchor.sample.effective_size * gain

    def affordable(self, limit: int, *, exact: bool) -> int:
        """How many models' figures are quick to get. Each costs about the cube of its numeric predictors."""
        return min(limit, max(_MOST_CLOUD_WORK // (len(self.rows.sample.numeric) + 1) ** 3, 100))
