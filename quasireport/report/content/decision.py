"""The first page: the verdict, how well the model predicts, what matters, the equation and the reservations."""

import math
from functools import cached_property

from quasireport.evidence import Unavailable, Validation
from quasireport.kinds import announcement
from quasireport.language import Text, fixed, join, name, percent, r_squared, see
from quasireport.report.content.associations import AssociationWords
from quasireport.report.content.blocks import VERDICT_TONES, Callout, Fact, FigureBlock, TableBlock
from quasireport.report.content.figures.curves import EffectFigures
from quasireport.report.content.mathematics import Equation, leaves
from quasireport.report.content.study import Section

# What one page has room for, in characters. Later sections give the rest.
_ROOM = 2000
_LEAST_ROW = 120
# An equation of about two lines, with its legend, always stays.
_SHORT_EQUATION = 600
_LONGEST_LEGEND = 500
_RANGES = 3
# Half of the variation, which comes to about 30% of the absolute error.
_ROUGH_SHARE = {"squared": 0.5, "deviance": 0.5, "absolute": 0.3}
_ROUGH_AUC = 0.8
_MANY_UNSCORED = 0.05


class DecisionSection(Section):
    @property
    def verdict(self) -> Callout:
        t, verdict = self.t, self.evidence.verdict
        rough = verdict != "do_not_use" and self._is_rough
        key: str = verdict
        if verdict == "passed":
            key = "untested" if not self.study.validation else "rough" if rough else key
        title = t(f"decision.verdict.{key}", n=self.study.reservations)
        validation = self.evidence.validation
        accuracy = self._fit(validation) if isinstance(validation, Unavailable) else self._accuracy(validation)
        body = t.sentences(accuracy, t("accuracy.rough") if rough else None, self._unscored)
        return Callout(VERDICT_TONES[verdict], title, body)

    @property
    def _unscored(self) -> Text | None:
        share = found.unscored / (found.rows + found.unscored) if (found := self.study.validation) else 0
        return self.t("accuracy.unscored", share=percent(share)) if share > _MANY_UNSCORED else None

    @property
    def _is_rough(self) -> bool:
        """Whether held-out rows show that single cases are predicted poorly, on whichever scale suits the model."""
        if not (found := self.study.validation):
            return False
        if (auc := _auc(found)) is not None:
            return auc < _ROUGH_AUC
        return all(score.r2 < _ROUGH_SHARE[found.loss] for score in (found.chosen, found.on_model_scale) if score)

    def _accuracy(self, found: Validation) -> Text:
        t, response = self.t, self.study.sample.response.name
        errors = {score.strategy: self.names.amount(response, score.mae) for score in found.scores}
        values = {"response": self.names.brief(response), "error": errors["chosen"], "straight": errors.get("linear")}
        share, scaled = found.chosen.r2, found.on_model_scale
        # Where every fold chose straight lines, there is nothing to set beside the model.
        compared = any(s.strategy == "linear" and not math.isclose(s.mae, found.chosen.mae) for s in found.scores)
        missed = t("accuracy.beside_lines" if compared else "accuracy.alone", **values)
        if typical := self.study.sample.median_response:
            missed = t.sentences(missed, t("accuracy.typical", value=self.names.amount(response, typical)))
        return t.sentences(
            t("accuracy.auc", auc=percent(auc)) if (auc := _auc(found)) is not None else missed,
            t(f"accuracy.share_{found.loss}", share=percent(share)) if share > 0.005 else t("accuracy.no_share"),
            t("accuracy.on_scale", share=percent(scaled.r2)) if scaled and scaled.r2 > max(share, 0) + 0.1 else None,
        )

    def _fit(self, unavailable: Unavailable) -> Text:
        """Silence about held-out rows must not be taken for a pass."""
        t, model = self.t, self.model
        return t.sentences(
            t("accuracy.fitted", share=percent(max(model.centred_r2, 0)), response=self.study.response),
            t("accuracy.untested", reason=unavailable.words(t)),
        )

    @property
    def origin(self) -> Text:
        """Where the model comes from, in words that need no knowledge of the method."""
        t, sample = self.t, self.model.sample
        rows = "origin.rows" if sample.size == sample.rows_read else "origin.rows_of"
        return t.sentences(
            t(f"origin.{self.study.rule}"),
            self.study.family,
            announcement(self.model.kinds, t),
            t(rows, n=sample.size, total=sample.rows_read),
            None if sample.weights_name is None else t("rule.weighted", column=name(sample.weights_name)),
            self.if_worded("origin.estimator"),
            self.override,
            see("section:comparison") if self.model.choice else None,
        )

    @property
    def override(self) -> Text:
        t, reason = self.t, self.study.options.override_reason
        picked = self.study.rule == "analyst" and self.study.by_rule
        return t.sentences(
            t("override.other") if picked else None,
            t("override.reason", reason=reason) if reason else t("override.no_reason") if picked else None,
        )

    @property
    def equation(self) -> Equation:
        return self.study.typeset.equation(self.model)

    @cached_property
    def legend(self) -> Text:
        t, design = self.t, self.model.design
        used = [self.study.sample.response.name, *(c.name for c in design.numeric), *(f.name for f in design.factors)]
        # The tails of names often hold their units, and go only where they would crowd the page.
        legends = (self.names.legend(used), self.names.legend(used, briefly=True))
        entries = [legends[len(str(legends[0])) > _LONGEST_LEGEND // 2 and "data" in self.study.options.sections]]
        if len(str(entries[0])) > _LONGEST_LEGEND and "data" in self.study.options.sections:
            entries = [self.names.legend(used[:1]), t("legend.elsewhere")]
        functions = {atom.text for atom in leaves(self.equation.whole) if atom.kind == "function"}
        applies = {
            "probability": self.model.estimator.probability,
            "exp": "exp" in functions,
            "ln": "ln" in functions,
            "max": "max" in functions,
            "indicator": "[" in str(self.equation),
            "levels": self.study.typeset.blocks(self.model),
            "functions": self.study.typeset.functions(self.model),
            "shortened": self.equation.shortened,
            "factor": self.model.mean.factor != 1,
            "offset": self.model.mean.offset != 0,
        }
        entries += [t(f"legend.{key}") for key in applies if applies[key]]
        return t.clauses(entries)

    @property
    def headline(self) -> list[Fact]:
        """For a notebook, which shows no verdict."""
        t, model = self.t, self.model
        kind = "r2" if model.fit.centred else "r2_uncentred"
        facts = [Fact(t(f"headline.{kind}"), r_squared(model.r2))]
        if not math.isnan(model.nonlinearity):
            facts.append(Fact(t("headline.nonlinearity"), fixed(model.nonlinearity, 3)))
        return [*facts, Fact(t("headline.rows"), model.sample.size)]

    @cached_property
    def has_equation(self) -> bool:
        """A long one gives way to the largest effects, and opens their section."""
        options, words = self.study.options, AssociationWords(self.study)
        length = 2 * len(str(self.equation)) + len(str(self.legend))  # it is set twice as wide as the table's text
        if "effects" not in options.sections or length <= _SHORT_EQUATION:
            return True
        for entry in self.evidence.associations[: self.study.leading_effects]:
            length += max(len(str(words.in_words(entry))), 3 * len(str(self.names.entry(entry.variable))), _LEAST_ROW)
        others = [options.title, options.purpose, self.override, *(join(callout[1:]) for callout in self.findings)]
        return length + sum(len(str(text or "")) for text in others) <= _ROOM

    @property
    def slopes(self) -> TableBlock:
        t, found = self.t, self.evidence.associations
        shown, rest = found[: self.study.leading_effects], found[self.study.leading_effects :]
        wide, exact = [entry.with_selection for entry in shown], self.model.fit.perfect
        intervals = "usual" if not self.study.searched else "wide" if all(wide) else "mixed" if any(wide) else "narrow"
        averaged = self.study.sample.response.transformed and not self.model.effect_scale.compounds
        note = t.sentences(
            t("effect.smaller", names=self.names.list(entry.variable for entry in rest)) if rest else None,
            see("table:in-words-more") if rest else None,
            t("effect.note.typical"),
            t("effect.note.averaged") if averaged else None,
            None if exact else t(f"effect.note.{intervals}"),
            t("effect.note.held" if len(found) > 1 else "effect.note.alone"),
        )
        return AssociationWords(self.study).table("in-words", shown, note)

    @property
    def dropped(self) -> Text | None:
        kept = {entry.variable for entry in self.evidence.associations}
        dropped = self.names.list(name for name in self.study.sample.predictors if name not in kept)
        by_rule = self.study.rule not in ("analyst", "formula")
        return self.t.sentences(
            None if kept else self.t("effect.no_predictor"),
            self.t("effect.dropped" if by_rule else "rule.dropped", names=dropped) if dropped else None,
        )

    @property
    def figure(self) -> FigureBlock | None:
        return EffectFigures(self.study).leading

    @cached_property
    def findings(self) -> list[Callout]:
        """With no reservation, the risk that every model has."""
        if leading := self.study.findings[: self.study.leading_findings]:
            return leading
        t, columns = self.t, {column.name: column for column in self.model.design.numeric}
        ranked = [columns[entry.variable] for entry in self.evidence.associations if entry.variable in columns]
        ranked = [column for column in ranked if self.model.margins[column.name].two_values is None]
        words = AssociationWords(self.study)
        ranges = []
        for column in ranked[:_RANGES]:
            low, high = (words.value(column.name, end) for end in (column.low, column.high))
            ranges.append(t("decision.range", name=self.names.brief(column.name), low=low, high=high))
        covered = t("decision.covered", ranges=t.list(ranges)) if ranges else None
        return [Callout("note", t("decision.beyond"), t.sentences(covered, t("decision.stay"), see("table:columns")))]

    @property
    def more_findings(self) -> Text | None:
        further = self.study.findings[self.study.leading_findings :]
        counts = {"reservations": sum(tone != "note" for tone, _, _ in further)}
        counts["notes"] = len(further) - counts["reservations"]
        said = [self.t(f"decision.more_{kind}", n=count) for kind, count in counts.items() if count]
        return self.t.sentences(*said, see("section:diagnostics")) if further else None


def _auc(found: Validation) -> float | None:
    return found.calibration.auc if found.calibration and not math.isnan(found.calibration.auc) else None
