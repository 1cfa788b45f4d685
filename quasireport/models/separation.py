"""Which predictors give an outcome away, so that the likeliest coefficients are infinite."""

from typing import NamedTuple

import numpy as np

from quasireport.families.common.fit import Solution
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
    sample, (least, greatest), alone = found.sample, found.family.at_bounds(found.sample), []
    for factor in design.factors:
        rows, *ends = (np.bincount(sample.columns[factor.name], w, len(factor.levels)) for w in (None, least, greatest))
        pure = (rows > 0) & (np.maximum(*ends) == rows)
        alone += [Separator(factor.name, factor.levels[code]) for code in np.flatnonzero(pure)]
    for column in design.numeric if not (least.all() or greatest.all()) else ():
        for x in (sample.columns[column.name], -sample.columns[column.name]):
            if x[~least].min() >= x[~greatest].max():
                alone.append(Separator(column.name))
    if alone:
        return tuple(dict.fromkeys(alone))
    sizes = np.abs(design.to_terms @ found.separation) * design.term_values(sample.columns, len(sample)).std(axis=0)
    moving = [each for each, size in zip(design.coefficients, sizes, strict=True) if size >= 0.05 * sizes.max()]
    return tuple(map(Separator, dict.fromkeys(name for each in moving for name in each.variables)))
