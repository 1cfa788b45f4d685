"""The shortlist, with each model's error on held-out rows."""

import math
from typing import TYPE_CHECKING

import pandas as pd

from quasireport.contest.shortlist import Entry, Shortlist
from quasireport.evidence.resampling.cross_validation import Score, Validation
from quasireport.selection.procedure import Procedure
from quasireport.selection.thinning import LARGE

if TYPE_CHECKING:
    from quasireport.evidence.assessment import Evidence

_DISTINCTIONS = {"recommended", "simpler", "most_accurate", "linear"}
# A least-squares fit costs its rows times the square of its columns, and any other fit about this many times as much.
_MOST_WORK, _ITERATIONS = 500_000_000, 20


class ScoredShortlist(Shortlist):
    """A model's score is that of the rule which gives it, applied again in each fold."""

    def __init__(self, evidence: "Evidence") -> None:
        assert evidence.contest is not None
        super().__init__(evidence.contest, evidence.model)
        self._evidence = evidence

    @property
    def affordable(self) -> bool:
        """Whether every model can be fitted again in each fold."""
        family, rows = self.contest.procedures.family, min(len(self.contest.sample), LARGE)
        work = rows * sum(len(entry.model.fit.params) ** 2 for entry in self.entries)
        return work * (1 if family.searched_directly and family == family.plain else _ITERATIONS) <= _MOST_WORK

    @property
    def procedures(self) -> dict[str, Procedure]:
        """Those that the folds would not run in any case. Of a large study, only the models with a distinction."""
        scored = self.entries if self.affordable else [e for e in self.entries if _DISTINCTIONS & {*e.roles}]
        return {str(e.number): e.repeated_by for e in scored if isinstance(e.repeated_by, Procedure)}

    def score(self, entry: Entry) -> Score | None:
        """None if it was not cross-validated, or if some fold's model could not predict its held-out rows."""
        if not isinstance(found := self._evidence.validation, Validation):
            return None
        score = found.by_name.get(entry.repeated_by if isinstance(entry.repeated_by, str) else str(entry.number))
        return score if score and (math.isfinite(score.error) if entry is self.chosen else not score.explodes) else None

    @property
    def measure(self) -> str:
        """The name of the held-out error. An average miss would reward probabilities that are too sure."""
        family = self.contest.procedures.family
        return family.shown_loss[0] if family.probability else "mean_error"

    def held_out(self, entry: Entry) -> float:
        family, score = self.contest.procedures.family, self.score(entry)
        return math.nan if score is None else family.shown_loss[1] * score.error if family.probability else score.mae

    def cost(self, entry: Entry) -> float:
        """The share by which its held-out error exceeds that of the model under review."""
        return self.held_out(entry) / own - 1 if (own := self.held_out(self.chosen)) > 0 else math.nan

    def is_wild(self, entry: Entry) -> bool:
        """Whether its held-out loss is over twice that of using no predictor."""
        return (score := self.score(entry)) is not None and score.r2 < -1

    @property
    def table(self) -> pd.DataFrame:
        shares = [score.r2 if score else math.nan for score in map(self.score, self.entries)]
        return super().table.assign(held_out=[*map(self.held_out, self.entries)], held_out_r2=shares)
