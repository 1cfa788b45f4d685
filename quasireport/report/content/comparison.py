"""The chosen model among its rivals."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import compress

from quasireport.contest.contest import INTERPRETABLE, Contest
from quasireport.contest.frames import ranking_frame
from quasireport.curves.nonlinearity import TIE
from quasireport.curves.transforms import Power
from quasireport.errors import InputError
from quasireport.evidence import Winner
from quasireport.formulas.degrees import DegreeComparison, degrees_of
from quasireport.limits import MAX_DEGREE
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.models.specification import Specification
from quasireport.report.content.blocks import Cell, Figure, Table
from quasireport.report.content.study import Section, available
from quasireport.report.language import Number, Text, code, fixed, lines, percent, r_squared, significant
from quasireport.report.plots import degrees
from quasireport.search import best_models

_NEAR_TIES = 8
_FARTHEST_TIE = 10
# The list is background, and must not hold up the document.
_TIE_BUDGET = 50_000
_LIKELIHOOD = ("aic", "aicc", "bic")


class Comparison(Section):
    @property
    def _winners(self) -> Sequence[Winner]:
        return available(self.evidence.winners) or ()

    @property
    def _agreeing(self) -> list[list[Winner]]:
        """The winners, grouped by model."""
        groups: dict[str, list[Winner]] = {}
        for winner in self._winners:
            groups.setdefault(winner.model.formula, []).append(winner)
        return [*groups.values()]

    def _roles(self) -> list[tuple[Text, Model]]:
        t, study, contest = self.t, self.study, self.contest
        if contest is None:
            return [(study.role, self.model)]
        screened = contest.settings.screen and (contest.settings.max_nonlinearity or 0) < INTERPRETABLE
        gentle = [] if screened else [m for m in contest.front_models if m.nonlinearity <= INTERPRETABLE + TIE]
        return [
            (t("role.linear"), contest.linear),
            *((t("role.interpretable", ceiling=significant(INTERPRETABLE, 1)), model) for model in gentle[-1:]),
            (study.role, study.contestant),
            *([(t("role.recommended"), study.recommended)] if study.recommended else []),
            (t("role.most_accurate"), contest.front_models[-1]),
            *(
                (t("role.best", criterion=t.list(map(study.criterion, criteria))), group[0].model)
                for group in self._agreeing
                if (criteria := [winner.criterion for winner in group if winner.criterion != "r2"])
            ),
        ]

    def _figure(self, key: str, model: Model) -> Number:
        if key in ("r2", "adj_r2"):
            return r_squared(getattr(model, f"centred_{key}"), 4)
        return fixed(getattr(model, key), 3 if key.endswith("nonlinearity") else 1)

    @property
    def side_by_side(self) -> Table:
        """One column for each distinct model, headed by every role that it has."""
        t, study = self.t, self.study
        columns: dict[str, tuple[Model, list[Text]]] = {}
        for role, model in self._roles():
            roles = columns.setdefault(model.formula, (model, []))[1]
            roles.insert(0 if role == study.role else len(roles), role)
        models = [model for model, _ in columns.values()]
        keys = ["r2", "adj_r2", "nonlinearity", "arc_nonlinearity", *_LIKELIHOOD]
        keys += ["aic_search", "bic_search"] * bool(self.contest) + ["aic_original"] * study.sample.response.transformed
        keys = [key for key in keys if not all(math.isnan(self._figure(key, model).value) for model in models)]
        rows: list[list[Cell]] = [[t(f"criterion.{key}"), *(self._figure(key, m) for m in models)] for key in keys]
        if self.contest:
            rows += [[self.names.entry(v), *(study.term_of(m, v) for m in models)] for v in study.sample.predictors]
        else:
            rows.append([t("criterion.rss"), significant(self.model.fit.rss, 4)])
        ceiling = study.ceiling if self._winners else None
        note = t.sentences(
            t("comparison.search_adjusted") if "aic_search" in keys else None,
            None if ceiling is None else t("comparison.under_ceiling", ceiling=significant(ceiling, 6, trim=True)),
            t("comparison.original_scale") if "aic_original" in keys else None,
            None
            if "aic" in keys
            else t("comparison.no_aic_robust" if self.model.robust else "comparison.no_aic_perfect"),
            None if self.model.fit.centred else t("comparison.centred"),
            self.study.u_note(models) if self.contest else None,
        )
        header = [t("column.criterion"), *(lines(roles, str(t("common.semicolon"))) for _, roles in columns.values())]
        marked = [*columns].index(self.model.formula) + 1 if self.contest else None
        title = t("comparison.side_by_side" if self.contest else "comparison.criteria")
        return Table("side-by-side", title, header, rows, note, marked_column=marked, sortable=False)

    @property
    def disagreements(self) -> list[Text]:
        """Where and why each criterion's winner is not the model under review. Those that agree share an entry."""
        return [self._disagreement(group) for group in self._agreeing]

    def _disagreement(self, group: list[Winner]) -> Text:
        t, first = self.t, group[0]
        criteria = t.list(self.study.criterion(winner.criterion) for winner in group)
        unproven = None if all(winner.exact for winner in group) else t("winner.unproven")
        scope = "" if self.study.ceiling is None else "_ceiling"
        # A search that was cut short may end on a model that is no better.
        if not first.differences or all(winner.lead <= 0 for winner in group):
            return t.sentences(t(f"winner.agrees{scope}", criteria=criteria), unproven)
        dropped = self.names.list(d.variable for d in first.differences if d.winner is None)
        kept = self.names.list(d.variable for d in first.differences if d.chosen is None)
        bent = self.names.list(d.variable for d in first.differences if None not in (d.chosen, d.winner))
        subjects = {"drops_predictors": dropped, "keeps_predictors": kept}
        sentences = [
            t(f"winner.differs{scope}", criteria=criteria, changes=self.study.changes(self.model, first.model, 3))
        ]
        sentences += [t(f"winner.{reason}", names=subjects.get(reason, bent)) for reason in first.reasons]
        if scored := next((w for w in group if not math.isnan(w.search_adjusted_lead)), None):
            leads = {"lead": fixed(scored.lead, 1), "adjusted": fixed(scored.search_adjusted_lead, 1)}
            key = "lead" if leads["lead"] == leads["adjusted"] else "adjusted_lead"
            sentences.append(t(f"winner.{key}", criterion=self.study.criterion(scored.criterion), **leads))
        return t.sentences(*sentences, unproven)

    @property
    def challengers(self) -> Table | None:
        if not (self.contest and self.contest.challengers):
            return None
        named = [(self.study.role, self.study.contestant)]
        named += [(self.t("role.challenger", number=n), m) for n, m in enumerate(self.contest.challengers, 1)]
        keys = ["r2", "nonlinearity", *(() if math.isnan(self.study.contestant.aic) else ("aic", "bic"))]
        rows: list[list[Cell]] = [[role, code(m.formula), *(self._figure(key, m) for key in keys)] for role, m in named]
        header = [*self.headers("model", "formula"), *(self.t(f"criterion.{key}") for key in keys)]
        return Table("challengers", self.t("comparison.challengers"), header, rows, marked_row=0)

    @property
    def front(self) -> Table | None:
        if self.contest is None:
            return None
        t, models, frame = self.t, self.contest.front_models, self.contest.front
        errors, scored = self.contest.leave_one_out, bool(frame["aic"].notna().any())
        rows: list[list[Cell]] = []
        for index, model in enumerate(models):
            change = self.study.changes(models[index - 1] if index else self.contest.linear, model)
            aic = [fixed(model.aic, 1), fixed(frame["delta_aic"][index], 1), percent(frame["akaike_weight"][index], 1)]
            rows.append(
                [
                    index + 1,
                    fixed(model.nonlinearity, 3),
                    r_squared(model.r2, 4),
                    *(aic if scored else ()),
                    significant(errors.mean[index], 4),
                    change or t("comparison.all_linear"),
                ]
            )
        header = [*self.headers("number", "l"), t("criterion.r2")]
        header += [t("criterion.aic"), *self.headers("delta_aic", "weight")] * scored + self.headers("loo", "change")
        formulas = [model.formula for model in models]
        marked = formulas.index(self.model.formula) if self.model.formula in formulas else None
        rule = t(
            "comparison.one_standard_error",
            best=errors.best + 1,
            limit=significant(errors.threshold, 4),
            first=errors.chosen + 1,
        )
        note = t.sentences(
            t("comparison.off_front" if marked is None else "comparison.marked"),
            rule if len(models) > 1 and math.isfinite(errors.threshold) else None,
            self.study.u_note(models),
        )
        title = t("comparison.front" if self.contest.exact else "comparison.front_unproven")
        return Table("front", title, header, rows, note, marked_row=marked)

    @property
    def near_ties(self) -> Table | None:
        t, choice = self.t, self.model.choice
        if self.contest is None or not isinstance(self.model.design, Specification) or self.model.fit.perfect:
            return None
        criterion: Criterion = (choice and choice.criterion) or "r2"
        # Near-ties play by the rule that chose the model or, if that has no ceiling, bend no more than it does.
        ceiling = self.study.ceiling if choice and choice.rule in ("ceiling", "criterion") else self.model.nonlinearity
        models, exact = _leading_models(self.contest, criterion, ceiling)
        if len(models) < 2:
            return None
        frame = ranking_frame(models, criterion)
        scored = bool(frame["delta"].notna().any())
        rows: list[list[Cell]] = []
        for rank, (model, delta, weight) in enumerate(zip(models, frame["delta"], frame["weight"], strict=True), 1):
            figures = [
                fixed(model.nonlinearity, 3),
                r_squared(model.r2, 4),
                *[fixed(delta, 1), percent(weight, 1)] * scored,
            ]
            rows.append([rank, *figures, self.study.changes(self.model, model) or self.study.role])
        delta = t("column.delta", criterion=self.study.criterion(criterion if criterion in _LIKELIHOOD else "aic"))
        header = [*self.headers("rank", "l"), t("criterion.r2"), *[delta, t("column.weight")] * scored]
        scope, limit = "all" if ceiling is None else "ceiling", significant(ceiling or 0, trim=True)
        note = t.sentences(
            t(f"comparison.ties_{scope}", criterion=self.study.criterion(criterion), ceiling=limit),
            t("comparison.ties_weights") if scored else None,
            None if exact else t("winner.unproven"),
        )
        marked = next((index for index, model in enumerate(models) if model.formula == self.model.formula), None)
        return Table("near-ties", t("comparison.near_ties"), [*header, t("column.difference")], rows, note, marked)

    @cached_property
    def _degrees(self) -> DegreeComparison | None:
        """For a formula that is a polynomial in its only predictor: the same, up to two degrees further."""
        sample, terms = self.model.sample, [c.term for c in self.model.design.coefficients if c.name != "Intercept"]
        powers = [term.transform.power for term in terms if term and isinstance(term.transform, Power)]
        polynomial = len(powers) == len(terms) and all(power >= 1 and power % 1 == 0 for power in powers)
        if self.contest or self.model.robust or len(sample.predictors) != 1 or not (powers and polynomial):
            return None
        try:
            found = degrees_of(sample, sample.predictors[0], min(int(max(powers)) + 2, MAX_DEGREE))
        except InputError:  # too few rows, or a response that is not a column
            return None
        return found if len(found.models) > 1 else None

    @property
    def degrees(self) -> Table | None:
        if (found := self._degrees) is None:
            return None
        t = self.t
        rows: list[list[Cell]] = [
            [
                degree,
                *(self._figure(key, model) for key in ("r2", *_LIKELIHOOD)),
                significant(model.loo_error, 4),
                fixed(model.nonlinearity, 3),
            ]
            for degree, model in enumerate(found.models, 1)
        ]
        header = [
            t("column.degree"),
            *(t(f"criterion.{key}") for key in ("r2", *_LIKELIHOOD)),
            *self.headers("loo", "l"),
        ]
        best = [t("degrees.by", criterion=self.study.criterion(key), degree=d) for key, d in found.best.items()]
        note = t.sentences(t("degrees.best", choices=t.list(best)) if best else None, t("degrees.note"))
        own = len(self.model.design.coefficients) - 1
        same = 0 < own <= len(rows) and math.isclose(found.models[own - 1].r2, self.model.r2)
        return Table("degrees", t("degrees.title"), header, rows, note, marked_row=own - 1 if same else None)

    @cached_property
    def degrees_figure(self) -> Figure | None:
        return degrees.degrees_figure(self._degrees, self.t) if self._degrees else None


def _leading_models(contest: Contest, criterion: Criterion, ceiling: float | None) -> tuple[list[Model], bool]:
    """The best model, its runner-up and any others close to it, and whether that list is proven."""
    budget = min(_TIE_BUDGET, contest.settings.budget)
    found = best_models(contest.problem, criterion, count=_NEAR_TIES, ceiling=ceiling, keep=contest.keep, budget=budget)
    models = [
        contest.model_of(
            [contest.candidates.terms[i] for i in choice if i >= 0], [*compress(contest.sample.factors, kept)]
        )
        for choice, kept in zip(found.choices, found.blocks, strict=True)
    ]
    far = ranking_frame(models, criterion)["delta"] > _FARTHEST_TIE
    return models[: max(int((~far).sum()), 2)], found.exact
