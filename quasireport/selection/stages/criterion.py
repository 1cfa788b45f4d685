"""The paper's rules and the information criteria: the best specification of a contest."""

import math
from dataclasses import dataclass, replace

from quasireport.curves.nonlinearity import TIE
from quasireport.errors import InputError
from quasireport.models.choice import Criterion
from quasireport.selection.exact_search import Query
from quasireport.selection.likelihood_search import search_for
from quasireport.selection.procedure import Selection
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
        ranking = search_for(rows, self.candidates, selection.family).best(self.query(), selection.effort)
        if len(ranking.rss) == 0:
            raise self.no_model()
        design = self.candidates.specification(ranking.choices[0], ranking.blocks[0])
        penalty = design.width * (
            math.log(selection.family.observations(rows.sample)) if self.criterion == "bic" else 2
        )
        chosen = replace(selection, design=design, penalty=penalty)
        return chosen.noting("search", self.criterion, proven=ranking.exact, r2_gap=ranking.r2_gap)

    def no_model(self) -> InputError:
        cause = "too few rows for it" if self.ceiling is None else f"a term with nonlinearity above {self.ceiling:g}"
        return InputError(
            f"No model can be chosen by {self.criterion}: every one has {cause}. "
            "Raise the ceiling, allow 'x' for every predictor, or use another rule."
        )

    def query(self, count: int = 1) -> Query:
        return Query(self.criterion, self.ceiling, self.keep, count)


@dataclass(frozen=True)
class OnFront:
    """The best R² under a ceiling, read from the Pareto front, so that any number of ceilings cost one search."""

    candidates: Candidates
    ceiling: float

    def __call__(self, selection: Selection) -> Selection:
        rows, family = selection.rows, selection.family
        search = search_for(rows, self.candidates, family)
        front = rows.memo.get_or_make((self.candidates, family, "front"), lambda: search.front(selection.effort))
        place = max(int((front.nonlinearity <= self.ceiling + TIE).sum()) - 1, 0)
        return replace(selection, design=self.candidates.specification(front.choices[place], front.blocks[place]))
