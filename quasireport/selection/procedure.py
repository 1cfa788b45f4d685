"""The procedure that chooses a model. The full fit, every bootstrap replicate, fold and row deletion run this."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Protocol

from quasireport.families.common.covariance import Covariance
from quasireport.families.family import Family
from quasireport.families.linear.least_squares import LeastSquares
from quasireport.models.choice import Choice, Rule, Step
from quasireport.models.model import Model
from quasireport.selection.rows import Rows
from quasireport.terms.design import Basis
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller
from quasireport.threads import one_blas_thread


class Effort(NamedTuple):
    budget: int | None = None
    """The most nodes that one search may visit. None leaves it to the search."""
    progress: bool = False
    proofs: bool = True
    """Whether the exact search must prove what the stepwise descent found."""


HASTY = Effort(1, proofs=False)
"""For a search that needs a good model and no proof."""


@dataclass(frozen=True, eq=False)
class Selection:
    """What the stages have decided so far: how the rows count, the family, the response's scale, and the design."""

    rows: Rows
    effort: Effort
    family: Family = field(default_factory=LeastSquares)
    design: Basis = field(default_factory=lambda: Specification((), ()))
    penalty: float = 0.0
    """The design's penalty, on the scale of n ln RSS, when it is compared with one on another scale."""
    trace: tuple[Step, ...] = ()

    @property
    def specification(self) -> Specification:
        """The design, for a stage that adds to it."""
        assert isinstance(self.design, Specification)
        return self.design

    @property
    def exact(self) -> bool:
        return all(step.proven is not False for step in self.trace)

    def noting(self, stage: str, outcome: str, **details: Any) -> "Selection":
        step = Step(stage, outcome, self.design, self.rows.sample.response, **details)
        return replace(self, trace=(*self.trace, step))

    def through(self, stages: Iterable["Stage"]) -> "Selection":
        selection = self
        for stage in stages:
            selection = stage(selection)
        return selection


class Stage(Protocol):
    def __call__(self, selection: Selection, /) -> Selection:
        """Raises `InputError` if these rows allow no model."""


@dataclass(frozen=True, eq=False)
class Procedure:
    family: Family
    stages: tuple[Stage, ...]
    rule: Rule
    covariance: Covariance | None
    """The kind of standard errors. None lets the family choose it."""
    floored: bool = False
    """Whether a response that was never negative is never predicted below zero."""
    rivals: Mapping[str, tuple[Stage, ...]] = field(default_factory=dict)
    """By role: the stages that lead from a selection to a model that it should be compared with."""

    @one_blas_thread()
    def run(self, rows: Rows, effort: Effort) -> Selection:
        return Selection(rows, effort, self.family).through(self.stages)

    @one_blas_thread()
    def rival(self, selection: Selection, role: str) -> Selection:
        return selection.through(self.rivals[role])

    @one_blas_thread()
    def fit(self, selection: Selection) -> Model:
        """The statsmodels fit of a selection whose design is a specification."""
        sample = selection.rows.sample
        design = Speller(sample).specification(selection.specification)
        covariance = self.covariance
        if covariance is None:
            covariance, p = selection.family.errors(selection.rows, selection.design)
            selection = selection.noting("errors", covariance.kind, value=p)
        near = selection.rows.recalled(selection.family, selection.design)
        model = Model.fitted_to(sample, design, covariance, selection.family, near)
        return replace(model, floored=self.floored, choice=Choice(self.rule, selection.trace))
