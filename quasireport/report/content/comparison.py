"""The chosen model among its rivals."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from quasireport.contest.front import INTERPRETABLE
from quasireport.curves.nonlinearity import TIE
from quasireport.evidence import Winner
from quasireport.language import Number, Text, as_typed, code, fixed, lines, percent, r_squared, significant
from quasireport.models.model import Model
from quasireport.report.content.blocks import Cell, FigureBlock, TableBlock
from quasireport.report.content.figures import degrees
from quasireport.report.content.study import Section, available

_MOST_COLUMNS = 6
_ON_ANY_SCALE = ("nonlinearity", "arc_nonlinearity", "aic_original")
_FARTHEST_TIE = 10
_LIKELIHOOD = ("aic", "aicc", "bic")


class ComparisonSection(Section):
    @property
    def reference(self) -> list[TableBlock | None]:
        return [self.front, self.near_ties]

    @property
    def _winners(self) -> Sequence[Winner]:
        return available(self.evidence.winners) or ()

    @property
    def _agreeing(self) -> list[list[Winner]]:
        """The winners, grouped by model and ceiling."""
        groups: dict[tuple[str, float | None], list[Winner]] = {}
        for winner in self._winners:
            groups.setdefault((winner.model.formula, winner.ceiling), []).append(winner)
        return [*groups.values()]

    @property
    def _gentle(self) -> Model | None:
        """The interpretable model, unless a stricter screen kept it out of the contest."""
        contest = self.contest
        if contest is None or (contest.procedures.screen is not None and contest.procedures.screen < INTERPRETABLE):
            return None
        return next((m for m in reversed(self.study.front.models) if m.nonlinearity <= INTERPRETABLE + TIE), None)

    def _roles(self) -> list[tuple[Text, Model]]:
        t, study, contest = self.t, self.study, self.contest
        if contest is None:
            return [(study.role, self.model)]
        screen = contest.procedures.screen
        most_accurate = t("role.most_accurate")
        return [
            (t("role.linear"), self.study.front.linear),
            *([(t("role.interpretable", ceiling=as_typed(INTERPRETABLE)), gentle)] if (gentle := self._gentle) else []),
            (study.role, study.contestant),
            *([(study.role_of(contest.choose(), "rule"), study.by_rule)] if study.by_rule else []),
            (most_accurate if screen is None else study.under(most_accurate, screen), self.study.front.models[-1]),
            *(
                (study.under(t("role.best", criterion=t.list(criteria)), group[0].ceiling), group[0].model)
                for group in self._agreeing
                if (criteria := [study.criterion(winner.criterion) for winner in group if winner.criterion != "r2"])
            ),
        ]

    def _label(self, key: str) -> Text:
        return self.study.r2_label if key == "r2" else self.t(f"criterion.{key}")

    def _figure(self, key: str, model: Model) -> Number:
        if model.sample.response != self.model.sample.response and key not in _ON_ANY_SCALE:
            return fixed(math.nan)
        if key in ("r2", "adj_r2"):
            return r_squared(getattr(model, f"centred_{key}"), 4)
        return fixed(getattr(model, key), 3 if key.endswith("nonlinearity") else 1)

    @property
    def side_by_side(self) -> list[TableBlock]:
        """One column for each distinct model, headed by every role that it has. Too many for a page make two tables."""
        columns: dict[str, tuple[Model, list[Text]]] = {}
        for role, model in self._roles():
            roles = columns.setdefault(model.formula, (model, []))[1]
            roles.insert(0 if role == self.study.role else len(roles), role)
        found = [*columns.values()]
        if len(found) <= _MOST_COLUMNS:
            return [self._beside("side-by-side", found)]
        # The model under review is among the first, and stands in both.
        half = len(found) // 2 + 1
        rest = self._beside("side-by-side-more", [(self.study.contestant, [self.study.role]), *found[half:]])
        return [self._beside("side-by-side", found[:half]), replace(rest, title=self.t("comparison.more"), note=None)]

    def _beside(self, name: str, columns: Sequence[tuple[Model, list[Text]]]) -> TableBlock:
        t, study, models = self.t, self.study, [model for model, _ in columns]
        keys = ["r2", "adj_r2", "nonlinearity", "arc_nonlinearity", *_LIKELIHOOD]
        keys += ["aic_search", "bic_search"] * bool(self.contest) + ["aic_original"] * any(
            m.sample.response.transformed for m in models
        )
        keys = [key for key in keys if not all(math.isnan(self._figure(key, model).value) for model in models)]
        rows: list[list[Cell]] = [[self._label(key), *(self._figure(key, m) for m in models)] for key in keys]
        if self.contest:
            terms = {v: [study.terms_of(m)[v] for m in models] for v in study.sample.predictors}
            rows += [[self.names.entry(v), *each] for v, each in terms.items() if len(set(each)) > 1]
            if any(model.interactions for model in models):
                rows.append([t("ladder.stage.interactions"), *(len(model.interactions) for model in models)])
        else:
            rows.append([t("criterion.rss"), significant(self.model.fit.rss, 4)])
        note = t.sentences(
            t("comparison.transforms") if self.contest else None,
            t("comparison.interpretable", ceiling=as_typed(INTERPRETABLE)) if self._gentle else None,
            t("comparison.arc") if "arc_nonlinearity" in keys else None,
            t("comparison.search_adjusted") if "aic_search" in keys else None,
            t("comparison.original_scale") if "aic_original" in keys else None,
            None
            if "aic" in keys
            else t("comparison.no_aic_robust" if self.model.robust else "comparison.no_aic_perfect"),
            None if self.model.fit.centred else t("comparison.centred"),
            self.study.u_note(models) if self.contest else None,
        )
        header = [t("column.criterion"), *(lines(roles, str(t("common.semicolon"))) for _, roles in columns)]
        marked = [model.formula for model in models].index(self.model.formula) + 1 if self.contest else None
        title = t("comparison.side_by_side" if self.contest else "comparison.criteria")
        return TableBlock(name, title, header, rows, note, marked_column=marked, sortable=False)

    @property
    def disagreements(self) -> list[Text]:
        """Where and why each criterion's winner is not the model under review. Those that agree share an entry."""
        return [self._disagreement(group) for group in self._agreeing if any(w.criterion != "r2" for w in group)]

    def _disagreement(self, group: list[Winner]) -> Text:
        t, first = self.t, group[0]
        criteria = t.list(self.study.criterion(winner.criterion) for winner in group)
        unproven = None if all(winner.exact for winner in group) else t("winner.unproven")
        scope = "_ceiling" if first.ceiling is not None else "" if self.study.ceiling is None else "_free"
        values = {"criteria": criteria, "ceiling": as_typed(first.ceiling or 0)}
        if first.model in self.evidence.challengers and first.lead > 0:
            number, lead = self.evidence.challengers.index(first.model) + 1, fixed(first.lead, 1)
            return t.sentences(
                t("winner.challenger", number=number, criteria=criteria),
                t("winner.lead", lead=lead, criterion=self.study.criterion(first.criterion)),
            )
        # A search that was cut short may end on a model that is no better.
        if not first.differences or all(winner.lead <= 0 for winner in group):
            return t.sentences(t(f"winner.agrees{scope}", **values), unproven)
        dropped = self.names.list(d.variable for d in first.differences if d.winner is None)
        kept = self.names.list(d.variable for d in first.differences if d.chosen is None)
        bent = self.names.list(d.variable for d in first.differences if None not in (d.chosen, d.winner))
        subjects = {"drops_predictors": dropped, "keeps_predictors": kept}
        sentences = [t(f"winner.differs{scope}", changes=self.study.changes(self.model, first.model, 3), **values)]
        sentences += [t(f"winner.{reason}", names=subjects.get(reason, bent)) for reason in first.reasons]
        if scored := next((w for w in group if w.lead > 0 and not math.isnan(w.search_adjusted_lead)), None):
            leads = {"lead": fixed(scored.lead, 1), "adjusted": fixed(abs(scored.search_adjusted_lead), 1)}
            key = "lead" if leads["lead"] == leads["adjusted"] else "adjusted_lead"
            key = "adjusted_lag" if scored.search_adjusted_lead < 0 else key
            sentences.append(t(f"winner.{key}", criterion=self.study.criterion(scored.criterion), **leads))
        return t.sentences(*sentences, unproven)

    @property
    def challengers(self) -> TableBlock | None:
        if not (self.contest and self.contest.challengers):
            return None
        named = [(self.study.role, self.study.contestant)]
        named += [(self.t("role.challenger", number=n), m) for n, m in enumerate(self.evidence.challengers, 1)]
        keys = ["r2", "nonlinearity", *(() if math.isnan(self.study.contestant.aic) else ("aic", "bic"))]
        if len({model.sample.response for _, model in named}) > 1:
            keys = ["nonlinearity", "aic_original"]
        rows: list[list[Cell]] = [[role, code(m.formula), *(self._figure(key, m) for key in keys)] for role, m in named]
        header = [*self.headers("model", "formula"), *map(self._label, keys)]
        return TableBlock("challengers", self.t("comparison.challengers"), header, rows, marked_row=0)

    @property
    def front(self) -> TableBlock | None:
        if self.contest is None:
            return None
        t, models, frame = self.t, self.study.front.models, self.study.front.table
        # Beside a perfect fit, which has no AIC, the others' weights would mislead.
        scored = bool(frame["aic"].notna().all())
        rows: list[list[Cell]] = []
        for index, model in enumerate(models):
            change = self.study.changes(models[index - 1] if index else self.study.front.linear, model)
            aic = [fixed(model.aic, 1), fixed(frame["delta_aic"][index], 1), percent(frame["akaike_weight"][index], 1)]
            rows.append(
                [
                    index + 1,
                    fixed(model.nonlinearity, 3),
                    r_squared(model.r2, 4),
                    *(aic if scored else ()),
                    change or t("comparison.all_linear"),
                ]
            )
        header = [*self.headers("number", "l"), self.study.r2_label]
        header += [t("criterion.aic"), *self.headers("delta_aic", "weight")] * scored + self.headers("change")
        formulas = [model.formula for model in models]
        marked = formulas.index(self.model.formula) if self.model.formula in formulas else None
        note = t.sentences(
            t("comparison.off_front" if marked is None else "comparison.marked"),
            self.study.u_note(models),
        )
        title = t("comparison.front" if self.study.front.exact else "comparison.front_unproven")
        return TableBlock("front", title, header, rows, note, marked_row=marked)

    @property
    def near_ties(self) -> TableBlock | None:
        t, ties = self.t, available(self.evidence.near_ties)
        if ties is None or len(ties.models) < 2 or ties.deltas[1] > _FARTHEST_TIE:
            return None
        criterion, ceiling, models = ties.criterion, ties.ceiling, ties.models
        scored = not all(map(math.isnan, ties.deltas))
        rows: list[list[Cell]] = []
        for rank, (model, gap, weight) in enumerate(zip(models, ties.deltas, ties.weights, strict=True), 1):
            figures = [
                fixed(model.nonlinearity, 3),
                r_squared(model.r2, 4),
                *[fixed(gap, 1), percent(weight, 1)] * scored,
            ]
            rows.append([rank, *figures, self.study.changes(self.model, model) or self.study.role])
        behind = t("column.delta", criterion=self.study.criterion(criterion if criterion in _LIKELIHOOD else "aic"))
        header = [*self.headers("rank", "l"), self.study.r2_label, *[behind, t("column.weight")] * scored]
        scope, limit = "all" if ceiling is None else "ceiling", significant(ceiling or 0, trim=True)
        note = t.sentences(
            t(f"comparison.ties_{scope}", criterion=self.study.criterion(criterion), ceiling=limit),
            t("comparison.ties_weights") if scored else None,
            None if ties.exact else t("winner.unproven"),
            self.study.u_note(models),
        )
        marked = next((index for index, model in enumerate(models) if model.formula == self.model.formula), None)
        return TableBlock("near-ties", t("comparison.near_ties"), [*header, t("column.difference")], rows, note, marked)

    @property
    def degrees(self) -> TableBlock | None:
        if (found := self.evidence.degrees) is None:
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
        return TableBlock("degrees", t("degrees.title"), header, rows, note, marked_row=own - 1 if same else None)

    @cached_property
    def degrees_figure(self) -> FigureBlock | None:
        return degrees.degrees_figure(self.evidence.degrees, self.t) if self.evidence.degrees else None
