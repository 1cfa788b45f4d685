"""The first page: the verdict, how well the model predicts, what it is, what matters, and the reservations."""

import math
from collections.abc import Iterable
from functools import cached_property
from itertools import accumulate

from quasireport.evidence import Unavailable, Validation
from quasireport.evidence.resampling.gains import Cutoff
from quasireport.kinds import announcement
from quasireport.language import Text, fixed, name, percent, r_squared, see
from quasireport.report.figures.curves import IN_A_ROW, EffectFigures
from quasireport.report.figures.gains import gains_plot
from quasireport.report.figures.survival import survival_plots
from quasireport.report.layout.blocks import VERDICT_TONES, Callout, Fact, FigureBlock, TableBlock
from quasireport.report.mathematics.nodes import Equation, leaves
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.levels import LevelTables
from quasireport.report.wording.reservations import awaits_the_analyst, callouts_of
from quasireport.report.wording.study import Section

# An equation of about two lines, with its legend, fits on the page. A longer one opens the section on effects.
_SHORT_EQUATION = 420
_LONGEST_LEGEND = 500
_RANGES = 3
# A list of names in the summary is cut short after about so many letters.
_LETTERS_NAMED = 90
# The shares of the rows, in per cent, that the table of cut-offs flags.
_CUTOFFS = (5, 10, 25, 50)
_MANY_ROWS = 0.05


class DecisionSection(Section):
    @property
    def verdict(self) -> Callout:
        t, verdict = self.t, self.evidence.verdict
        rough = verdict != "do_not_use" and self.study.validation and self.study.validation.rough
        key: str = verdict
        if verdict == "passed":
            key = "untested" if not self.study.validation else "rough" if rough else key
        elif verdict == "reservations" and awaits_the_analyst(self.study):
            key = "open"
        title = t(f"decision.verdict.{key}", n=self.study.reservations)
        validation = self.evidence.validation
        accuracy = self._fit(validation) if isinstance(validation, Unavailable) else self._accuracy(validation)
        body = t.sentences(accuracy, t("accuracy.rough") if rough else None, self._unscored)
        return Callout(VERDICT_TONES[verdict], title, body)

    @property
    def _unscored(self) -> Text | None:
        share = found.unscored / (found.rows + found.unscored) if (found := self.study.validation) else 0
        return self.t("accuracy.unscored", share=percent(share)) if share > _MANY_ROWS else None

    def _accuracy(self, found: Validation) -> Text:
        t, share, scaled = self.t, found.chosen.r2, found.on_model_scale
        lead = self._average_miss(found) if math.isnan(found.auc) else t("accuracy.auc", auc=percent(found.auc))
        if found.gains and share > 0.005:
            tenth, everyone = found.gains[9], found.gains[-1]
            rates = {"rate": percent(1 - tenth.false_alarms), "overall": percent(1 - everyone.false_alarms)}
            return t.sentences(t("accuracy.tenth", caught=percent(tenth.caught), **rates), lead)
        return t.sentences(
            lead,
            t(f"accuracy.share_{found.loss}", share=percent(share)) if share > 0.005 else t("accuracy.no_share"),
            t("accuracy.on_scale", share=percent(scaled.r2)) if scaled and scaled.r2 > max(share, 0) + 0.1 else None,
        )

    def _average_miss(self, found: Validation) -> Text:
        t, response = self.t, self.study.sample.response.name
        values = {"response": self.names.brief(response), "error": self.names.amount(response, found.chosen.mae)}
        typical = self.study.sample.median_response
        return t.sentences(
            t("accuracy.alone", **values),
            self._rival(found),
            t("accuracy.typical", value=self.names.amount(response, typical)) if typical else None,
        )

    def _rival(self, found: Validation) -> Text | None:
        """The best of the models without curves, unless the model under review is that one."""
        if not (listed := self.evidence.shortlist):
            return None
        straight = found.by_name.get("straight")
        rivals = [(straight.mae, "lines")] if straight and not straight.explodes else []
        for entry in listed.entries:
            if "linear" in entry.roles and (score := listed.score(entry)):
                scaled = entry.model.link or entry.model.sample.response.transformed
                rivals.append((score.mae, "" if entry is listed.chosen else "scaled_lines" if scaled else "lines"))
        miss, key = min(rivals, default=(0, ""))
        error = self.names.amount(self.model.sample.response.name, miss)
        return self.t(f"accuracy.{key}", error=error) if key else None

    def _fit(self, unavailable: Unavailable) -> Text:
        """Silence about held-out rows must not be taken for a pass."""
        t, model = self.t, self.model
        return t.sentences(
            t("accuracy.fitted", share=percent(max(model.centred_r2, 0)), response=self.study.response),
            t("accuracy.untested", reason=unavailable.words(t)),
        )

    @property
    def summary(self) -> Text:
        """Which predictors the model uses, and which of them bend or interact."""
        t, model, brief = self.t, self.model, self.names.brief
        if not (used := [entry.variable for entry in self.evidence.associations]):
            return t.sentences(t("effect.no_predictor"), self.dropped)
        straight = [name for name, effect in model.effects.items() if not effect.nonlinearity]
        curved = [name for name in used if name in model.effects and name not in straight]
        pairs = [t("summary.pair", first=brief(a), second=t.list(map(brief, b))) for a, *b in model.interactions]
        more = [t("common.more", n=len(pairs) - 3)] * (len(pairs) > 3)
        shape = "curved" if len(curved) < max(len(model.effects), 2) else "all_curved"
        return t.sentences(
            t("summary.uses", response=brief(model.sample.response.name), names=self._named(used)),
            t(f"summary.{shape}", names=self._named(curved), n=min(len(curved), 2)) if curved else None,
            t("summary.straight") if straight and not (curved or model.no_curve) else None,
            t("summary.interacts", pairs=t.clauses(pairs[:3] + more)) if pairs else None,
            self.dropped,
        )

    def _named(self, names: Iterable[str]) -> Text:
        shown = [*map(self.names.brief, names)]
        fitting = sum(length <= _LETTERS_NAMED for length in accumulate(len(str(each)) for each in shown))
        return self.t.list(shown, max(fitting, 1))

    @property
    def simpler(self) -> Text | None:
        """What a simpler model would cost."""
        listed = self.study.shortlist
        if not (listed and (other := listed.with_role("simpler")) and self.study.has("comparison")):
            return None
        pair, key = (other, listed.chosen), "held_out_cost"
        shares = [score.r2 for score in map(listed.score, pair) if score]
        if len(shares) < len(pair):
            shares, key = [listed.r2[entry.number - 1] for entry in pair], "fitted_cost"
        share, own = (percent(max(each, 0), int(abs(shares[0] - shares[1]) < 0.02)) for each in shares)
        return self.t.sentences(
            self.t("summary.simpler", number=other.number, n=other.terms, terms=listed.chosen.terms),
            self.t(f"summary.{key}", share=share, own=own),
        )

    @property
    def kind(self) -> Text:
        """The kind of data that the table was seen to hold, and the regression that suits it."""
        return self.t.sentences(announcement(self.model.kinds, self.t), self.study.family)

    @property
    def origin(self) -> Text:
        """Where the model comes from, in words that need no knowledge of the method."""
        t, sample = self.t, self.model.sample
        return t.sentences(
            t(f"origin.{self.study.rule}"),
            t("origin.scale", response=self.study.response) if sample.response.transformed else None,
            self._rows_used,
            None if sample.weights_name is None else t("rule.weighted", column=name(sample.weights_name)),
            self.if_worded("origin.estimator"),
            self.override,
            see("section:comparison") if self.model.choice else None,
        )

    @property
    def _rows_used(self) -> Text:
        used, total = self.model.sample.size, self.model.sample.rows_read
        return self.t("origin.rows" if used == total else "origin.rows_of", n=used, total=total)

    @property
    def override(self) -> Text:
        t, reason = self.t, self.study.options.override_reason
        picked = self.study.rule == "analyst" and self.contest and self.contest.choose().formula != self.model.formula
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
        entries = [legends[len(str(legends[0])) > _LONGEST_LEGEND // 2 and self.study.has("data")]]
        if len(str(entries[0])) > _LONGEST_LEGEND and self.study.has("data"):
            entries = [self.names.legend(used[:1]), t("legend.elsewhere")]
        functions = {atom.text for atom in leaves(self.equation.whole) if atom.kind == "function"}
        applies = {
            "probability": self.model.estimator.probability and self.model.estimator.symbol,
            "eta": str(self.study.response) == "η",
            "exp": "exp" in functions,
            "ln": "ln" in functions,
            "max": "max" in functions,
            "min": "min" in functions,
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
        length = 2 * len(str(self.equation)) + len(str(self.legend))  # it is set twice as wide as its legend
        return not self.study.has("effects") or length <= _SHORT_EQUATION

    @property
    def slopes(self) -> TableBlock:
        t, found = self.t, self.evidence.associations
        shown, rest = found[: self.study.leading_effects], found[self.study.leading_effects :]
        wide, exact = [entry.with_selection for entry in shown], self.model.fit.perfect
        intervals = "usual" if not self.study.searched else "wide" if all(wide) else "mixed" if any(wide) else "narrow"
        averaged = self.study.sample.response.transformed and not self.model.effect_scale.compounds
        at_zero = self.model.held_at_zero
        widest = any(len(entry.levels) > 1 and entry.typical and entry.levels_differ for entry in shown)
        tied = [entry.variable for entry in shown if entry.tied]
        note = t.sentences(
            t("effect.smaller", names=self._named(entry.variable for entry in rest)) if rest else None,
            see("table:in-words-more") if rest else None,
            t("effect.note.importance"),
            t("effect.note.tied", names=self._named(tied)) if tied else None,
            t("effect.note.typical") if any(entry.means for entry in shown) else None,
            t("effect.note.floored", share=percent(at_zero)) if at_zero else None,
            t("effect.note.averaged") if averaged else None,
            None if exact else t(f"effect.note.{intervals}"),
            t("effect.note.widest") if widest else None,
            t("effect.note.held" if len(found) > 1 else "effect.note.alone"),
        )
        return AssociationWords(self.study).table("in-words", shown, note)

    @property
    def shares(self) -> TableBlock | None:
        return LevelTables(self.study).shares(leading=True)

    @property
    def dropped(self) -> Text | None:
        dropped = self._named(name for name in self.study.sample.predictors if name not in self.model.margins)
        by_rule = self.study.rule not in ("analyst", "formula")
        return self.t("effect.dropped" if by_rule else "rule.dropped", names=dropped) if dropped else None

    @cached_property
    def figure(self) -> FigureBlock | None:
        others = survival_plots(self.study)
        if self._cutoffs:
            others.append((gains_plot(self.t, self._gains, self._cutoffs, IN_A_ROW), self.t("gains.caption")))
        return EffectFigures(self.study).leading(others)

    @property
    def _gains(self) -> tuple[Cutoff, ...]:
        """A model that predicts nothing has no cut-off to offer."""
        return found.gains if (found := self.study.validation) and found.predictive else ()

    @property
    def _cutoffs(self) -> list[Cutoff]:
        return [self._gains[share - 1] for share in _CUTOFFS if self._gains]

    @property
    def cutoffs(self) -> TableBlock:
        rows = [(percent(c.flagged), percent(c.threshold, 1), *map(percent, c[2:])) for c in self._cutoffs]
        header = [f"gains.{key}" for key in Cutoff._fields if rows]
        return self.tabulated("cutoffs", "gains.title", header, rows, sortable=False)

    @cached_property
    def findings(self) -> list[Callout]:
        """With no reservation, the risk that every model has."""
        if leading := callouts_of(self.study)[: self.study.leading_findings]:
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
        said = t.sentences(covered, t("decision.stay"), see("table:description"))
        return [Callout("note", t("decision.beyond"), said)]

    @property
    def more_findings(self) -> Text | None:
        further = self.evidence.findings[self.study.leading_findings :]
        counts = {"reservations": sum(finding.severity != "note" for finding in further)}
        counts["notes"] = len(further) - counts["reservations"]
        said = [self.t(f"decision.more_{kind}", n=count) for kind, count in counts.items() if count]
        return self.t.sentences(*said, see("section:diagnostics")) if further else None
