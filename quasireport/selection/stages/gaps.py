"""The stage that leaves out the predictors which are not worth the rows that their missing values cost."""

from dataclasses import dataclass, replace

import numpy as np

from quasireport.arrays import Bools
from quasireport.sample import Factor, Numeric, Sample
from quasireport.selection.procedure import HASTY, Selection, Stage
from quasireport.selection.rows import Rows
from quasireport.terms.design import Basis
from quasireport.terms.specification import Specification

COMPLETE = " complete"
"""The column that says which rows have the predictors that were left out. No table has it, as names are stripped."""


def predictors_of(design: Basis) -> set[str]:
    """A formula counts as having none, since its rows are always complete."""
    return {*design.curves, *(f.name for f in design.factors)} if isinstance(design, Specification) else set()


def usable_rows(sample: Sample, design: Basis) -> Bools:
    """All the rows, unless the design has a predictor that the study left out for its gaps."""
    own = predictors_of(design) <= set(sample.predictors)
    return np.ones(len(sample), dtype=bool) if own else sample.columns[COMPLETE]


@dataclass(frozen=True, eq=False)
class ReconsiderGaps:
    """Tries the predictors that the study left out for their gaps, on the rows that have them all.

    If the trial takes one, its model stands, and predicts only the rows that have it. Otherwise the study's own stages
    run on all the rows.
    """

    numeric: tuple[Numeric, ...]
    factors: tuple[Factor, ...]
    """Both are the trial's, and so include those predictors."""
    trial: tuple[Stage, ...]
    stages: tuple[Stage, ...]

    def __call__(self, selection: Selection) -> Selection:
        rows = selection.rows
        positions = np.flatnonzero(rows.sample.columns.get(COMPLETE, ()))
        # The complete rows of a fold may be too few for the trial, and a row deletion keeps the study's predictors.
        if len(positions) > 2 + len(self.numeric + self.factors):
            sample = replace(rows.sample.take(positions), numeric=self.numeric, factors=self.factors)
            # Bootstrap replicates share whatever depends on the predictors alone.
            complete = rows.shared.get_or_make(self, lambda: Rows(sample)).redrawn(sample)
            trial = replace(selection, rows=complete, effort=HASTY).through(self.trial)
            if not usable_rows(rows.sample, trial.design).all():
                return replace(trial, effort=selection.effort)
        return selection.through(self.stages)
