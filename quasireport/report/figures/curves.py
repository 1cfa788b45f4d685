"""Which effects are drawn, where, and under what caption."""

from collections.abc import Collection, Sequence

from quasireport.language import Text
from quasireport.report.figures.effect import EffectPlots, RivalCurve, Size
from quasireport.report.layout.blocks import FigureBlock
from quasireport.report.plots.canvas import GREEN, MOST_POINTS, ORANGE
from quasireport.report.plots.plot import Plot
from quasireport.report.wording.study import Section, StudyResults

IN_A_ROW = (2.3, 1.7)
_ACROSS = 3
# With those of the first page. No reviewer reads more, and each takes time to draw.
_MOST_PLOTS = 9
_MOST_LEVELS = 12
# The points of a gallery are shared out, so that its cost does not grow with the predictors.
_POINTS_IN_A_GALLERY = 12_000


class EffectFigures(Section):
    def __init__(self, study: StudyResults) -> None:
        super().__init__(study)
        ranked = [EffectPlots(study, entry.variable) for entry in self.evidence.associations]
        self._numeric = [each for each in ranked if each.variable in self.model.effects]
        # A formula's predictor that has no curve of its own is drawn by a partner's levels.
        self._drawable = [
            each
            for each in ranked
            if each in self._numeric
            or (0 < len(each.found.levels) < _MOST_LEVELS and not each.tied_numbers)
            or (each.found.typical and not each.found.levels and each.partners)
        ]
        self._lone_curve = len(ranked) == 1 and ranked[0].is_curve

    def leading(self, others: Sequence[tuple[Plot, Text]]) -> FigureBlock | None:
        """The largest effects, and then the `others`. Two values or levels get a picture only if there is room."""
        if self._lone_curve and not others:
            return self._lone()
        shown = sorted(self._drawable, key=lambda each: each.is_pair)[: _ACROSS - len(others)]
        count = len(shown) + len(others)
        size = IN_A_ROW if others or count == _ACROSS else (3.2, 1.95)
        plots, caption = self._gallery([each for each in self._drawable if each in shown], size)
        plots += [plot for plot, _ in others]
        caption = self.t.sentences(caption, *(said for _, said in others))
        return FigureBlock(plots, caption, in_row=True) if plots else None

    def _lone(self) -> FigureBlock:
        """The only curve of a model is drawn with any fit that the reader should see beside it."""
        t, (only,), influence = self.t, self._drawable, self.study.influence
        rows: Sequence[int] = self.study.named_rows
        rivals = []
        found = influence.decisive if influence else ()
        if decisive := next((entry for entry in found if only.variable in entry.variables), None):
            rows = decisive.rows
            rivals.append(RivalCurve(t("plot.without", **self.study.rows(rows, 2)), decisive.without, ORANGE))
        if (plain := self.model.least_squares) is not self.model:
            rivals.append(RivalCurve(t("column.least_squares"), plain, GREEN))
        rivals += self._with_two_terms(only)
        caption = t.sentences(
            t("plot.data_caption"),
            *self._remarks([only], MOST_POINTS, chords=not rows),
            t("plot.marked_rows") if rows else None,
        )
        plot = only.curve(f"effect:{only.variable}", (4.0, 2.3), MOST_POINTS, rivals, rows, keyed=bool(rivals))
        return FigureBlock([plot], caption)

    def further(self, drawn: Collection[str]) -> FigureBlock | None:
        """The effects and the interactions that are not among the keys `drawn`. A pair of values needs no picture."""
        rest = [each for each in self._drawable if f"effect:{each.variable}" not in drawn and not each.is_pair]
        # Each pair once, along its numeric predictor of the larger effect, or the one with more than two values.
        pairs: dict[frozenset[str], tuple[EffectPlots, str]] = {}
        for each in sorted(self._numeric, key=lambda each: not each.is_curve):
            for other in (other for other in each.partners if other != each.drawn_within):
                pairs.setdefault(frozenset((each.variable, other)), (each, other))
        room = _MOST_PLOTS - len(drawn)
        paired = [*pairs.values()][: min(_ACROSS, max(room - len(rest), 1))]
        plots, caption = self._gallery(rest[: room - len(paired)], IN_A_ROW)
        for one, other in paired:
            plots.append(one.interaction(f"interaction:{one.variable}:{other}", IN_A_ROW, other))
        caption = self.t.sentences(
            caption,
            self.t("plot.interactions_caption") if pairs else None,
            self.t("plot.largest_only") if len(plots) < len(rest) + len(pairs) else None,
        )
        return FigureBlock(plots, caption) if plots else None

    def _gallery(self, shown: Sequence[EffectPlots], size: Size) -> tuple[list[Plot], Text | None]:
        if not shown:
            return [], None
        t, plots = self.t, []
        most = min(MOST_POINTS, _POINTS_IN_A_GALLERY // min(len(self._drawable), _MOST_PLOTS))
        for each in shown:
            key = f"effect:{each.variable}"
            if each.drawn_within:
                plots.append(each.interaction(key, size, each.drawn_within))
            elif each.is_curve:
                plots.append(each.curve(key, size, most, self._with_two_terms(each), (), keyed=False))
            else:
                plots.append(each.levels(key, size, most))
        averaged = [each for each in shown if not each.drawn_within]
        return plots, t.sentences(
            t("plot.effects_caption") if averaged else t("plot.interactions_caption"),
            t("plot.band_caption") if any(each.is_curve or not each.shows_rows for each in averaged) else None,
            t("plot.two_terms_caption") if any(map(self._with_two_terms, averaged)) else None,
            *self._remarks(shown, most),
        )

    def _remarks(self, shown: Sequence[EffectPlots], most: int, *, chords: bool = True) -> list[Text | None]:
        return [
            self.t("plot.chord_caption") if chords and any(each.has_chord for each in shown) else None,
            self.t("plot.log_caption") if any(each.log_x or each.log_y for each in shown) else None,
            self.t("plot.thinned", n=most) if len(self.study.sample) > most and shown[0].shows_rows else None,
        ]

    def _with_two_terms(self, plots: EffectPlots) -> list[RivalCurve]:
        tests = (s.test for s in self.evidence.second_terms if s.variable == plots.variable and s.grade == "strong")
        return [RivalCurve(self.t("plot.two_terms"), test.model, GREEN) for test in tests]
