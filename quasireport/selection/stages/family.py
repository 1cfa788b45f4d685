"""The stages that choose the family, and the outcomes that it can choose a model by."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from quasireport.families.counts import CountRules, best_family
from quasireport.families.family import Family
from quasireport.selection.procedure import Selection, Stage


@dataclass(frozen=True, eq=False)
class ChooseFamily:
    """Takes the family that suits the rows, and runs that family's stages."""

    stages: Mapping[Family, tuple[Stage, ...]]
    rules: CountRules

    def __call__(self, selection: Selection) -> Selection:
        family = best_family(selection.rows.sample, self.stages, self.rules)
        return replace(selection, family=family).through(self.stages[family])


@dataclass(frozen=True, eq=False)
class WithoutGrossCounts:
    """Runs the stages without the counts that are gross outliers. The chosen terms are then fitted to all rows.

    One mistyped count inflates the dispersion until no predictor is worth its penalty, or gets a curve of its own.
    """

    stages: tuple[Stage, ...]

    def __call__(self, selection: Selection) -> Selection:
        rows = selection.rows
        outliers = selection.family.gross_outliers(rows.sample)
        if not len(outliers):
            return selection.through(self.stages)
        chosen = replace(selection, rows=rows.take(np.delete(np.arange(len(rows)), outliers))).through(self.stages)
        return replace(chosen, rows=rows).noting("outliers", "set_aside", value=len(outliers))
