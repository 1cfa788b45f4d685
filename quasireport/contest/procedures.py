"""From a contest's options to the procedure behind each rule. A new stage is put in its place here."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, cast

import numpy as np

from quasireport.curves.catalogues import Catalogue
from quasireport.errors import InputError
from quasireport.families.common.covariance import Covariance
from quasireport.families.family import Family
from quasireport.models.choice import Criterion, Rule
from quasireport.models.model import Model
from quasireport.options import ContestOptions, checked
from quasireport.sample import Column, Sample, SampleRequest
from quasireport.selection.candidate_curves import CandidateCurves, find_candidate_curves
from quasireport.selection.policy import POLICY, Policy
from quasireport.selection.procedure import Procedure, Stage
from quasireport.selection.stages.adjustment import AdjustmentPolicy, FurtherBends, PredictingTheSubject
from quasireport.selection.stages.criterion import BestBy
from quasireport.selection.stages.curves import Curves
from quasireport.selection.stages.family import ChooseFamily, WithoutGrossCounts
from quasireport.selection.stages.fixed import Fixed
from quasireport.selection.stages.gaps import COMPLETE, ReconsiderGaps
from quasireport.selection.stages.interactions import Interactions
from quasireport.selection.stages.lengths import CurvesOfEachLength, Lengths, OfLength
from quasireport.selection.stages.scale import BestScale
from quasireport.selection.stages.two_terms import SecondTerms
from quasireport.selection.stages.weights import Decorrelate, DownWeightOutliers
from quasireport.selection.working import Reweighted
from quasireport.terms.candidates import Candidates, find_candidates
from quasireport.terms.design import Basis
from quasireport.terms.specification import Specification


@dataclass(frozen=True, eq=False, kw_only=True)
class Procedures:
    """What a contest was asked to do."""

    sample: Sample
    options: ContestOptions
    """As the analyst gave them, with the defaults filled in."""
    request: SampleRequest
    catalogue: Catalogue
    candidates: Candidates
    keep: frozenset[str]
    family: Family
    covariance: Covariance
    policy: Policy = POLICY
    adjustment: AdjustmentPolicy = field(default_factory=AdjustmentPolicy)
    gap_penalties: Mapping[str, float] = field(default_factory=dict)
    """By predictor, the share of rows that its missing values cost, for which the recommendation penalises it."""
    families: tuple[Family, ...] = ()
    """Those that `family` was chosen among."""
    gaps: Mapping[str, float] = field(default_factory=dict)
    """The gap penalties by which the sample's predictors were chosen."""
    widest: Sample | None = None
    """The sample with the predictors that this choice left out."""

    @property
    def screen(self) -> float | None:
        """The ceiling above which terms were discarded before any search."""
        return self.options["max_nonlinearity"] if self.options["screen"] else None

    def rule(self, ceiling: float | None = None, criterion: str | None = None, **length: int | None) -> Rule:
        """An argument left out is taken from the options, unless it cannot go with those that are given."""
        asked = checked(ContestOptions, {"max_nonlinearity": ceiling, "criterion": criterion, **length})
        if not any(asked[name] is not None for name in ("max_terms", "terms")):
            ceiling = self.options["max_nonlinearity"] if ceiling is None else asked["max_nonlinearity"]
            criterion = asked["criterion"] or self.options["criterion"]
            asked = asked if asked["criterion"] or asked["max_nonlinearity"] is not None else self.options
        if asked["max_terms"] or asked["terms"]:
            if criterion or ceiling is not None or (asked["max_terms"] and asked["terms"]):
                raise InputError("A number of terms is a rule by itself. Drop the ceiling, criterion or other number.")
            return Rule("length", max_terms=asked["max_terms"], terms=asked["terms"])
        named = cast(Criterion | None, criterion)
        if named not in (None, *self.family.criteria):
            raise InputError(
                f"The criterion '{named}' has no meaning once outliers are down-weighted. "
                "Use the default rule, a ceiling or 'r2', or drop --robust."
            )
        if self.options["interactions"] and (named or ceiling is not None):
            raise InputError(
                "Only the recommendation searches for interactions. Drop the ceiling or the criterion, "
                "or write the interaction in a formula for `fit` or `compare`."
            )
        return Rule("criterion" if named else "recommendation" if ceiling is None else "ceiling", named, ceiling)

    def best_by(self, criterion: Criterion, ceiling: float | None) -> BestBy:
        return BestBy(self.candidates, criterion, ceiling, self.keep)

    @cached_property
    def straightest(self) -> Specification:
        return self.candidates.specification(self.candidates.straightest)

    def of(self, rule: Rule) -> Procedure:
        if rule.recommends:
            procedure = self._unscreened._recommendation
            return replace(procedure, rule=rule, stages=(*procedure.stages, *self._shortening(rule)))
        best = self.best_by(rule.criterion or "r2", rule.max_nonlinearity)
        # A likelihood's own rows cannot be whitened, so its working rows are.
        whitening = (Decorrelate(self.candidates),) if self.family.additive_errors else ()
        return self._procedure(rule, (*whitening, *self._scaled(self._paired(best))))

    def _shortening(self, rule: Rule) -> tuple[Stage, ...]:
        terms = rule.terms or rule.max_terms
        return (OfLength(self.lengths, terms, exactly=bool(rule.terms)),) if terms else ()

    @property
    def _unscreened(self) -> "Procedures":
        """A screen serves the paper's rules. The recommendation is the same with it and without it."""
        return self if self.screen is None else self._without_screen  # to cache `self` would leave it to the collector

    @cached_property
    def _without_screen(self) -> "Procedures":
        options = self.options | {"screen": False}
        return replace(self, options=options, candidates=find_candidates(self.sample, self.catalogue, None))

    def _by_least_squares(self, *stages: Stage, **rounds: Any) -> tuple[Stage, ...]:
        """The stages themselves or, for a likelihood, the same on its working rows."""
        if self.family.searched_directly:
            return stages
        return (Reweighted((Decorrelate(self.candidates), *stages), self.policy, **rounds),)

    def _paired(self, best: BestBy) -> tuple[Stage, ...]:
        if not self.options["two_terms"]:
            return (best,)
        paired = self._by_least_squares(best, SecondTerms(best))
        return paired if self.family.searched_directly else (best, *paired)

    def picking(self, design: Specification) -> Procedure:
        return self._procedure(Rule("analyst"), self._scaled((Fixed(design),)))

    def behind(self, model: Model, design: Basis) -> Procedure:
        """What gives the model: its rule or, if it has none, its own design, for which `design` stands."""
        if model.choice and model.choice.rule.name != "analyst":
            return replace(self.of(model.choice.rule), stages=self.repeating(model.choice.rule))
        return self._procedure(Rule("analyst"), (Fixed(design, model.sample.response),))

    def repeating(self, rule: Rule) -> tuple[Stage, ...]:
        """The stages that a draw or a fold runs. Rules of any length begin with the very same ones."""
        return (*self._recommending_again, *self._shortening(rule)) if rule.recommends else self._from_the_start(rule)

    @cached_property
    def _recommending_again(self) -> tuple[Stage, ...]:
        return self._from_the_start(Rule("recommendation"))

    def _from_the_start(self, rule: Rule) -> tuple[Stage, ...]:
        """The rule's stages, within those that chose the contest's own family and predictors."""
        # The gaps are shares of the complete rows, which are only some of the rows once others have been regained.
        complete = self.widest.columns[COMPLETE].mean() if self.widest else 1.0
        shares = {name: share * complete for name, share in self.gaps.items()}
        penalised = replace(self, gap_penalties=shares) if shares else self
        stages = penalised.of(rule).stages
        if len(self.families) > 1:
            others = {f: replace(penalised, family=f).of(rule).stages for f in self.families if f != self.family}
            stages = (ChooseFamily({self.family: stages, **others}, self.policy),)
        if self.widest is None or rule.name != "recommendation":
            return stages
        sample = self.widest.take(np.flatnonzero(self.widest.columns[COMPLETE]))
        candidates = find_candidates(sample, self.catalogue, self.screen)
        trial = replace(self, sample=sample, candidates=candidates, gap_penalties=self.gaps)
        return (ReconsiderGaps(sample.numeric, sample.factors, trial.of(rule).stages, stages),)

    def _scaled(self, stages: tuple[Stage, ...]) -> tuple[Stage, ...]:
        free = self.options["response_transform"] == "auto" and not self.sample.response.transformed
        return (BestScale(stages, self.straightest, self.policy),) if free and self.family.additive_errors else stages

    def _procedure(self, rule: Rule, stages: tuple[Stage, ...]) -> Procedure:
        criteria: tuple[Criterion, ...] = ("aic", "bic")
        ceiling = self.options["max_nonlinearity"] if rule.name == "analyst" else rule.max_nonlinearity
        rivals: dict[str, tuple[Stage, ...]] = {
            "linear": (Fixed(self.linear, self.sample.response),),
            "most_accurate": (self.best_by("r2", None),),
            **{name: (self.best_by(name, ceiling),) for name in criteria if name in self.family.criteria},
            "flexible": self._paired(self.best_by("r2", None)),
        }
        # Under least squares, the paper's rules keep the usual errors. A likelihood's can be far too small.
        by_family = rule.name == "recommendation" or not self.family.additive_errors
        settled = self.options["covariance"] or self.sample.dependence or not self.family.row_sandwich
        covariance = None if by_family and not settled else self.covariance
        return Procedure(self.family, (DownWeightOutliers(self.candidates), *stages), rule, covariance, rivals=rivals)

    @cached_property
    def linear(self) -> Specification:
        return Specification.of_lines(self.sample.numeric, self.sample.factors)

    @cached_property
    def _listed(self) -> list[str]:
        """The predictors whose transforms the analyst gave."""
        columns = {column.name: self.sample.options.get(column.name, Column()) for column in self.sample.numeric}
        everywhere = self.options["transforms"] is not None
        return [name for name, own in columns.items() if everywhere or own.transforms or own.transform]

    @cached_property
    def candidate_curves(self) -> CandidateCurves:
        options, policy = self.options, self.policy
        found = find_candidate_curves(self.sample, self.candidates, self._listed, options["two_terms"], policy)
        # The price of a tail guards predictions, and would bias an effect that is truly straight.
        return found.under_log_link(policy) if self.family.logs_the_mean and not options["effect"] else found

    @cached_property
    def _required(self) -> frozenset[str]:
        """The predictors that a model of any length has."""
        return self.keep.union(name for name, own in self.sample.options.items() if own.transform or own.transforms)

    @cached_property
    def _search_policy(self) -> Policy:
        policy = self.policy
        if not self.family.additive_errors:
            return policy.for_likelihood()
        return policy.without_shares() if self.options["effect"] else policy

    @cached_property
    def _interactions(self) -> Interactions | None:
        barred, subject = self.candidate_curves.collinear, self.options["effect"]
        if subject and not self.adjustment.may_interact(self.sample, self.linear, subject):
            barred |= {subject}
        return None if self.options["interactions"] is False else Interactions(self._search_policy, barred)

    @cached_property
    def lengths(self) -> Lengths:
        """Unlike the recommendation, a shorter model may drop predictors that the analyst merely named."""
        own, policy = self._unscreened, self._search_policy
        curves = CurvesOfEachLength(own.candidate_curves, self._required, policy)
        return Lengths(curves, own._interactions, Decorrelate(own.candidates))

    @cached_property
    def _recommendation(self) -> Procedure:
        sample = self.sample
        offered = calendar.names if (calendar := sample.table.preparation.calendar) else ()
        keep = self._required.union(() if self.request.predictors is None else {*sample.predictors} - {*offered})
        # A factor that lost levels to other predictors is whole only beside them. A row or two do not matter.
        keep = keep.union(*(f.aliased_by for f in sample.factors if f.aliased_rows >= self.policy.rare_level_rows))
        curves = Curves(self.candidate_curves, keep, self._search_policy, gaps=self.gap_penalties)
        further = (self._interactions,) if self._interactions else ()
        subject = self.options["effect"]
        stages = self._adjusting(subject, curves, further) if subject else self._recommending(curves, further)
        procedure = self._procedure(Rule("recommendation"), stages)
        collinear, share = self.candidate_curves.collinear, self.policy.likelihood_flexible_share
        share = self.policy.flexible_share if self.family.additive_errors else share
        flexible = Curves(
            self.candidate_curves, frozenset(keep | (set(sample.predictors) - collinear)), self._search_policy, share
        )
        rivals = {**procedure.rivals, "flexible": self._curving(flexible, further, self.straightest)}
        # A floor would shrink an average effect that least squares already estimates well.
        return replace(procedure, floored=subject is None, rivals=rivals)

    def _curving(self, curves: Curves, further: tuple[Stage, ...], start: Specification | None) -> tuple[Stage, ...]:
        once = self._by_least_squares(*further, rounds=1) if further else ()
        return *self._by_least_squares(curves, start=start), *once

    def _adjusting(self, subject: str, curves: Curves, further: tuple[Stage, ...]) -> tuple[Stage, ...]:
        """For a study of one effect. The response keeps its scale, since the effect is wanted in its own units."""
        policy, candidates = self.adjustment, self.adjustment.generous(curves.candidates, self.sample, subject)
        bends = FurtherBends(candidates, subject, policy.term_penalty, policy.most_columns(self.sample, self.family))
        stages = (
            *self._by_least_squares(replace(curves, candidates=candidates), bends, start=self.straightest),
            PredictingTheSubject(subject, (bends, *further)),
            *(self._by_least_squares(*further, rounds=1) if further else ()),
        )
        if self.family.additive_errors:
            return Decorrelate(self.candidates), *self._scaled(stages)
        return (WithoutGrossCounts(stages),)

    def _recommending(self, curves: Curves, further: tuple[Stage, ...]) -> tuple[Stage, ...]:
        if not self.family.additive_errors:
            lines = replace(curves, candidates=curves.candidates.straight)
            straight = self._by_least_squares(lines, start=self.straightest, rounds=1)
            return (WithoutGrossCounts((*straight, *self._curving(curves, further, None))),)
        # Weights are precisions of the response as it is, so they settle its scale unless asked otherwise.
        asked = self.options["response_transform"] or ("auto" if self.sample.weights_name is None else "none")
        free = asked == "auto" and not self.sample.response.transformed
        straight = self._by_least_squares(replace(curves, stiffness=math.inf), start=self.straightest)
        scale = BestScale(
            self._curving(curves, further, self.straightest), self.straightest, self.policy, free, straight
        )
        return Decorrelate(self.candidates), scale
