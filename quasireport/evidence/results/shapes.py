"""Curves that one slope does not describe."""

from dataclasses import dataclass
from typing import Literal

from quasireport.models.effects import Part
from quasireport.selection.stages.two_terms import TwoTermTest

Grade = Literal["strong", "small", "few_rows", "no_better_prediction"]
"""How far to believe a significant pair: fully; it explains under 2% of the residual variation; too few rows or
values lie on one side of its turn; or it does not lower the leave-one-out error."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SecondTerm:
    """A significant two-term test. `test.model` is the fit with the pair."""

    test: TwoTermTest
    grade: Grade
    share: float
    """Of the best single term's residual variation, that the pair explains."""
    loo_gain: float
    """The share by which the pair lowers the leave-one-out error of the model under review."""
    turning_points: tuple[float, ...]
    shape: Literal["peak", "trough", "monotone"]
    """At the first turning point."""
    sides: tuple[Part, ...]
    """Between the turning points."""

    @property
    def variable(self) -> str:
        return self.test.variable
