"""The entry point: all the evidence on one model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from quasireport.contest import Contest
from quasireport.contest.two_terms import TwoTermTest
from quasireport.errors import InputError
from quasireport.evidence import export
from quasireport.evidence.decisive import find_decisive_rows
from quasireport.evidence.diagnostics import diagnose
from quasireport.evidence.influence import measure_rows, summarise_influence
from quasireport.evidence.options import Resampling
from quasireport.evidence.projection import Projection
from quasireport.evidence.ranking import rank_findings
from quasireport.evidence.results.checks import Diagnostics
from quasireport.evidence.results.findings import Finding
from quasireport.evidence.results.resampled import Stability, Validation
from quasireport.evidence.results.rivals import NearTies, Winner
from quasireport.evidence.results.rows import Influence
from quasireport.evidence.results.shapes import Part, SecondTerm
from quasireport.evidence.results.unavailable import Unavailable
from quasireport.evidence.rivals import find_degrees, find_near_ties, find_winners
from quasireport.evidence.shapes import grade_second_terms, slopes_by_part
from quasireport.evidence.stability import measure_stability
from quasireport.evidence.study import Study
from quasireport.evidence.units import find_units
from quasireport.evidence.validation import cross_validate
from quasireport.formulas.degrees import DegreeComparison
from quasireport.models.model import Model
from quasireport.options import AssessOptions, DependenceOptions, checked, only, takes
from quasireport.search import one_blas_thread
from quasireport.terms.specification import Specification


@takes(AssessOptions)
def assess(
    subject: Contest | Model,
    model: Model | None = None,
    *,
    resampling: Resampling | None = None,
    **options: Unpack[AssessOptions],
) -> "Evidence":
    """How far to trust a model. Each part is computed when it is first asked for, and then kept.

    Args:
        subject: A contest, or a model from `quasireport.fit`.
        model: Which of the contest's models to assess. The default is `contest.choose()`.
        resampling: The options of the bootstrap and the folds.
    """
    options = checked(AssessOptions, options)
    if isinstance(subject, Contest):
        contest, model = subject, subject.choose() if model is None else model
        if not isinstance(model, Model) or not np.array_equal(model.sample.y, contest.sample.y):
            raise InputError("The model does not come from this contest. Take one from `choose` or `pick`.")
    elif isinstance(subject, Model) and model is None:
        contest, model = None, subject
    else:
        raise InputError("Pass a contest, a contest and one of its models, or a model alone.")
    if resampling is None:
        resampling = Resampling(progress=contest is None or contest.settings.progress)
    if not isinstance(resampling, Resampling):
        raise InputError("Give the options for resampling as a Resampling, such as Resampling(draws=500).")
    if resampling.groups is None and resampling.time is None:
        fitted_with = contest.settings.options if contest else model.options
        resampling = replace(resampling, **only(DependenceOptions, fitted_with))
    return Evidence(Study(model, contest, find_units(model, resampling), options["seed"], resampling), options["quick"])


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """Make one with `assess`. A part that does not apply is an `Unavailable`, which says why."""

    _study: Study
    quick: bool

    def __repr__(self) -> str:
        return f"<Evidence on {self.model.formula}>"

    @property
    def model(self) -> Model:
        return self._study.model

    @property
    def contest(self) -> Contest | None:
        return self._study.contest

    @property
    def contestant(self) -> Model:
        """The model as the contest scores it. A robust refit has weights of its own, and so another R²."""
        return self._study.contestant

    @property
    def ceiling(self) -> float | None:
        """The δ of the rule that chose the model, or else of the contest."""
        return self._study.ceiling

    @property
    def seed(self) -> int:
        return self._study.seed

    @property
    def resampling(self) -> Resampling:
        return self._study.options

    @cached_property
    @one_blas_thread()
    def stability(self) -> Stability | Unavailable:
        """The whole choice, repeated on bootstrap draws."""
        return Unavailable("quick") if self.quick and self.contest else measure_stability(self._study)

    @cached_property
    @one_blas_thread()
    def validation(self) -> Validation | Unavailable:
        """The whole choice, repeated in each fold and scored on held-out rows."""
        return Unavailable("quick") if self.quick else cross_validate(self._study)

    @cached_property
    @one_blas_thread()
    def influence(self) -> Influence | Unavailable:
        if self.model.least_squares.fit.perfect:
            return Unavailable("perfect_fit")
        points = measure_rows(self.model, self._plain)
        decisive = find_decisive_rows(self.model, self.contest, self._plain, points, self._study.fold_budget)
        return summarise_influence(points, self._plain, decisive, self.seed)

    @cached_property
    @one_blas_thread()
    def diagnostics(self) -> Diagnostics:
        return diagnose(self.model, self._plain, self._study.units)

    @cached_property
    def two_term_tests(self) -> tuple[TwoTermTest, ...] | Unavailable:
        """One for each predictor that could be tested, most significant first."""
        if self.contest is None or not isinstance(self.model.design, Specification):
            return Unavailable("no_contest")
        if not self.contest.sample.numeric:
            return Unavailable("no_numeric_predictor")
        return Unavailable("perfect_fit") if self.model.fit.perfect else tuple(self.contest.two_terms(self.model))

    @cached_property
    @one_blas_thread()
    def second_terms(self) -> tuple[SecondTerm, ...]:
        """The significant two-term tests, graded."""
        return () if isinstance(self.two_term_tests, Unavailable) else grade_second_terms(self.two_term_tests)

    @cached_property
    def winners(self) -> tuple[Winner, ...] | Unavailable:
        """The best model by each criterion, under any ceiling and then without it, and how it differs from this one."""
        return Unavailable("no_contest") if self.contest is None else find_winners(self._study, self.contest)

    @cached_property
    def near_ties(self) -> NearTies | Unavailable:
        if self.contest is None or not isinstance(self.model.design, Specification):
            return Unavailable("no_contest")
        return Unavailable("perfect_fit") if self.model.fit.perfect else find_near_ties(self._study, self.contest)

    @cached_property
    def degrees(self) -> DegreeComparison | None:
        """Polynomials of other degrees, if the model is a formula that is a polynomial in its only predictor."""
        return None if self.contest else find_degrees(self.model)

    @cached_property
    def parts(self) -> dict[str, tuple[Part, ...]]:
        """Slopes over parts of the range, for each curve that one slope does not describe."""
        return slopes_by_part(self.model)

    @cached_property
    @one_blas_thread()
    def findings(self) -> tuple[Finding, ...]:
        """The most serious first."""
        return rank_findings(self)

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every part that applies, as data frames by name. `influence.table`, with a line for each row, is left out."""
        return export.tables(self)

    def to_dict(self) -> dict[str, Any]:
        """For strict JSON: a figure with no meaning is None, and a model is its formula."""
        return export.record(self)

    @cached_property
    def _plain(self) -> Projection:
        return Projection.of(self.model.least_squares.sample, self.model.design)
