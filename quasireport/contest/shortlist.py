"""The shortlist: every model that a document mentions, each listed once under one number, with all its roles."""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd

from quasireport.arrays import Floats
from quasireport.comparison import CRITERIA, Comparison
from quasireport.contest.arguments import arguments_for, ceiling_between, options_of, picks_of
from quasireport.contest.front import INTERPRETABLE
from quasireport.curves.nonlinearity import TIE
from quasireport.errors import InputError
from quasireport.models.choice import Criterion, Rule
from quasireport.models.model import Model
from quasireport.sample import Response
from quasireport.selection.procedure import Procedure, Stage
from quasireport.selection.stages.criterion import OnFront
from quasireport.selection.stages.fixed import Fixed, OnScale
from quasireport.selection.stages.lengths import SHORT, OfLength, length_of
from quasireport.selection.stages.weights import DownWeightOutliers
from quasireport.terms.specification import Specification
from quasireport.threads import one_blas_thread

if TYPE_CHECKING:
    from quasireport.contest.contest import Contest

_WON_BY: dict[str, Criterion] = {"most_accurate": "r2", "aic": "aic", "aicc": "aicc", "bic": "bic"}
# The simpler model that a reader is offered keeps this share of the R² of the model under review, if any does.
_KEPT_SHARE = 0.9
# Of a longer recommendation, the middle lengths would take seconds, and are searched only on request.
_EVERY_LENGTH = 24
# Where the contest allows these, a model of the paper's is still a model without them.
_PAPER_ONLY = {"two_terms": None, "interactions": None}


class Entry(NamedTuple):
    model: Model
    roles: tuple[str, ...]
    """How it came: 'chosen' (the model under review), 'recommended', 'length', 'front', 'linear', 'interpretable' or
    'challenger'. Then what it is within the list: 'simpler', 'most_accurate', or best by 'aic', 'aicc' or 'bic'."""
    choosing: Mapping[str, Any]
    """The options that put it under review."""
    repeated_by: Procedure | str
    """The procedure that chooses it again in a fold, or the name of the rival that folds score in any case."""
    number: int = 0

    @property
    def terms(self) -> int:
        """In a formula, the columns of one factor, or of one interaction with a factor, count as one term."""
        if isinstance(design := self.model.design, Specification):
            return length_of(design)
        factors, columns = {factor.name for factor in design.factors}, [c for c in design.coefficients if c.variables]
        return len({column.variables if factors & {*column.variables} else column.name for column in columns})


class AcrossScales(Comparison):
    """The recommendation may take the root of a response with zeros, where the root has no finite slope.

    A zero then has the slope of a value near it, as it had when that scale was chosen.
    """

    def log_jacobian(self, model: Model) -> float:
        sample = model.sample
        if not math.isnan(sample.log_jacobian):
            return sample.log_jacobian
        return sample.total(sample.response.log_slopes(sample.observed))


class Shortlist:
    def __init__(self, contest: "Contest", model: Model) -> None:
        self.contest, self._model = contest, model
        self.front = contest.front_on(contest.sample.response)
        """The paper's contest, on the response as it was given."""
        self._scored = self.front.scored
        self._weighing = DownWeightOutliers(contest.candidates)

    @cached_property
    @one_blas_thread()
    def entries(self) -> tuple[Entry, ...]:
        """By length, and then by nonlinearity."""
        listed: dict[Any, Entry] = {}
        for entry in self._nominees():
            key = entry.model.sample.response, frozenset(c.name for c in entry.model.design.coefficients)
            first = listed.setdefault(key, entry)
            # Of several ways to one model the first stands, but a rival that is scored in any case keeps that score.
            known = isinstance(entry.repeated_by, str) and not isinstance(first.repeated_by, str)
            roles = tuple(dict.fromkeys(first.roles + entry.roles))
            listed[key] = first._replace(roles=roles, repeated_by=entry.repeated_by if known else first.repeated_by)
        entries = sorted(
            listed.values(), key=lambda entry: (entry.terms, np.nan_to_num(entry.model.nonlinearity, nan=2))
        )
        for role, place in _distinctions(entries):
            entries[place] = entries[place]._replace(roles=(*entries[place].roles, role))
        # A criterion's winner in the paper's contest has no place if another model of the list beats it.
        kept = (entry for entry in entries if entry.roles)
        return tuple(entry._replace(number=number) for number, entry in enumerate(kept, 1))

    @cached_property
    def comparison(self) -> Comparison:
        """Each model is named by its number."""
        return AcrossScales(dict(enumerate((entry.model for entry in self.entries), 1)))

    @cached_property
    def r2(self) -> Floats:
        return self.comparison.comparable("r2")

    @cached_property
    def views(self) -> dict[str, Floats]:
        """The two costs that accuracy is weighed against."""
        terms = np.array([entry.terms for entry in self.entries], float)
        return {"terms": terms, "nonlinearity": self.comparison.own("nonlinearity")}

    @property
    def has_cloud(self) -> bool:
        """Whether the contest has other models than its front, with an R² that is comparable with the list's."""
        comparable = self.comparison.one_scale or not self.contest.sample.response.transformed
        return comparable and self.front.has_cloud

    def with_role(self, role: str) -> Entry | None:
        return next((entry for entry in self.entries if role in entry.roles), None)

    @cached_property
    def chosen(self) -> Entry:
        return next(entry for entry in self.entries if "chosen" in entry.roles)

    def better_within(self, costs: Floats) -> Entry | None:
        """The most accurate model that costs no more than the one under review, unless that is the model itself."""
        own = self.chosen.number - 1
        gains = np.where(costs <= costs[own] + TIE, np.nan_to_num(self.r2 - self.r2[own]), 0.0)
        return self.entries[gains.argmax()] if gains.max() > TIE else None

    def options(self, entry: Entry) -> list[str]:
        return arguments_for(self.contest, entry.choosing)

    @property
    def table(self) -> pd.DataFrame:
        compared, entries = self.comparison, self.entries
        columns = {
            "number": [*compared.named],
            "formula": [entry.model.formula for entry in entries],
            "terms": [entry.terms for entry in entries],
            "nonlinearity": compared.own("nonlinearity"),
            **{name: compared.comparable(name) for name in ("r2", *CRITERIA)},
            **dict(zip(("delta_aic", "akaike_weight"), compared.weighed("aic"), strict=True)),
            "roles": [[*entry.roles] for entry in entries],
            "options": [*map(self.options, entries)],
        }
        return pd.DataFrame(columns)

    def _nominees(self) -> Iterator[Entry]:
        contest, model = self.contest, self._model
        given, scale = contest.sample.response, model.sample.response
        yield Entry(self._scored(model), ("chosen",), self._choosing(model), "chosen")
        yield from self._of_each_length()
        yield from self._on_front()
        yield self._fixed(contest.linear, "linear", "linear")
        if scale != given and isinstance(model.design, Specification):
            yield self._fixed(contest.front_on(scale).linear, "linear")
        for number, rival in enumerate(contest.challengers, 1):
            yield Entry(self._scored(rival), ("challenger",), self._choosing(rival), f"challenger {number}")
        yield from self._winners(scale if isinstance(model.design, Specification) else given)

    def _choosing(self, model: Model) -> dict[str, Any]:
        if model.choice and model.choice.rule.name != "analyst":
            return options_of(model.choice.rule)
        if isinstance(model.design, Specification):
            return self._picking(model)
        written = dict(zip(self.contest.challengers, dict.fromkeys(self.contest.options["challengers"]), strict=True))
        return {"review": written.get(model, model.formula)}

    def _picking(self, model: Model) -> dict[str, Any]:
        picks = picks_of(self.contest, model)
        return self._by_paper(model, **({"pick": picks} if picks else {"criterion": "r2"}))

    def _by_paper(self, model: Model, **rule: Any) -> dict[str, Any]:
        return {**_PAPER_ONLY, "response_transform": model.response_transform, **rule}

    def _fixed(self, model: Model, role: str, rival: str | None = None) -> Entry:
        again = self._running(Fixed(model.design, model.sample.response))
        return Entry(model, (role,), self._picking(model), rival or again)

    def _running(self, *stages: Stage) -> Procedure:
        return Procedure(self.contest.procedures.family, (self._weighing, *stages), Rule("analyst"), None)

    def _of_each_length(self) -> Iterator[Entry]:
        contest, procedures, recommendation = self.contest, self.contest.procedures, Rule("recommendation")
        selection = contest.paths.through(procedures.of(recommendation).stages)
        rules = {recommendation: "recommended"}
        own = length_of(selection.specification)
        spans = [(1, None)] if own <= _EVERY_LENGTH else [(1, SHORT), (own, None)]
        for terms in (terms for span in spans for terms in procedures.lengths(selection, *span)):
            at_most = length_of(OfLength(procedures.lengths, terms)(selection).specification) == terms
            rules[Rule("length", max_terms=terms) if at_most else Rule("length", terms=terms)] = "length"
        for rule, role in rules.items():
            rule = recommendation if rule.max_terms == own else rule
            try:
                model = contest.chosen_by(rule)
                model.fit.require_standard_errors()
            except InputError:  # no command could put it under review
                continue
            yield Entry(self._scored(model), (role,), options_of(rule), procedures.behind(model, model.design))

    def _on_front(self) -> Iterator[Entry]:
        front, screen = self.front, self.contest.procedures.screen
        # What lies above a screen is unknown, so no ceiling may reach past it.
        levels = [*(model.nonlinearity for model in front.models), math.inf if screen is None else screen + 1e-7]
        for model, following in zip(front.models, levels[1:], strict=True):
            ceiling = ceiling_between(model.nonlinearity, following)
            gentle = model.nonlinearity <= INTERPRETABLE + TIE < following
            choosing = self._found_by(model, front.exact, max_nonlinearity=ceiling)
            again = self._running(OnFront(self.contest.candidates, ceiling))
            yield Entry(model, ("front", "interpretable") if gentle else ("front",), choosing, again)

    def _winners(self, response: Response) -> Iterator[Entry]:
        """The paper's contest on the scale of the model under review."""
        contest, front = self.contest, self.contest.front_on(response)
        screen, scale, given = contest.procedures.screen, OnScale(response), contest.sample.response
        for criterion in _WON_BY.values():
            if criterion not in contest.procedures.family.criteria or (criterion, response) == ("r2", given):
                continue
            ranking = front.briefly(criterion, screen)
            for model in front.models_of(ranking):
                choosing = self._found_by(model, ranking.exact, criterion=criterion, max_nonlinearity=screen)
                yield Entry(model, (), choosing, self._running(scale, contest.procedures.best_by(criterion, screen)))

    def _found_by(self, model: Model, proven: bool, **rule: Any) -> dict[str, Any]:
        """Two searches that prove nothing may end on different models, so such a model is spelt out."""
        return self._by_paper(model, **rule) if proven else self._picking(model)


def _distinctions(entries: list[Entry]) -> Iterator[tuple[str, int]]:
    """The roles that are won within the list, each with its model's position."""
    compared = AcrossScales(dict(enumerate(entry.model for entry in entries)))
    r2, own = compared.comparable("r2"), next(at for at, entry in enumerate(entries) if "chosen" in entry.roles)
    shorter = [at for at, entry in enumerate(entries) if "length" in entry.roles and entry.terms < entries[own].terms]
    if shorter:
        enough = (at for at in shorter if r2[at] >= r2[own] - (1 - _KEPT_SHARE) * abs(r2[own]))
        yield "simpler", next(enough, max(shorter, key=r2.__getitem__))
    # A perfect fit has no AIC, and the criteria must not pass to a worse model for that.
    perfect = any(entry.model.fit.perfect for entry in entries)
    for role, criterion in _WON_BY.items():
        if not (perfect and role in CRITERIA) and np.isfinite(losses := compared.losses(criterion)).any():
            yield role, int(losses.round(12).argmin())
