"""The paper's rules and the information criteria: the best specification, by exact search."""

import math
from dataclasses import dataclass, replace

import numpy as np

from quasireport import search
from quasireport.errors import InputError
from quasireport.models.choice import Criterion
from quasireport.progress import progress_bar
from quasireport.selection.procedure import Effort, Selection
from quasireport.selection.rows import Rows
from quasireport.terms.candidates import Candidates


@dataclass(frozen=True)
class BestBy:
    """The best value of a criterion with L up to any ceiling. Its outcome is the criterion's name."""

    candidates: Candidates
    criterion: Criterion = "r2"
    ceiling: float | None = None
    keep: frozenset[str] = frozenset()

    def __call__(self, selection: Selection) -> Selection:
        rows = selection.rows.whitened(None)
        ranking = self.ranking(rows, selection.effort)
        if len(ranking.rss) == 0:
            raise self.no_model()
        design = self.candidates.specification(ranking.choices[0], ranking.blocks[0])
        penalty = design.width * (math.log(rows.sample.effective_size) if self.criterion == "bic" else 2)
        chosen = replace(selection, design=design, penalty=penalty)
        return chosen.noting("search", self.criterion, proven=ranking.exact, r2_gap=ranking.r2_gap)

    def no_model(self) -> InputError:
        cause = "too few rows for it" if self.ceiling is None else f"a term with nonlinearity above {self.ceiling:g}"
        return InputError(
            f"No model can be chosen by {self.criterion}: every one has {cause}. "
            "Raise the ceiling, allow 'x' for every predictor, or use another rule."
        )

    def ranking(self, rows: Rows, effort: Effort, count: int = 1) -> search.Ranking:
        def run() -> search.Ranking:
            keep = [name in self.keep for name in self.candidates.predictors] + [True] * bool(self.candidates.held)
            total = effort.budget or search.DEFAULT_BUDGET
            with progress_bar(f"Searching by {self.criterion}, nodes", total, show=effort.progress) as update:
                return search.best_models(
                    rows.problem(self.candidates), self.criterion, count=count, ceiling=self.ceiling,
                    keep=np.array(keep, dtype=bool), budget=effort.budget, progress=update,
                )  # fmt: skip

        return rows.memo.get_or_make((self, effort.budget, count), run)
