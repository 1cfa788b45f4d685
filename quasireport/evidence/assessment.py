"""The entry point: all the evidence on one model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import pandas as pd

from quasireport.comparison.degrees import DegreeComparison
from quasireport.contest import Contest
from quasireport.contest.front import Front
from quasireport.errors import InputError
from quasireport.evidence import export
from quasireport.evidence.associations import find_associations, shifts_without
from quasireport.evidence.cross_validation import cross_validate
from quasireport.evidence.decisive import find_decisive_rows
from quasireport.evidence.diagnostics import diagnose
from quasireport.evidence.effect_scales import EffectScale
from quasireport.evidence.findings import rank_findings
from quasireport.evidence.influence import measure_rows, summarise_influence
from quasireport.evidence.ladder import find_ladder
from quasireport.evidence.options import Resampling
from quasireport.evidence.resampler import Resampler
from quasireport.evidence.results.associations import Association, WithoutRows
from quasireport.evidence.results.checks import Diagnostics
from quasireport.evidence.results.findings import Finding, ModelVerdict, verdict_of
from quasireport.evidence.results.resampled import Stability, Validation
from quasireport.evidence.results.rivals import NearTies, Rung, Winner
from quasireport.evidence.results.rows import DecisiveRows, Influence
from quasireport.evidence.results.shapes import Part, SecondTerm
from quasireport.evidence.results.unavailable import Unavailable
from quasireport.evidence.rivals import Rivals, find_degrees
from quasireport.evidence.shapes import grade_second_terms, slopes_by_part
from quasireport.evidence.stability import measure_stability
from quasireport.evidence.wording import variants_for
from quasireport.families.calibration import Calibration
from quasireport.families.projection import Projection
from quasireport.models.model import Model
from quasireport.options import AssessOptions, checked, takes
from quasireport.sample.dependence import read_dependence
from quasireport.sample.weights import as_sampled
from quasireport.selection.stages.two_terms import TwoTermTest
from quasireport.selection.working import least_squares_rows
from quasireport.terms.specification import Specification
from quasireport.threads import one_blas_thread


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
        if not isinstance(model, Model) or not np.array_equal(model.sample.observed, contest.sample.observed):
            raise InputError("The model does not come from this contest. Take one from `choose` or `pick`.")
    elif isinstance(subject, Model) and model is None:
        contest, model = None, subject
    else:
        raise InputError("Pass a contest, a contest and one of its models, or a model alone.")
    if resampling is None:
        resampling = Resampling(progress=contest is None or contest.effort.progress)
    if not isinstance(resampling, Resampling):
        raise InputError("Give the options for resampling as a Resampling, such as Resampling(draws=500).")
    sample, groups, time = (contest or model).sample, resampling.groups, resampling.time
    dependence = read_dependence(sample.table, sample.rows, groups, time) if groups or time else sample.dependence
    return Evidence(Resampler(model, contest, dependence, options["seed"], resampling), options["quick"])


@dataclass(frozen=True, eq=False, repr=False)
class Evidence:
    """Make one with `assess`. A part that does not apply is an `Unavailable`, which says why."""

    _resampler: Resampler
    quick: bool

    def __repr__(self) -> str:
        return f"<Evidence on {self.model.formula}>"

    @property
    def model(self) -> Model:
        return self._resampler.model

    @property
    def contest(self) -> Contest | None:
        return self._resampler.contest

    @cached_property
    def front(self) -> Front | None:
        """The paper's contest, on the scale of the model's response."""
        return self.contest.front_on(self.model.sample.response) if self.contest else None

    @cached_property
    def contestant(self) -> Model:
        """The model as the contest scores it. A robust fit has weights of its own, and so another R²."""
        return self.front.scored(self.model) if self.front else self.model

    @cached_property
    def challengers(self) -> tuple[Model, ...]:
        """As the contest scores them."""
        return tuple(map(self.front.scored, self.contest.challengers)) if self.contest and self.front else ()

    @property
    def ceiling(self) -> float | None:
        """The δ of the rule that chose the model, or else of the contest."""
        ceiling = self.model.choice.rule.max_nonlinearity if self.model.choice else None
        return self.contest.options["max_nonlinearity"] if ceiling is None and self.contest else ceiling

    @property
    def seed(self) -> int:
        return self._resampler.seed

    @property
    def resampling(self) -> Resampling:
        return self._resampler.options

    @cached_property
    @one_blas_thread()
    def stability(self) -> Stability | Unavailable:
        """The whole choice, repeated on bootstrap draws."""
        return Unavailable("quick") if self.quick and self.contest else measure_stability(self._resampler)

    @cached_property
    @one_blas_thread()
    def validation(self) -> Validation | Unavailable:
        """The whole choice, repeated in each fold and scored on held-out rows."""
        return Unavailable("quick") if self.quick else cross_validate(self._resampler)

    @cached_property
    @one_blas_thread()
    def influence(self) -> Influence | Unavailable:
        if self.model.least_squares.fit.perfect:
            return Unavailable("perfect_fit")
        points = measure_rows(self._checked, self._plain)
        decisive = find_decisive_rows(replace(self._resampler, model=self._checked), self._plain, points)
        return summarise_influence(points, self._plain, decisive, self.seed)

    @cached_property
    @one_blas_thread()
    def diagnostics(self) -> Diagnostics:
        return diagnose(self._checked, self._plain, self._resampler.dependence)

    @cached_property
    def calibration(self) -> Calibration | None:
        """Of a yes/no response or a count, on the rows that it was fitted to. `validation` has the held-out one."""
        model = self.model
        return model.estimator.calibration(model.sample, model.solution.eta, model.fit.variance)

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
        tests = self.two_term_tests
        if isinstance(tests, Unavailable) or not self.front:
            return ()
        return grade_second_terms(tests, least_squares_rows(self.front.rows, self.model))

    @cached_property
    @one_blas_thread()
    def ladder(self) -> tuple[Rung, ...]:
        """The steps from straight lines to a recommended model."""
        return find_ladder(self.model, self.contest) if self.contest else ()

    @cached_property
    def _rivals(self) -> Rivals | None:
        if self.contest is None or self.front is None:
            return None
        return Rivals(
            self.contestant,
            self.challengers,
            self.model.choice,
            self.contest,
            self.ceiling,
            self._resampler.winner_budget,
        )

    @cached_property
    def winners(self) -> tuple[Winner, ...] | Unavailable:
        """The best model by each criterion, under any ceiling and then without it, and how it differs from this one."""
        return self._rivals.winners() if self._rivals else Unavailable("no_contest")

    @cached_property
    def near_ties(self) -> NearTies | Unavailable:
        if self._rivals is None or not isinstance(self.model.design, Specification):
            return Unavailable("no_contest")
        return Unavailable("perfect_fit") if self.model.fit.perfect else self._rivals.near_ties()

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
        variants = variants_for(self.model, self.contest)
        return tuple(replace(finding, variants=variants) for finding in rank_findings(self))

    @property
    def verdict(self) -> ModelVerdict:
        return verdict_of({finding.severity for finding in self.findings})

    @cached_property
    def effect_scale(self) -> EffectScale:
        return EffectScale.of(self.model)

    @cached_property
    @one_blas_thread()
    def associations(self) -> tuple[Association, ...]:
        """How the response goes with each predictor of the model, the largest over the middle of the data first."""
        return find_associations(self.model, self.effect_scale, self.stability or None)  # type: ignore[arg-type]

    @cached_property
    @one_blas_thread()
    def without_rows(self) -> tuple[WithoutRows, ...]:
        """For each set of rows that a finding names. A robust fit has already set its outliers aside."""
        refits = {f.rows: f.source.without for f in self.findings if isinstance(f.source, DecisiveRows)}
        named = dict.fromkeys(f.rows for f in self.findings if f.rows in refits or (f.rows and not self.model.robust))
        return tuple(
            shifts_without(self.model, self.effect_scale, self.associations, rows, refits.get(rows))
            for rows in named
            if rows in refits or self.model.fit.df_resid > len(rows)
        )

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every part that applies, as data frames by name. `influence.table`, with a line for each row, is left out."""
        return export.tables(self, self.findings)

    def to_dict(self) -> dict[str, Any]:
        """For strict JSON: a figure with no meaning is None, and a model is its formula."""
        return {"seed": self.seed, "quick": self.quick, **export.record(self, self.findings)}

    @cached_property
    def _checked(self) -> Model:
        """The model whose rows are examined. A table too large to expand is examined on a sample of its rows."""
        model, sample = self.model, as_sampled(self.model.sample)
        return (
            model
            if sample is model.sample
            else Model.fitted_to(sample, model.design, model.covariance, model.estimator)
        )

    @cached_property
    def _plain(self) -> Projection:
        plain = Projection.of(self._checked.working, self.model.design)
        if not self.model.estimator.additive_errors:  # the scale is known, and not to be taken from the residuals
            plain.rss = self.model.fit.variance * max(plain.df_resid, 1)
        return plain
