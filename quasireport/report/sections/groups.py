"""A mixed model's groups: how much they differ, which stand out, and what knowing a row's group is worth."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from quasireport.families.mixed.effects import LevelEffects
from quasireport.language import Text, fixed, join, p_value, percent, significant, with_interval
from quasireport.report.layout.blocks import Cell, FigureBlock, TableBlock
from quasireport.report.plots.canvas import BLUE, GUIDE, Canvas
from quasireport.report.plots.plot import Plot
from quasireport.report.wording.study import Section

_MOST_PLOTTED, _MOST_LISTED = 120, 60


class GroupsSection(Section):
    def _groups(self, name: str) -> Text:
        term = next(level.term for level in self.model.estimator.levels if level.term.name == name)
        return join(map(self.names.brief, term.columns), " × ")

    def _term(self, level: LevelEffects, place: int) -> Text:
        return self.t("groups.slope" if place else "groups.intercept", name=self.names.brief(level.terms[place]))

    @property
    def summary(self) -> Text | None:
        """For the first page."""
        if not (levels := self.model.estimator.levels):
            return None
        t, shares = self.t, self.model.variance_components["share"].dropna()
        each = [
            t("groups.share", share=percent(share), n=len(level.labels), name=self._groups(level.term.name))
            for level, share in zip(levels[::-1], shares, strict=False)
        ]
        scores, response = self.study.validation.scores if self.study.validation else (), self.model.sample.response
        misses = [self.names.amount(response.name, score.mae) for score in scores if score.strategy == "known_group"]
        return t.sentences(
            t("groups.r2", marginal=percent(self.model.r2), conditional=percent(self.model.conditional_r2)),
            t("groups.shares", shares=t.list(each)),
            *(t("groups.held_out", error=miss) for miss in misses),
        )

    @property
    def variances(self) -> TableBlock:
        t, found, levels = self.t, self.model.variance_components, self.model.estimator.levels[::-1]
        rows: list[list[Cell]] = []
        for level in levels:
            rows.append([self._groups(level.term.name), len(level.labels), self._term(level, 0)])
            rows += [["", "", self._term(level, place)] for place in range(1, len(level.terms))]
        rows.append([t("groups.residual"), self.model.sample.size, ""])
        for row, (sd, correlation, share) in zip(rows, found[["sd", "correlation", "share"]].to_numpy(), strict=True):
            row += [significant(sd, 4) if sd else 0, None if np.isnan(correlation) else fixed(correlation, 2)]
            row.append(None if np.isnan(share) else percent(share))
        note = t.sentences(
            t("groups.variances_note", response=self.study.response),
            t("groups.at_zero") if (found["sd"] == 0).any() else None,
            t("groups.singular") if (found["correlation"].abs() > 0.9999).any() else None,
        )
        header = [f"groups.column.{key}" for key in ("level", "count", "term", "sd", "correlation", "share")]
        return self.tabulated("variances", "groups.variances", header, rows, note, sortable=False)

    def _varying(self) -> Iterator[tuple[LevelEffects, int]]:
        return ((level, int(i)) for level in self.model.estimator.levels[::-1] for i in np.flatnonzero(level.sd))

    @property
    def figure(self) -> FigureBlock | None:
        description, size = self.t("groups.plot_description"), (3.2, 1.9)
        draws = (partial(self._draw, *each) for each in self._varying())
        plots = [Plot(f"groups-{number}", self.t, draw, size, description) for number, draw in enumerate(draws)]
        many = any(len(level.labels) > _MOST_PLOTTED for level, _ in self._varying())
        caption = self.t.sentences(self.t("groups.caption"), self.t("groups.thinned") if many else None)
        return FigureBlock(plots, caption) if plots else None

    def _draw(self, level: LevelEffects, place: int, canvas: Canvas) -> None:
        order = np.argsort(level.effects[:, place])
        ranks = np.unique(np.linspace(0, len(order) - 1, _MOST_PLOTTED).round().astype(int))
        effects, margins = level.effects[order[ranks], place], level.half_widths[order[ranks], place]
        canvas.axes.axhline(0, **GUIDE)
        canvas.axes.vlines(ranks + 1, effects - margins, effects + margins, color=BLUE, alpha=0.35, lw=1)
        canvas.axes.plot(ranks + 1, effects, "o", color=BLUE, ms=2.5)
        canvas.axes.margins(0.09)
        canvas.finish(self.t("groups.rank", name=self._groups(level.term.name)), self._term(level, place))

    @property
    def within_between(self) -> TableBlock:
        rows: list[list[Cell]] = []
        for found in self.evidence.within_between:
            name = join([self.names.brief(found.variable), *filter(None, [found.level])], ": ")
            cells = (cell for own in (found.within, found.between) for cell in with_interval(own.estimate, *own[-2:]))
            rows.append([name, self._groups(found.groups), *cells, p_value(found.p)])
        level, within, between = (f"groups.column.{key}" for key in ("level", "within", "between"))
        header = ("predictor", level, within, "usual_interval", between, "usual_interval", "p")
        return self.tabulated("within-between", "groups.within", header, rows, self.t("groups.within_note"))

    @property
    def reference(self) -> list[TableBlock]:
        """What to add to the printed equation for each group, if they are few enough to list."""
        t, tables, groups = self.t, [], self.model.estimator.group_table
        for new, level in reversed(list(enumerate(self.model.estimator.levels))):
            if groups is None or len(level.labels) > _MOST_LISTED or not level.sd.any():
                continue
            name, factor, offset = self._groups(level.term.name), groups.factor[new], groups.offset[new]
            pairs = zip(level.labels, level.effects, strict=True)
            rows: list[list[Cell]] = [[":".join(label), *(significant(x, 5) for x in own)] for label, own in pairs]
            note = t.sentences(
                t("groups.effects_note"),
                t("groups.known_factor", factor=significant(factor, 5)) if factor != 1 else None,
                t("groups.known_offset", offset=significant(offset, 5)) if self.model.mean.offset else None,
            )
            header = [name, *(self._term(level, place) for place in range(len(level.terms)))]
            tables.append(TableBlock(f"group-effects-{new}", t("groups.effects", name=name), header, rows, note))
        return tables
