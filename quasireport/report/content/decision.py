"""The first page: the model, why it was chosen, what it says, and how far to trust it."""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from quasireport.evidence import Unavailable
from quasireport.language import Text, fixed, join, name, percent, r_squared
from quasireport.report.content.blocks import Callout, Cell, Fact, FigureBlock, TableBlock
from quasireport.report.content.explorer import explorer
from quasireport.report.content.figures import curves, pareto, residuals
from quasireport.report.content.findings import Findings
from quasireport.report.content.mathematics import Equation
from quasireport.report.content.slopes import Slopes
from quasireport.report.content.study import Section, delta

# What one page has room for. Later sections give the rest.
_CHARACTERS_OF_SLOPES = 1150
_BESIDE_THE_PLOT = 900
_LONGEST_LEGEND = 750
_LISTED_RANGES = 8
_ROWS_THAT_CROWD = 30


class DecisionSection(Section):
    @cached_property
    def equation(self) -> Equation:
        return self.study.typeset.equation(self.model)

    @property
    def legend(self) -> Text:
        design = self.model.design
        used = [self.study.sample.response.name, *(c.name for c in design.numeric), *(f.name for f in design.factors)]
        entries = [self.names.legend(used)]
        if len(str(entries[0])) > _LONGEST_LEGEND and "data" in self.study.options.sections:
            entries = [self.names.legend(used[:1]), self.t("legend.elsewhere")]
        blocks = self.study.typeset.blocks(self.model)
        if any(coefficient.factor not in (None, *blocks) for coefficient in design.coefficients):
            entries.append(self.t("legend.indicator"))
        if blocks:
            entries.append(self.t("legend.levels"))
        if self.equation.shortened:
            entries.append(self.t("legend.shortened"))
        return join(entries, str(self.t("common.semicolon")))

    @property
    def headline(self) -> list[Fact]:
        t, model = self.t, self.study.contestant
        kind = "r2_robust" if self.model.robust else "r2" if model.fit.centred or self.contest else "r2_uncentred"
        r2 = model.r2 if kind == "r2_uncentred" else model.centred_r2
        linear = self.study.front.linear.r2 if self.contest else 1.0
        facts = [Fact(t(f"headline.{kind}"), r_squared(r2, unlike=linear))]
        if self.contest and self.study.front.linear.formula != model.formula:
            facts.append(Fact(t("headline.linear"), r_squared(linear, unlike=r2)))
        if validation := self.study.validation:
            facts.append(Fact(t(f"headline.held_out_{validation.loss}"), r_squared(validation.chosen.r2)))
        if not math.isnan(model.nonlinearity):
            facts.append(Fact(t("headline.nonlinearity"), fixed(model.nonlinearity, 3)))
        used, read = len(model.sample), model.sample.rows_read
        return [*facts, Fact(t("headline.rows" if used == read else "headline.rows_of", total=read), used)]

    @property
    def rule(self) -> Text:
        t, contest, choice = self.t, self.contest, self.model.choice
        robust = t(f"rule.robust_{self.model.robust.method}") if self.model.robust else None
        if choice is None:
            given = t("rule.formula") if contest is None else t("rule.given")
            return t.sentences(given, robust or t("rule.least_squares"), self._gain, self._scale)
        design = self.model.design
        kept = {column.name for column in design.numeric} | {factor.name for factor in design.factors}
        dropped = [predictor for predictor in self.study.sample.predictors if predictor not in kept]
        criterion = self.study.criterion(choice.rule.criterion or "r2")
        key: str = choice.rule.name if choice.rule.name in ("analyst", "recommendation") else "r2"
        key = "criterion" if choice.rule.criterion not in (None, "r2") else key
        ceiling = None if choice.rule.max_nonlinearity is None else delta(choice.rule.max_nonlinearity)
        rule = t(f"rule.{key}{'' if ceiling is None else '_ceiling'}", criterion=criterion, ceiling=ceiling)
        return t.sentences(
            t("rule.contest" if contest.models > 1 else "rule.no_rivals", n=contest.models) if contest else None,
            rule if self.study.searched or key == "analyst" else None,
            None if choice.exact else t("winner.unproven"),
            t("rule.dropped", names=self.names.list(dropped)) if dropped else None,
            t("rule.second_terms", names=self.names.list(choice.second_terms)) if choice.second_terms else None,
            robust,
            self._gain,
            self._scale,
        )

    @property
    def _scale(self) -> Text:
        """What makes this R² unlike that of a plain regression on the same table."""
        t, sample = self.t, self.study.sample
        return t.sentences(
            None if sample.weights_name is None else t("rule.weighted", column=name(sample.weights_name)),
            t("rule.transformed", response=self.study.response) if sample.response.transformed else None,
        )

    @property
    def _gain(self) -> Text | None:
        if self.contest is None:
            return None
        t, model, linear, best = self.t, self.study.contestant, self.study.front.linear, self.study.front.models[-1]
        if model.formula == linear.formula:
            gain = t("gain.is_linear")
        elif model.centred_r2 > linear.r2 and not linear.fit.perfect:
            gain = t("gain.better", share=percent(1 - model.fit.rss / linear.fit.rss))
        else:
            gain = t("gain.no_better")
        if best.r2 <= model.centred_r2 + 1e-12 or best is linear:
            return gain
        figures = {"r2": r_squared(best.r2, unlike=model.centred_r2), "nonlinearity": fixed(best.nonlinearity, 3)}
        return t.sentences(gain, t("gain.most_accurate", **figures))

    @property
    def override(self) -> Text:
        t, other, reason = self.t, self.study.recommended, self.study.options.override_reason
        picked = other is not None and self.model.choice is not None and self.model.choice.rule.name == "analyst"
        return t.sentences(
            t("override.other", r2=r_squared(other.r2), nonlinearity=fixed(other.nonlinearity, 3)) if other else None,
            t("override.reason", reason=reason) if reason else t("override.no_reason") if picked else None,
        )

    @property
    def _crowding(self) -> int:
        """The room that long text elsewhere on the page takes from the slopes, in characters."""
        options = self.study.options
        prose = sum(len(text or "") for text in (options.title, options.purpose, options.override_reason))
        findings = sum(len(str(title)) + len(str(body)) for _, title, body in self.findings)
        return prose + len(str(self.legend)) // 3 + max(findings - _BESIDE_THE_PLOT, 0)

    @cached_property
    def _slope_rows(self) -> tuple[dict[str, list[Cell]], list[str]]:
        """A row for each predictor, and those that do not fit: the ones with which the response varies least."""
        study, slopes, design = self.study, Slopes(self.study), self.model.design
        rows: dict[str, list[Cell]] = {}
        reach: dict[str, float] = {}
        for column in design.numeric:
            span = self.t.show(study.span(column.low, column.high))
            label = self.names.with_unit(column.name, self.names.entry(column.name))
            rows[column.name] = [label, span, slopes.numeric(column.name)]
            if effect := self.model.effects.get(column.name):
                reach[column.name] = float(np.ptp(effect.rise(np.linspace(column.low, column.high, 9))))
        for factor in design.factors:
            levels = self.t("slope.level_count", n=len(factor.levels))
            rows[factor.name] = [self.names.entry(factor.name), levels, slopes.factor(factor)]
            if contrasts := slopes.contrasts(factor):
                reach[factor.name] = float(np.ptp([0, *(level.estimate for level in contrasts[1].values())]))
        ranked = sorted(rows, key=lambda v: -reach.get(v, 0))
        lengths = np.cumsum([max(len(str(rows[v][2])), 2 * len(str(rows[v][0])), 90) for v in ranked])
        room = _CHARACTERS_OF_SLOPES - self._crowding - 15 * min(len(rows), _ROWS_THAT_CROWD)
        rest = ranked[max(int(np.searchsorted(lengths, room)), 3) :]
        return rows, rest if len(rest) > 1 else []

    @property
    def slopes(self) -> TableBlock:
        rows, rest = self._slope_rows
        shown = [row for v, row in rows.items() if v not in rest]
        ranges = [self.t("slope.range", name=self.names.brief(v), range=rows[v][1]) for v in rows if v in rest]
        others = "slope.many_others" if len(rest) > _LISTED_RANGES else "slope.others"
        searched = self.study.searched and bool(self.model.effects) and not self.model.fit.perfect
        note = self.t.sentences(
            self.t(others, ranges=self.t.list(ranges), n=len(rest)) if rest else None,
            self.t("slope.note" if len(rows) > 1 else "slope.note_alone"),
            self.t("slope.with_selection" if self.study.stability else "slope.usual") if searched else None,
        )
        header = self.headers("predictor", "holds_for", "association")
        return TableBlock("in-words", self.t("decision.slopes"), header, shown, note, sortable=False)

    @cached_property
    def findings(self) -> list[Callout]:
        return Findings(self.study).leading or [
            Callout("good", self.t("finding.none.title"), self.t("finding.none.body"))
        ]

    @property
    def more_findings(self) -> Text | None:
        count = len(Findings(self.study).further)
        return self.t("decision.more_findings", n=count) if count else None

    @property
    def unchecked(self) -> Text | None:
        """Silence about held-out rows must not be taken for a pass."""
        validation = self.evidence.validation
        if not isinstance(validation, Unavailable):
            return None
        if validation.reason == "quick":
            return self.t("decision.quick")
        return self.t("validation.unavailable", reason=self.study.reason(validation))

    @cached_property
    def figure(self) -> FigureBlock:
        draw = {"pareto": pareto.pareto_figure, "curve": curves.data_figure, "fit": residuals.fit_figure}
        figure = draw[self.study.opens_with](self.study)
        if self.contest and self.study.opens_with == "pareto":
            return replace(figure, explorer=explorer(self.study))
        return figure
