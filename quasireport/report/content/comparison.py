"""The chosen model among its rivals."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from quasireport.comparison import CRITERIA, Comparison
from quasireport.contest import Contest
from quasireport.contest.front import INTERPRETABLE
from quasireport.curves.nonlinearity import TIE
from quasireport.evidence import Winner
from quasireport.evidence.rivals import FARTHEST_TIE
from quasireport.language import Text, as_typed, code, fixed, lines, significant
from quasireport.models.model import Model
from quasireport.report.content.blocks import Cell, FigureBlock, TableBlock
from quasireport.report.content.figures import degrees
from quasireport.report.content.model_tables import Column, figure_columns, models_table, weight_columns
from quasireport.report.content.study import Section, available, of_contest

_MOST_COLUMNS = 6


class ComparisonSection(Section):
    @property
    def reference(self) -> list[TableBlock | None]:
        return [self.front, self.near_ties]

    @property
    def _agreeing(self) -> list[list[Winner]]:
        """The winners, grouped by model and ceiling."""
        groups: dict[tuple[str, float | None], list[Winner]] = {}
        for winner in available(self.evidence.winners) or ():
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
        wanted = ["r2", "adj_r2", "nonlinearity", "arc_nonlinearity", *CRITERIA]
        wanted += ["aic_search", "bic_search"] * bool(self.contest)
        wanted += ["aic_original"] * any(model.response_transform for model in models)
        keys = figure_columns(study, Comparison.numbered(models), *wanted)
        labels = {"nonlinearity": t("criterion.nonlinearity")}  # a row has room for more than the letter
        rows: list[list[Cell]] = [[labels.get(key, label), *cells] for key, (label, cells) in keys.items()]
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
            None if "aic" in keys else t(f"comparison.no_aic_{'perfect' if self.model.fit.perfect else 'robust'}"),
            None if self.model.fit.centred else t("comparison.centred"),
            self.study.u_note(models) if self.contest else None,
        )
        header = [t("column.criterion"), *(lines(roles, str(t("common.semicolon"))) for _, roles in columns)]
        marked = 1 + (self._place(models) or 0) if self.contest else None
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
        if not first.reasons or all(winner.lead <= 0 for winner in group):
            return t.sentences(t(f"winner.agrees{scope}", **values), unproven)
        sentences = [t(f"winner.differs{scope}", changes=self.study.changes(self.model, first.model, 3), **values)]
        sentences += [t(f"winner.{reason}", names=self.names.list(names)) for reason, names in first.reasons.items()]
        if scored := next((w for w in group if w.lead > 0 and not math.isnan(w.search_adjusted_lead)), None):
            leads = {"lead": fixed(scored.lead, 1), "adjusted": fixed(abs(scored.search_adjusted_lead), 1)}
            key = "lead" if leads["lead"] == leads["adjusted"] else "adjusted_lead"
            key = "adjusted_lag" if scored.search_adjusted_lead < 0 else key
            sentences.append(t(f"winner.{key}", criterion=self.study.criterion(scored.criterion), **leads))
        return t.sentences(*sentences, unproven)

    def _place(self, models: Sequence[Model]) -> int | None:
        """That of the model under review."""
        return next((place for place, model in enumerate(models) if model.formula == self.model.formula), None)

    @property
    def challengers(self) -> TableBlock | None:
        if not self.evidence.challengers:
            return None
        t, compared = self.t, Comparison.numbered([self.study.contestant, *self.evidence.challengers])
        figures = ("r2", "nonlinearity", "aic", "bic") if compared.one_scale else ("nonlinearity", "aic_original")
        roles = [self.study.role, *(t("role.challenger", number=n) for n in range(1, len(compared.models)))]
        columns = [
            (t("column.model"), roles),
            (t("column.formula"), [code(model.formula) for model in compared.models]),
            *figure_columns(self.study, compared, *figures).values(),
        ]
        return models_table("challengers", t("comparison.challengers"), columns, None, 0)

    @of_contest
    def front(self, contest: Contest) -> TableBlock:
        t, study, front = self.t, self.study, self.study.front
        compared, place = Comparison.numbered(front.models), self._place(front.models)
        changes = map(study.changes, (front.linear, *front.models), front.models)
        weights = weight_columns(study, compared)
        columns: list[Column] = [
            (t("column.number"), [*compared.named]),
            *figure_columns(study, compared, "nonlinearity", "r2", *["aic"] * bool(weights)).values(),
            *weights,
            (t("column.change"), [change or t("comparison.all_linear") for change in changes]),
        ]
        note = t.sentences(t(f"comparison.{'off_front' if place is None else 'marked'}"), study.u_note(front.models))
        title = t("comparison.front" if front.exact else "comparison.front_unproven")
        return models_table("front", title, columns, note, place)

    @property
    def near_ties(self) -> TableBlock | None:
        t, study, ties = self.t, self.study, available(self.evidence.near_ties)
        if ties is None or len(ties.models) < 2 or ties.deltas[1] > FARTHEST_TIE:
            return None
        compared = Comparison.numbered(ties.models, ties.criterion)
        columns: list[Column] = [
            (t("column.rank"), [*compared.named]),
            *figure_columns(study, compared, "nonlinearity", "r2").values(),
            *(weights := weight_columns(study, compared)),
            (t("column.difference"), [study.changes(self.model, model) or study.role for model in ties.models]),
        ]
        scope, limit = "all" if ties.ceiling is None else "ceiling", significant(ties.ceiling or 0, trim=True)
        note = t.sentences(
            t(f"comparison.ties_{scope}", criterion=study.criterion(ties.criterion), ceiling=limit),
            t("comparison.ties_weights") if weights else None,
            None if ties.exact else t("winner.unproven"),
            study.u_note(ties.models),
        )
        return models_table("near-ties", t("comparison.near_ties"), columns, note, self._place(ties.models))

    @property
    def degrees(self) -> TableBlock | None:
        if (found := self.evidence.degrees) is None:
            return None
        t, degree = self.t, len(self.model.design.coefficients) - 1
        figures = figure_columns(self.study, found, "r2", *CRITERIA, "loo_error", "nonlinearity")
        best = [t("degrees.by", criterion=self.study.criterion(key), degree=d) for key, d in found.best.items()]
        note = t.sentences(t("degrees.best", choices=t.list(best)) if best else None, t("degrees.note"))
        same = degree in found.named and math.isclose(found.named[degree].r2, self.model.r2)
        columns = [(t("column.degree"), [*found.named]), *figures.values()]
        return models_table("degrees", t("degrees.title"), columns, note, degree - 1 if same else None)

    @cached_property
    def degrees_figure(self) -> FigureBlock | None:
        return degrees.degrees_figure(self.evidence.degrees, self.t) if self.evidence.degrees else None
