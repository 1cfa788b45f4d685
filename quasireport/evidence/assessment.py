"""The entry point: all the evidence on one model."""

from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from dataclasses import replace
from functools import cached_property
from threading import Thread
from typing import Any, TypeVar, Unpack

import numpy as np
import pandas as pd

from quasireport.comparison.degrees import DegreeComparison
from quasireport.contest import Contest
from quasireport.errors import InputError
from quasireport.evidence import export
from quasireport.evidence.checks.decisive import find_decisive_rows
from quasireport.evidence.checks.diagnostics import Diagnostics, diagnose
from quasireport.evidence.checks.influence import DecisiveRows, Influence, measure_rows, summarise_influence
from quasireport.evidence.description import Description, describe_rows
from quasireport.evidence.effects.associations import Association, WithoutRows, find_associations, shifts_without
from quasireport.evidence.effects.contrasts import Contrast, choose_contrasts
from quasireport.evidence.effects.groups import WithinBetween, within_and_between
from quasireport.evidence.effects.importance import Ties, find_ties
from quasireport.evidence.effects.left_out import left_out_tests
from quasireport.evidence.effects.levels import AdjustedLevels, adjust_levels
from quasireport.evidence.effects.shapes import SecondTerm, grade_second_terms, slopes_by_part
from quasireport.evidence.effects.subject import SubjectEffect
from quasireport.evidence.findings import Finding, ModelVerdict, verdict_of
from quasireport.evidence.grading import rank_findings
from quasireport.evidence.resampling.cross_validation import Validation, cross_validate
from quasireport.evidence.resampling.resampler import Resampler, Resampling
from quasireport.evidence.resampling.stability import PredictorStability, Stability, measure_stability
from quasireport.evidence.rivals import NearTies, Rivals, Winner, find_degrees
from quasireport.evidence.shortlist import ScoredShortlist
from quasireport.families.common.calibration import Calibration
from quasireport.families.common.projection import Projection
from quasireport.models.effects import Part
from quasireport.models.model import Model
from quasireport.models.term_tests import TermTest, type_two_tests
from quasireport.options import AssessOptions, checked, takes
from quasireport.sample.dependence import read_dependence
from quasireport.sample.weights import as_sampled
from quasireport.selection.stages.two_terms import TwoTermTest
from quasireport.selection.working import least_squares_rows
from quasireport.terms.specification import Specification
from quasireport.threads import one_blas_thread
from quasireport.unavailable import Unavailable

Result = TypeVar("Result")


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
    sample, groups, time = model.sample, resampling.groups, resampling.time
    dependence = read_dependence(sample.table, sample.rows, groups, time) if groups or time else sample.dependence
    resampler = Resampler(model, contest, dependence, options["seed"], resampling)
    return ContestEvidence(resampler, options["quick"], contest) if contest else Evidence(resampler, options["quick"])


def _part(compute: Callable[[Any], Result]) -> cached_property[Result]:
    """Computed when it is first asked for, on one thread so that the machine cannot change a digit."""
    return cached_property(one_blas_thread()(compute))


class Evidence:
    """Make one with `assess`. A part that does not apply is an `Unavailable`, which says why."""

    # A model that comes without a contest has no choice to repeat, and no rivals.
    contest: Contest | None = None
    second_terms: tuple[SecondTerm, ...] = ()
    stability: Stability | Unavailable = Unavailable("no_contest")
    two_term_tests: tuple[TwoTermTest, ...] | Unavailable = Unavailable("no_contest")
    winners: tuple[Winner, ...] | Unavailable = Unavailable("no_contest")
    near_ties: NearTies | Unavailable = Unavailable("no_contest")
    shortlist: ScoredShortlist | None = None

    def __init__(self, resampler: Resampler, quick: bool) -> None:
        self._resampler, self.quick = resampler, quick
        self.model, self.seed, self.resampling = resampler.model, resampler.seed, resampler.options
        self.ceiling = self.model.choice.rule.max_nonlinearity if self.model.choice else None
        """The δ of the rule that chose the model, or else of the contest."""
        asked = (resampler.contest or self.model).options.get("effect")
        self.subject = None if asked is None else self.model.sample.table.find(asked)
        """The predictor that the study is about, if `effect` names one."""
        if self.subject is not None and self.subject not in self.model.margins:
            raise InputError(f"The model has no term in '{self.subject}', the subject of --effect. Add one.")
        if self.subject is not None and not self.model.design.rowwise:
            raise InputError("--effect needs terms that each follow from one row. Make lags and ranks with --derive.")

    def __repr__(self) -> str:
        return f"<Evidence on {self.model.formula}>"

    @_part
    def validation(self) -> Validation | Unavailable:
        """The whole choice, repeated in each fold and scored on held-out rows."""
        return Unavailable("quick") if self.quick else cross_validate(self._resampler)

    @_part
    def influence(self) -> Influence | Unavailable:
        if self.model.least_squares.fit.perfect:
            return Unavailable("perfect_fit")
        points = measure_rows(self._checked, self._plain)
        decisive = find_decisive_rows(replace(self._resampler, model=self._checked), self._plain, points)
        return summarise_influence(points, self._plain, decisive, self.seed)

    @_part
    def diagnostics(self) -> Diagnostics:
        return diagnose(self._checked, self._plain, self._resampler.dependence)

    @_part
    def calibration(self) -> Calibration | None:
        """On the rows that the model was fitted to, if its family has one. `validation` has the held-out one."""
        return self.model.estimator.calibration(self.model.sample, self.model.solution.eta, self.model.fit.variance)

    @_part
    def degrees(self) -> DegreeComparison | None:
        """Polynomials of other degrees, if the model is a formula that is a polynomial in its only predictor."""
        return None if self.contest else find_degrees(self.model)

    @_part
    def parts(self) -> dict[str, tuple[Part, ...]]:
        """Slopes over parts of the range, for each curve that one slope does not describe."""
        return slopes_by_part(self.model)

    @_part
    def findings(self) -> tuple[Finding, ...]:
        """The most serious first."""
        return rank_findings(self)

    @property
    def verdict(self) -> ModelVerdict:
        return verdict_of({finding.severity for finding in self.findings})

    @_part
    def associations(self) -> tuple[Association, ...]:
        """How the response goes with each predictor of the model, the largest over the middle of the data first."""
        return find_associations(self.model, self._ties, self._contrasts, self._drawn)

    def association(self, variable: str) -> Association:
        return next(entry for entry in self.associations if entry.variable == variable)

    @cached_property
    def effect(self) -> SubjectEffect | None:
        """That of the `subject`, if the study has one."""
        if self.subject is None:
            return None
        return SubjectEffect(self.model, self.association(self.subject), self.shortlist, self._drawn.get(self.subject))

    @_part
    def term_tests(self) -> tuple[TermTest, ...]:
        """A Type II test of each whole term, and then of any treatment that a selection left out."""
        return *type_two_tests(self.model), *(left_out_tests(self.model, self.contest.sample) if self.contest else ())

    @_part
    def adjusted_levels(self) -> tuple[AdjustedLevels, ...]:
        """Each factor's adjusted means, and their differences."""
        return tuple(adjust_levels(self.model, self.associations))

    @_part
    def within_between(self) -> tuple[WithinBetween, ...]:
        """In a mixed model, each predictor's effect within its groups and among them."""
        return within_and_between(self.model)

    @_part
    def description(self) -> Description:
        """Of the rows used, in all and by the levels of any `subject`."""
        return describe_rows(self.contest.sample if self.contest else self.model.sample, self.subject)

    @_part
    def without_rows(self) -> tuple[WithoutRows, ...]:
        """For each set of rows that a finding names, unless the fit has set them aside already."""
        refits = {f.rows: f.source.without for f in self.findings if isinstance(f.source, DecisiveRows)}
        named = (f.rows for f in self.findings if f.rows and f.kind != "down_weighted")
        return tuple(
            shifts_without(self.model, self.associations, rows, refits.get(rows))
            for rows in dict.fromkeys(named)
            if rows in refits or self.model.fit.df_resid > np.isin(self.model.sample.rows, rows).sum()
        )

    def prepare(self) -> None:
        """For a caller that will want every part. Slow ones may then be computed side by side."""

    def tables(self) -> dict[str, pd.DataFrame]:
        """Every part that applies, as data frames by name. `influence.table`, with a line for each row, is left out."""
        return export.tables(self)

    def to_dict(self) -> dict[str, Any]:
        """For strict JSON: a figure with no meaning is None, and a model is its formula."""
        return export.record(self)

    @_part
    def _ties(self) -> Ties:
        return find_ties(self.model)

    @_part
    def _contrasts(self) -> dict[str, Contrast]:
        return choose_contrasts(self.model, self._ties)

    @property
    def _drawn(self) -> dict[str, PredictorStability]:
        return {e.variable: e for e in self.stability.predictors} if isinstance(self.stability, Stability) else {}

    @cached_property
    def _checked(self) -> Model:
        """The model whose rows are examined. A table too large to expand is examined on a sample of its rows."""
        model, rows = self.model, as_sampled(self.model.sample)
        return model if rows is model.sample else Model.fitted_to(rows, model.design, model.covariance, model.estimator)

    @cached_property
    def _plain(self) -> Projection:
        plain = Projection.of(self._checked.working, self.model.design)
        if not self.model.estimator.additive_errors:  # the scale is known, and not to be taken from the residuals
            plain.rss = self.model.fit.variance * max(plain.df_resid, 1)
        return plain


class ContestEvidence(Evidence):
    """On a model of a contest: the same parts, and those that need the search."""

    contest: Contest
    shortlist: ScoredShortlist

    def __init__(self, resampler: Resampler, quick: bool, contest: Contest) -> None:
        super().__init__(resampler, quick)
        self.contest = contest
        self.ceiling = contest.options["max_nonlinearity"] if self.ceiling is None else self.ceiling
        self.shortlist = ScoredShortlist(self)

    def prepare(self) -> None:
        """The shortlist and the bootstrap share no rows, so neither can change the other's result."""

        def search() -> None:
            with suppress(Exception):  # whoever asks for the part next meets the same error
                _ = self.shortlist.entries, self.second_terms, self.influence

        if self._resampler.large and self.resampling.workers != 1 and "stability" not in vars(self):
            beside = Thread(target=copy_context().run, args=(search,), daemon=True)
            beside.start()
            _ = self.associations, self.diagnostics, self.calibration
            beside.join()

    @_part
    def validation(self) -> Validation | Unavailable:
        """The choice of every model of the shortlist, repeated in each fold and scored on held-out rows."""
        if self.quick:
            return Unavailable("quick")
        # The contest's own winners take a search each, and the document quotes the shortlist's.
        skipped = () if self.shortlist.affordable else ("most_accurate", "aic", "bic")
        return cross_validate(self._resampler, self.shortlist.procedures, skipped)

    @_part
    def stability(self) -> Stability | Unavailable:
        """The whole choice, repeated on bootstrap replicates."""
        if self.quick:
            return Unavailable("quick")
        if self._no_curves is not None:
            return self._no_curves
        return measure_stability(self._resampler, {name: own.grid.values for name, own in self._contrasts.items()})

    @_part
    def two_term_tests(self) -> tuple[TwoTermTest, ...] | Unavailable:
        """One for each predictor that could be tested, most significant first."""
        return tuple(self.contest.two_terms(self.model)) if self._no_curves is None else self._no_curves

    @_part
    def second_terms(self) -> tuple[SecondTerm, ...]:
        """The significant two-term tests, graded."""
        if isinstance(tests := self.two_term_tests, Unavailable):
            return ()
        rows = self.contest.front_on(self.model.sample.response).rows
        return grade_second_terms(tests, least_squares_rows(rows, self.model))

    @_part
    def winners(self) -> tuple[Winner, ...]:
        """The best model by each criterion, under any ceiling and then without it."""
        return self._rivals.winners()

    @_part
    def near_ties(self) -> NearTies | Unavailable:
        if not isinstance(self.model.design, Specification):
            return Unavailable("no_contest")
        return Unavailable("perfect_fit") if self.model.fit.perfect else self._rivals.near_ties()

    @property
    def _no_curves(self) -> Unavailable | None:
        """Why the model's curves cannot be searched again, if they cannot. A challenger's were never searched for."""
        if not isinstance(self.model.design, Specification):
            return Unavailable("no_contest")
        if not self.contest.sample.numeric:
            return Unavailable("no_numeric_predictor")
        return Unavailable("perfect_fit") if self.model.fit.perfect else None

    @property
    def _rivals(self) -> Rivals:
        return Rivals(self.shortlist, self.model.choice, self.ceiling)
