"""How the model under review was reached, and where it stands among its rivals."""

from functools import cached_property

from quasireport.comparison import CRITERIA, Comparison
from quasireport.language import Text, p_value
from quasireport.report.figures.degrees import degrees_figure
from quasireport.report.figures.pareto import shortlist_figure
from quasireport.report.layout.blocks import FigureBlock, TableBlock
from quasireport.report.wording.model_tables import degrees_table, figure_columns, models_table
from quasireport.report.wording.shortlist import ShortlistWords
from quasireport.report.wording.study import Section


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
            beaten = any(finding.kind == "curvature_left_out" for finding in self.evidence.findings)
            said += [None if bent or beaten else t("outcome.no_clear_gain"), t("outcome.stepwise")]
        for step in model.choice.trace if model.choice else ():
            if step.stage == "errors" and step.outcome != "nonrobust":
                said.append(t("outcome.errors", kind=step.outcome, p=p_value(step.value)))
        return t.sentences(*said)

    @cached_property
    def shortlist(self) -> ShortlistWords | None:
        """Unless the model under review is alone."""
        listed = self.study.shortlist
        return ShortlistWords(self.study, listed) if listed and len(listed.entries) > 1 else None

    @property
    def figure(self) -> FigureBlock | None:
        return shortlist_figure(self.shortlist) if self.shortlist else None

    @property
    def reference(self) -> list[TableBlock]:
        return [self.shortlist.table] if self.shortlist else []

    @property
    def criteria(self) -> TableBlock:
        """Of a model that has no shortlist."""
        t, model = self.t, self.model
        wanted = ["r2", "adj_r2", "nonlinearity", *CRITERIA, *["aic_original"] * bool(model.response_transform)]
        figures = figure_columns(self.study, Comparison.numbered([model]), *wanted)
        note = t.sentences(
            t("comparison.original_scale") if "aic_original" in figures else None,
            None if "aic" in figures else self.study.no_criteria,
            None if model.fit.centred else t("comparison.centred"),
        )
        columns = [(t("column.model"), [t("role.fitted")]), *figures.values()]
        return models_table("leading", t("comparison.criteria"), columns, note, None)

    @property
    def degrees(self) -> TableBlock | None:
        return degrees_table(self.study, self.evidence.degrees, marked=True) if self.evidence.degrees else None

    @property
    def degrees_figure(self) -> FigureBlock | None:
        return degrees_figure(self.evidence.degrees, self.t) if self.evidence.degrees else None
