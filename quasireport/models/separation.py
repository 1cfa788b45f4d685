"""Naming what separates the outcomes, so that the likeliest coefficients would be infinite."""

from typing import NamedTuple

import numpy as np

from quasireport.families.fit import Solution
from quasireport.terms.design import Design


class Separator(NamedTuple):
    variable: str
    level: str | None = None
    """A level whose rows all have one outcome, or a count of zero."""

    def describe(self) -> str:
        return f"'{self.variable}'" if self.level is None else f"level '{self.level}' of '{self.variable}'"


def find_separators(design: Design, found: Solution) -> tuple[Separator, ...]:
    """The levels and predictors that separate alone or, if none does, those that do so together."""
    if found.separation is None:
        return ()
    sample, yes_no = found.sample, found.family.probability
    positive, alone = sample.y > 0, []
    for factor in design.factors:
        rows, events = (np.bincount(sample.columns[factor.name], w, len(factor.levels)) for w in (None, positive))
        pure = (rows > 0) & ((events == 0) | ((events == rows) & yes_no))
        alone += [Separator(factor.name, factor.levels[code]) for code in np.flatnonzero(pure)]
    for column in design.numeric if 0 < positive.mean() < 1 else ():
        for x in (sample.columns[column.name], -sample.columns[column.name]):
            if x[positive].min() >= (x[~positive] if yes_no else x).max():
                alone.append(Separator(column.name))
    if alone:
        return tuple(dict.fromkeys(alone))
    sizes = np.abs(design.to_terms @ found.separation) * design.term_values(sample.columns, len(sample)).std(axis=0)
    moving = [each for each, size in zip(design.coefficients, sizes, strict=True) if size >= 0.05 * sizes.max()]
    return tuple(map(Separator, dict.fromkeys(name for each in moving for name in each.variables)))
