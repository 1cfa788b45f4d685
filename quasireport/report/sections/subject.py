"""The first page of a study of one effect: crude and adjusted, how far it depends on the model, and its limits."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from quasireport.evidence.effects.subject import SubjectEffect
from quasireport.language import Interval, Number, Text, estimates, percent, significant, strong
from quasireport.models.scales import Change
from quasireport.report.figures.effect import EffectPlots, Size
from quasireport.report.layout.blocks import VERDICT_TONES, Callout, Cell, FigureBlock, TableBlock
from quasireport.report.plots.canvas import BLUE, GREY, GUIDE, MOST_POINTS, Canvas
from quasireport.report.plots.plot import Plot
from quasireport.report.sections.decision import DecisionSection
from quasireport.report.wording.associations import AssociationWords
from quasireport.report.wording.reservations import callouts_of
from quasireport.report.wording.study import StudyResults

_MOST_LEVELS, _MOST_MODELS, _MOST_NAMED = 8, 11, 30


class SubjectSection(DecisionSection):
    has_equation = False

    def __init__(self, study: StudyResults, effect: SubjectEffect) -> None:
        super().__init__(study)
        self.effect, self._words = effect, AssociationWords(study)
        response = self.model.sample.response.name
        self._about = {"subject": self.names.brief(effect.variable), "response": self.names.brief(response)}
        self._measure = effect.measures[0]

    def _say(self, key: str, **values: object) -> Text:
        return self.t(f"subject.{key}", **self._about, **values)

    def _unit(self, measure: str) -> float:
        return self.study.prediction_unit if measure == "difference" else 1

    def _figures(self, change: Change, measure: str) -> tuple[Number, Interval]:
        estimate, *ends = estimates(*np.multiply(change[:3], self._unit(measure)))
        return estimate._replace(signed=measure == "difference"), Interval(*ends)

    def _label(self, measure: str) -> Text:
        label, in_units = self._say(f"measure.{measure}"), measure == "difference" and self._unit(measure) == 1
        return self.names.with_unit(self.model.sample.response.name, label) if in_units else label

    @property
    def _compared(self) -> Text:
        effect = self.effect
        if effect.increment:
            return self._say("per", per=self._words.per(effect.variable, effect.increment))
        start, end = (self._words.value(effect.variable, value) for value in effect.ends)
        return self._say("between", start=start, end=end)

    @property
    def verdict(self) -> Callout:
        t, effect, verdict, count = self.t, self.effect, self.evidence.verdict, self.study.reservations
        answer = "unclear" if effect.leading.direction == "unclear" else "clear"
        title = t.sentences(
            self._say(f"verdict.{verdict if verdict == 'do_not_use' else answer}"),
            self._say("reservations", n=count) if verdict == "reservations" else None,
        )
        adjusted, interval = self._figures(effect.leading, self._measure)
        figures = {"adjusted": strong(t.show(adjusted)), "interval": interval}
        figures["crude"] = t.show(self._figures(effect.crude[self._measure], self._measure)[0])
        body = t.sentences(
            self._say(
                "lead" if effect.adjusters else "lead_alone",
                measure=self._label(self._measure),
                compared=self._compared,
                **figures,
            ),
            self._say("widest", count=levels) if (levels := len(effect.margin.levels)) > 2 else None,
            self._say("not_none") if answer == "unclear" else None,
        )
        return Callout(VERDICT_TONES[verdict], title, body)

    @property
    def estimates(self) -> TableBlock:
        t, effect, levels = self.t, self.effect, self.effect.margin.levels
        rows: list[list[Cell]] = []
        if "difference" in effect.measures and 0 < len(levels) <= _MOST_LEVELS:
            bands = [model.margins[effect.variable].at(levels).band for model in (effect.crude_model, self.model)]
            for code, *both in zip(levels, *(band.T for band in bands), strict=True):
                shown = [[*map(self.study.prediction, figures)] for figures in both]
                level = self._words.value(effect.variable, effect.margin.shown(code))
                cells = (cell for mean, *ends in shown for cell in (mean, Interval(*ends)))
                rows.append([self._say("mean_at", level=level), *cells])
        marked = len(rows)
        for measure in effect.measures:
            label = self._label(measure)
            label = self._say("row", measure=label, compared=self._compared) if measure == self._measure else label
            cells = (cell for by in (effect.crude, effect.adjusted) for cell in self._figures(by[measure], measure))
            rows.append([label, *cells])
        header = [Text(), *(self._say(key) for key in ("crude", "interval", "adjusted", "interval"))]
        return TableBlock("effect", t("subject.heading"), header, rows, self._adjusters, marked, sortable=False)

    @property
    def _adjusters(self) -> Text:
        t, sample, names = self.t, self.model.sample, self.effect.adjusters
        unused = [e.column for e in sample.left_out if e.reason in ("redundant", "mostly_empty", "other_rows")]
        searched = self.study.searched and not self.effect.margin.levels
        return t.sentences(
            self._say("adjusters", names=t.list(map(self.names.brief, names), _MOST_NAMED)) if names else None,
            self._say("no_consequences" if names else "no_adjusters"),
            self.dropped,
            self._say("unused", names=self.names.list(unused)) if unused else None,
            self._say("averaged") if "difference" in self.effect.measures else None,
            self._say(f"curve.{'allowed' if self.effect.with_selection else 'given'}") if searched else None,
            self.kind,
            self._rows_used,
            self.override,
        )

    @property
    def dependence(self) -> Text:
        """The range of the estimate among the other models."""
        effect, said = self.effect, []

        def shown(change: Change) -> Number:
            return self._figures(change, self._measure)[0]

        if len(effect.rivals) > 1:
            low, *_, high = map(shown, sorted(effect.rivals.values()))
            said.append(self._say("across_shortlist", count=len(effect.rivals), low=low, high=high))
        if effect.left_out:
            low, *_, high = map(shown, sorted([effect.leading, *effect.left_out.values()]))
            name = self._moving[0]
            said.append(self._say("across_adjusters", low=low, high=high, name=self.names.brief(name)))
        return self.t.sentences(*said)

    @property
    def limits(self) -> Text:
        """Overlap, and the strength of a confounder that would explain the effect away."""
        effect, (measure, estimate, interval) = self.effect, self.effect.sensitivity
        shown = percent if measure == "robustness_value" else significant
        perfect, unclear = self.model.fit.perfect, effect.leading.direction == "unclear"
        overlap = f"overlap.{effect.overlap.measure if effect.overlap.share else 'none'}"
        return self.t.sentences(
            self._say(overlap, share=percent(effect.overlap.share)) if effect.adjusters else None,
            self._say("causal"),
            None if perfect else self._say(measure, strength=shown(estimate)),
            None if perfect or unclear else self._say("for_interval", strength=shown(interval)),
        )

    @cached_property
    def findings(self) -> list[Callout]:
        return callouts_of(self.study)[: self.study.leading_findings]

    @cached_property
    def figure(self) -> FigureBlock | None:
        t, effect, levels = self.t, self.effect, len(self.effect.margin.levels)
        rivals = {number: change for number, change in effect.rivals.items() if change is not effect.leading}
        by_size = sorted(rivals, key=rivals.__getitem__)
        spread = sorted({by_size[round(at)] for at in np.linspace(0, len(rivals) - 1, min(len(rivals), _MOST_MODELS))})
        panels = {
            "shortlist": {self._say("model", number=n): rivals[n] for n in spread},
            "adjusters": {self.names.brief(v): effect.left_out[v] for v in self._moving[:_MOST_MODELS]},
        }
        panels = {key: changes for key, changes in panels.items() if changes}
        own, key = EffectPlots(self.study, effect.variable), f"effect:{effect.variable}"
        drawn = levels == 0 or 2 < levels <= _MOST_LEVELS
        size = (2.3 if drawn + len(panels) == 3 else 3.3, 2.1)
        plots = []
        if drawn:
            plots = [own.levels(key, size, MOST_POINTS) if levels else own.curve(key, size, MOST_POINTS, (), (), False)]
        plots += [self._forest(key, changes, size) for key, changes in panels.items()]
        caption = t.sentences(
            t("plot.effects_caption") if drawn and (own.shows_rows or not levels) else None,
            t("plot.band_caption") if drawn and not (levels and own.shows_rows) else None,
            self._say("forest_caption") if panels else None,
            self._say("some_only") if max(len(rivals), len(effect.left_out)) > _MOST_MODELS else None,
        )
        return FigureBlock(plots, caption, in_row=True) if plots else None

    @property
    def _moving(self) -> list[str]:
        """The adjusters, by how far the estimate moves without each."""
        changes, own = self.effect.left_out, self.effect.leading.estimate
        return sorted(changes, key=lambda name: -abs(changes[name].estimate - own))

    def _forest(self, key: str, changes: Mapping[Text, Change], size: Size) -> Plot:
        """Under the model's own estimate. Both such plots have the same axis."""
        effect, unit, is_ratio = self.effect, self._unit(self._measure), self._measure != "difference"
        estimate, lower, upper = unit * np.array([change[:3] for change in (effect.leading, *changes.values())]).T
        every = unit * np.array([c[:3] for c in (effect.leading, *effect.rivals.values(), *effect.left_out.values())])

        def draw(canvas: Canvas) -> None:
            canvas.logarithmic(x=is_ratio)
            canvas.axes.update_datalim([(x, 0) for x in (*every[np.isfinite(every)], float(is_ratio))])
            canvas.axes.axvline(float(is_ratio), **GUIDE)
            canvas.axes.axvline(estimate[0], color=BLUE, lw=0.6, alpha=0.5)
            colors, places = [BLUE, *[GREY] * len(changes)], np.arange(len(estimate))
            canvas.axes.hlines(places, lower, upper, color=colors, lw=1.2)
            canvas.axes.scatter(estimate, places, s=14, color=colors, zorder=3)
            names = [self._say("own"), *changes]
            across = self._label(self._measure) if unit == 1 else self._say("axis.points")
            canvas.finish(across, self._say(f"axis.{key}"), categories=names)

        return Plot(f"subject:{key}", self.t, draw, size, self.dependence)
