"""The product of two of a model's terms or factors."""

from dataclasses import dataclass

import numpy as np

from quasireport.arrays import Floats
from quasireport.curves.term import Term
from quasireport.sample.sample import Columns, Factor

MainEffect = Term | Factor


def variable_of(part: MainEffect) -> str:
    return part.variable if isinstance(part, Term) else part.name


def width_of(part: MainEffect) -> int:
    return 1 if isinstance(part, Term) else len(part.levels) - 1


def columns_of(part: "MainEffect | Interaction", columns: Columns) -> Floats:
    """Its columns of the basis: a term's shape, an indicator of each level but the first, or their products."""
    if isinstance(part, Interaction):
        return products(columns_of(part.first, columns), columns_of(part.second, columns))
    if isinstance(part, Term):
        return part.shape(columns[part.variable])[:, None]
    return (columns[part.name] == np.arange(1, len(part.levels))[:, None]).T.astype(np.float64)


def products(first: Floats, second: Floats) -> Floats:
    """Each column of one times each column of the other. As in patsy, the first changes fastest."""
    return (first.T[None] * second.T[:, None]).reshape(-1, max(len(first), len(second))).T


@dataclass(frozen=True)
class Interaction:
    """A model that has it also has both of its parts. Of a factor and a term, the factor is first."""

    first: MainEffect
    second: MainEffect

    @property
    def parts(self) -> tuple[MainEffect, MainEffect]:
        return self.first, self.second

    @property
    def variables(self) -> tuple[str, str]:
        return variable_of(self.first), variable_of(self.second)

    @property
    def width(self) -> int:
        return width_of(self.first) * width_of(self.second)
