"""The model under review among its rivals."""

from quasireport.comparison import CRITERIA, Comparison
from quasireport.contest.front import INTERPRETABLE
from quasireport.curves.nonlinearity import TIE
from quasireport.language import Text, as_typed, code, lines
from quasireport.models.model import Model
from quasireport.report.content.blocks import FigureBlock, TableBlock
from quasireport.report.content.figures.degrees import degrees_figure
from quasireport.report.content.model_tables import degrees_table, figure_columns, front_table, models_table
from quasireport.report.content.study import Section, available


class ComparisonSection(Section):
    @property
    def reference(self) -> list[TableBlock | None]:
        return [self.front]

    @property
    def front(self) -> TableBlock | None:
        return front_table(self.study) if self.contest else None

    @property
    def _gentle(self) -> Model | None:
        """The interpretable model, unless a stricter screen kept it out of the contest."""
        contest = self.contest
        if contest is None or (contest.procedures.screen is not None and contest.procedures.screen < INTERPRETABLE):
            return None
        return next((m for m in reversed(self.study.front.models) if m.nonlinearity <= INTERPRETABLE + TIE), None)

    def _rivals(self) -> list[tuple[Text, Model | None]]:
        """Each role, with the model that has it."""
        if self.contest is None:
            return []
        t, study, screen = self.t, self.study, self.contest.procedures.screen
        most_accurate = t("role.most_accurate") if screen is None else study.under(t("role.most_accurate"), screen)
        won: dict[tuple[str, float | None], tuple[Model, list[Text]]] = {}
        for winner in available(self.evidence.winners) or ():
            if winner.criterion != "r2":
                _, criteria = won.setdefault((winner.model.formula, winner.ceiling), (winner.model, []))
                criteria.append(study.criterion(winner.criterion))
        return [
            (t("role.linear"), study.front.linear),
            (t("role.interpretable", ceiling=as_typed(INTERPRETABLE)), self._gentle),
            (study.role_of(self.contest.choose(), "rule"), study.by_rule),
            (most_accurate, study.front.models[-1]),
            *((t("role.challenger", number=n), model) for n, model in enumerate(self.evidence.challengers, 1)),
            *(
                (study.under(t("role.best", criterion=t.list(criteria)), ceiling), model)
                for (_, ceiling), (model, criteria) in won.items()
            ),
        ]

    @property
    def leading(self) -> TableBlock:
        """One row for each distinct model, headed by every role that it has. The model under review comes first."""
        t, study = self.t, self.study
        found = {study.contestant.formula: (study.contestant, [study.role])}
        for role, model in self._rivals():
            if model is not None:
                found.setdefault(model.formula, (model, []))[1].append(role)
        models, roles = zip(*found.values(), strict=True)
        wanted = ["r2", "adj_r2", "nonlinearity", *CRITERIA]
        wanted += ["aic_search"] * bool(self.contest)
        wanted += ["aic_original"] * any(model.response_transform for model in models)
        figures = figure_columns(study, Comparison.numbered(models), *wanted)
        columns = [(t("column.model"), [lines(each, str(t("common.semicolon"))) for each in roles]), *figures.values()]
        if len(models) > 1:
            columns.append((t("column.difference"), [*map(self._difference, models)]))
        note = t.sentences(
            t("comparison.interpretable", ceiling=as_typed(INTERPRETABLE)) if self._gentle else None,
            t("comparison.search_adjusted") if "aic_search" in figures else None,
            t("comparison.original_scale") if "aic_original" in figures else None,
            None if "aic" in figures else t(f"comparison.no_aic_{'perfect' if self.model.fit.perfect else 'robust'}"),
            None if self.model.fit.centred else t("comparison.centred"),
            None if all(w.exact for w in available(self.evidence.winners) or ()) else t("comparison.unproven"),
            study.u_note(models) if self.contest else None,
        )
        title = t("comparison.side_by_side" if self.contest else "comparison.criteria")
        return models_table("leading", title, columns, note, 0 if len(models) > 1 else None)

    def _difference(self, model: Model) -> Text:
        """A challenger may have any terms, so it is given as its formula."""
        return code(model.formula) if model in self.evidence.challengers else self.study.changes(self.model, model, 3)

    @property
    def degrees(self) -> TableBlock | None:
        return degrees_table(self.study, self.evidence.degrees, marked=True) if self.evidence.degrees else None

    @property
    def degrees_figure(self) -> FigureBlock | None:
        return degrees_figure(self.evidence.degrees, self.t) if self.evidence.degrees else None
