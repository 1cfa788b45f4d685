"""The stages that are particular to counts."""

from dataclasses import dataclass, replace

from quasireport.families.counts import without_gross_outliers
from quasireport.selection.procedure import Selection, Stage
from quasireport.selection.rows import Rows


@dataclass(frozen=True, eq=False)
class WithoutGrossCounts:
    """Runs the stages without the counts that are gross outliers. The chosen terms are then fitted to all rows.

    One mistyped count inflates the dispersion until no predictor is worth its penalty, or gets a curve of its own.
    """

    stages: tuple[Stage, ...]

    def __call__(self, selection: Selection) -> Selection:
        rows = selection.rows
        others = without_gross_outliers(rows.sample)
        if others is rows.sample:
            return selection.through(self.stages)
        chosen = replace(selection, rows=Rows(others)).through(self.stages)
        return replace(chosen, rows=rows).noting("outliers", "set_aside", value=len(rows) - len(others))
