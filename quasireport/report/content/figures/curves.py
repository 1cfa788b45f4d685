"""Which effects are drawn, where, and under what caption."""

from collections.abc import Sequence

from quasireport.language import Text
from quasireport.report.content.blocks import FigureBlock
from quasireport.report.content.figures.effect import EffectPlots, RivalCurve, Size
from quasireport.report.content.study import Section, StudyResults
from quasireport.report.plots.canvas import GREEN, MOST_POINTS, ORANGE

_IN_A_ROW = 3
# With those of the first page. No reviewer reads more, and each takes time to draw.
_MOST_PLOTS = 12
_MOST_LEVELS = 12
# The points of a gallery are shared out, so that its cost does not grow with the predictors.
_POINTS_IN_A_GALLERY = 12_000


def _size(plots: int) -> Size:
    return (4.0, 2.3) if plots == 1 else (3.2, 1.95) if plots in (2, 4) else (2.3, 1.85)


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
            or 0 < len(each.found.levels) < _MOST_LEVELS
            or (each.found.rates and each.partners)
        ]
        self._lone_curve = len(ranked) == 1 and ranked[0].is_curve
        self._on_page_one = "decision" in study.options.sections

    @property
    def leading(self) -> FigureBlock | None:
        """The largest effects. The only curve of a model is drawn with any fit that the reader should see beside it."""
        if not self._lone_curve:
            return self._gallery(self._drawable[:_IN_A_ROW], in_row=True)
        t, (only,), influence = self.t, self._drawable, self.study.influence
        rows: Sequence[int] = self.study.named_rows
        rivals = []
        if decisive := next(
            (d for d in (influence.decisive if influence else ()) if only.variable in d.variables), None
        ):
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
        plot = only.curve(f"effect:{only.variable}", _size(1), MOST_POINTS, rivals, rows, keyed=bool(rivals))
        return FigureBlock([plot], caption)

    @property
    def further(self) -> FigureBlock | None:
        """Those that the first page does not draw. Two values or levels need no picture."""
        leading = _IN_A_ROW * self._on_page_one
        told = [each for each in self._drawable if len(each.found.levels) == 1]
        told += [each for each in self._numeric if not each.is_curve]
        rest = [each for each in self._drawable[leading:] if each not in told]
        note = self.t("plot.largest_only") if len(rest) > _MOST_PLOTS - leading else None
        return self._gallery(rest[: _MOST_PLOTS - leading], note, in_row=False)

    @property
    def interactions(self) -> FigureBlock | None:
        """Each pair once, along its numeric predictor of the larger effect, or the one with more than two values."""
        pairs: dict[frozenset[str], tuple[EffectPlots, str]] = {}
        for each in sorted(self._numeric, key=lambda each: not each.is_curve):
            for other in each.partners:
                pairs.setdefault(frozenset((each.variable, other)), (each, other))
        size = _size(3 if len(pairs) > 2 else 2)
        plots = [one.interaction(f"interaction:{one.variable}:{other}", size, other) for one, other in pairs.values()]
        return FigureBlock(plots, self.t("plot.interactions_caption")) if plots else None

    def _gallery(self, shown: Sequence[EffectPlots], note: Text | None = None, *, in_row: bool) -> FigureBlock | None:
        if not shown:
            return None
        t, size, plots = self.t, _size(len(shown)), []
        most = min(MOST_POINTS, _POINTS_IN_A_GALLERY // min(len(self._drawable), _MOST_PLOTS))
        for each in shown:
            key = f"effect:{each.variable}"
            if each.is_curve:
                plots.append(each.curve(key, size, most, self._with_two_terms(each), (), keyed=False))
            elif each in self._numeric or each.found.levels:
                plots.append(each.levels(key, size, most))
            else:
                plots.append(each.interaction(key, size, each.partners[0]))
        caption = t.sentences(
            t("plot.effects_caption"),
            t("plot.band_caption") if any(each.is_curve or not each.shows_rows for each in shown) else None,
            t("plot.two_terms_caption") if any(map(self._with_two_terms, shown)) else None,
            *self._remarks(shown, most),
            note,
        )
        return FigureBlock(plots, caption, in_row=in_row)

    def _remarks(self, shown: Sequence[EffectPlots], most: int, *, chords: bool = True) -> list[Text | None]:
        return [
            self.t("plot.chord_caption") if chords and any(each.has_chord for each in shown) else None,
            self.t("plot.log_caption") if any(each.log_x or each.log_y for each in shown) else None,
            self.t("plot.thinned", n=most) if len(self.study.sample) > most and shown[0].shows_rows else None,
        ]

    def _with_two_terms(self, plots: EffectPlots) -> list[RivalCurve]:
        tests = (s.test for s in self.evidence.second_terms if s.variable == plots.variable and s.grade == "strong")
        return [RivalCurve(self.t("plot.two_terms"), test.model, GREEN) for test in tests]
