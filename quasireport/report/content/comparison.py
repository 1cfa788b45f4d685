"""How the model under review was reached, and where it stands among its rivals."""

from dataclasses import replace
from functools import cached_property

from quasireport.comparison import CRITERIA, Comparison
from quasireport.contest import Contest
from quasireport.contest.front import INTERPRETABLE
from quasireport.curves.nonlinearity import TIE
from quasireport.language import Text, as_typed, code, fixed, join, lines, p_value, r_squared
from quasireport.models.model import Model
from quasireport.report.content.blocks import FigureBlock, TableBlock
from quasireport.report.content.explorer import explorer
from quasireport.report.content.figures.degrees import degrees_figure
from quasireport.report.content.figures.pareto import pareto_figure
from quasireport.report.content.model_tables import degrees_table, figure_columns, front_table, models_table
from quasireport.report.content.study import Section, available, of_contest


class ComparisonSection(Section):
    @property
    def rule(self) -> Text:
        t, choice = self.t, self.model.choice
        method = self.if_worded("rule.robust_{robust}".format_map(self.model.estimator.options))
        if choice is None:
            return t.sentences(t("rule.given" if self.contest else "rule.formula"), method or t("rule.least_squares"))
        return t.sentences(
            choice.words(t, self.names.list(choice.second_terms)),
            None if choice.exact else t("winner.unproven"),
            method,
        )

    @property
    def outcome(self) -> Text:
        """Whether a recommendation kept straight lines, what it does not prove, and any change of standard errors."""
        t, model, said = self.t, self.model, []
        if self.study.rule == "recommendation":
            bent = model.nonlinearity or model.interactions or model.response_transform
            said += [None if bent else t("outcome.no_clear_gain"), t("outcome.stepwise")]
        for step in model.choice.trace if model.choice else ():
            if step.stage == "errors" and step.outcome != "nonrobust":
                said.append(t("outcome.errors", kind=step.outcome, p=p_value(step.value)))
        return t.sentences(*said)

    @of_contest
    def standing(self, contest: Contest) -> Text:
        """Against the front."""
        t, study, own = self.t, self.study, self.study.contestant
        if contest.models == 1:
            return t("rule.no_rivals")
        best, on_front = study.front.models[-1], own.formula in (model.formula for model in study.front.models)
        place = "on" if on_front else "above" if own.centred_r2 > best.r2 else "below"
        figures = {
            "r2": r_squared(own.centred_r2, unlike=best.r2),
            "best": r_squared(best.r2, unlike=own.centred_r2),
            "nonlinearity": fixed(own.nonlinearity, 3),
        }
        return t.sentences(
            t("rule.contest", n=contest.models),
            t(f"standing.{place}", **figures),
            self.if_worded("standing.search_weights"),
            t("rule.transformed", response=study.response) if study.sample.response.transformed else None,
        )

    @property
    def figure(self) -> FigureBlock | None:
        if not (self.contest and (self.contest.models > 1 or self.contest.challengers)):
            return None
        return replace(pareto_figure(self.study), explorer=explorer(self.study))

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

    @cached_property
    def _roles(self) -> list[tuple[Model, list[Text]]]:
        """Each distinct model, with every role that it has. The model under review comes first."""
        own = self.study.contestant
        found = {own.formula: (own, [self.study.role])}
        for role, model in self._rivals():
            if model is not None:
                found.setdefault(model.formula, (model, []))[1].append(role)
        return [*found.values()]

    @property
    def leading(self) -> TableBlock:
        t, study = self.t, self.study
        models, roles = zip(*self._roles, strict=True)
        wanted = ["r2", "adj_r2", "nonlinearity", *CRITERIA]
        wanted += ["aic_search"] * bool(self.contest)
        wanted += ["aic_original"] * any(model.response_transform for model in models)
        figures = figure_columns(study, Comparison.numbered(models), *wanted)
        columns = [(t("column.model"), [lines(each, str(t("common.semicolon"))) for each in roles]), *figures.values()]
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

    @property
    def differences(self) -> list[Text]:
        """What each rival changes in the model under review. A challenger may have any terms, so it is written out."""
        said = []
        for model, (role, *_) in self._roles[1:]:
            given = model in self.evidence.challengers
            said.append(join([role, code(model.formula) if given else self.study.changes(self.model, model, 3)], " — "))
        return said

    @property
    def degrees(self) -> TableBlock | None:
        return degrees_table(self.study, self.evidence.degrees, marked=True) if self.evidence.degrees else None

    @property
    def degrees_figure(self) -> FigureBlock | None:
        return degrees_figure(self.evidence.degrees, self.t) if self.evidence.degrees else None
