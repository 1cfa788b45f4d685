"""Stages that decide how much each row counts, so that neither outliers nor dependence pass for curvature."""

from dataclasses import dataclass, replace

import numpy as np

from quasireport.families.common.correlation import Correlation
from quasireport.selection.procedure import Effort, Selection
from quasireport.selection.rows import Rows
from quasireport.selection.stages.criterion import BestBy
from quasireport.terms.candidates import Candidates

_ROUNDS = 8
# Many rows' weights have settled once a round changes them by less than this on average.
_SETTLED = 0.02
# A good specification is enough to recognise outliers by, so these searches need not be proven.
_BUDGET = 20_000


@dataclass(frozen=True)
class DownWeightOutliers:
    """Which rows are outliers depends on the curve, and the curve on which rows count.

    So the two alternate: the family weighs the rows, the search finds the most accurate specification under those
    weights, and that one is fitted again, until a specification comes back. The step's value is the share of weight
    lost. A family that counts every row in full takes no step.
    """

    candidates: Candidates

    def __call__(self, selection: Selection) -> Selection:
        rows: Rows | None = selection.rows
        if selection.rows.robustness is None:  # a replicate of many rows comes with its weights
            rows = selection.rows.memo.get_or_make((self, selection.family), lambda: self._weighed(selection))
        if rows is None:
            return selection
        return replace(selection, rows=rows).noting("weights", "mm", value=1 - rows.count / len(rows))

    def _weighed(self, selection: Selection) -> Rows | None:
        effort = Effort(min(selection.effort.budget or _BUDGET, _BUDGET))
        design, tried = self.candidates.specification(self.candidates.straightest), set[object]()
        rows, many = selection.rows, selection.family.keeps_its_weights(selection.rows.sample)
        while design not in tried and len(tried) < _ROUNDS:
            tried.add(design)
            if (weights := selection.family.search_weights(rows if many else selection.rows, design)) is None:
                return None
            earlier, rows = rows.robustness, Rows(selection.rows.sample, weights)
            # Among many predictors, some idle one's transform changes in every round.
            if many and earlier is not None and np.abs(weights - earlier).mean() < _SETTLED:
                break
            design = BestBy(self.candidates)(Selection(rows, effort)).specification
        return rows


@dataclass(frozen=True)
class Decorrelate:
    """Whitens the rows of groups or of a series, by the correlation that the straightest model leaves.

    Later stages then choose as generalised least squares would. The outcomes are 'serial' and 'intraclass', with the
    correlation as the value. Random effects are part of the model, whose working rows are whitened already.
    """

    candidates: Candidates

    def __call__(self, selection: Selection) -> Selection:
        rows, ties = selection.rows, selection.rows.sample.dependence
        if (ties.groups is None and ties.times is None) or ties.random:
            return selection
        design = self.candidates.specification(self.candidates.straightest)
        found = Correlation.of(rows.projection(design).residuals, rows.sample.dependence, design.width)
        selection = replace(selection, rows=rows.whitened(found))
        if rows.sample.dependence.previous is not None:
            selection = selection.noting("correlation", "serial", value=found.serial)
        return (
            selection.noting("correlation", "intraclass", value=found.intraclass[0]) if found.intraclass else selection
        )
