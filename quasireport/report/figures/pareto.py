"""Accuracy against what it costs, with the Pareto front: for the shortlist, and for the models of a comparison."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from quasireport.arrays import Floats, Ints, undominated
from quasireport.language import Language, as_typed, r_squared
from quasireport.report.layout.blocks import Explorer, FigureBlock
from quasireport.report.plots.canvas import BLUE, GREEN, GREY, MOST_POINTS, ORANGE, PALE, SKY, Canvas
from quasireport.report.plots.plot import Plot
from quasireport.report.wording.explorer import stops
from quasireport.report.wording.shortlist import SIDE_BY_SIDE, ShortlistWords

# Against L, poor models are cut off where they would squeeze the front into less than this share of the height.
_FRONT_SHARE = 0.6
_AXES = {"terms": ("lengths", "shortlist.terms_axis"), "nonlinearity": ("pareto", "plot.nonlinearity")}


def shortlist_figure(words: ShortlistWords) -> FigureBlock:
    """Two views: R² against the number of terms, and against L."""
    t, listed, r2 = words.t, words.listed, words.listed.r2
    plots, points, absent = [], [], False
    for view, costs in listed.views.items():
        shown = np.flatnonzero(np.isfinite(costs) & np.isfinite(r2))
        shown = shown[np.lexsort((r2[shown], costs[shown]))]
        front = shown[undominated(costs[shown], r2[shown])]
        kept = r2[[*front, *(entry.number - 1 for entry in words.having("chosen", "linear", "challenger"))]]
        squeezed = view == "nonlinearity" and np.ptp(kept) > 1e-9
        shown = shown[r2[shown] >= (floor := kept.max() - np.ptp(kept) / _FRONT_SHARE if squeezed else -math.inf)]
        absent |= len(shown) < len(r2)
        key, axis = _AXES[view]
        ends = {"first": r_squared(r2[front[0]], 4), "last": r_squared(r2[front[-1]], 4)}
        description = t("shortlist.description", axis=t(axis), **ends)
        plots.append(Plot(key, t, partial(_draw, words, view, shown, front, floor), (3.15, 2.4), description))
        points.append([(int(at), float(costs[at]), float(r2[at])) for at in shown])
    caption = t.sentences(
        t("shortlist.caption"),
        t("shortlist.cloud") if listed.has_cloud else None,
        t("shortlist.absent") if absent else None,
    )
    return FigureBlock(plots, caption, explorer=Explorer(stops(words), words.chosen.number - 1, points))


def _draw(words: ShortlistWords, view: str, shown: Ints, front: Ints, floor: float, canvas: Canvas) -> None:
    t, study, listed, axes = words.t, words.study, words.listed, canvas.axes
    x, y, own = listed.views[view], listed.r2, words.chosen.number - 1
    size = 4.5 if len(shown) < 25 else 3.4
    if view == "nonlinearity" and listed.has_cloud:
        cloud = listed.front.cloud(MOST_POINTS, study.evidence.seed)
        cloud = cloud[cloud["r2"] >= floor]
        canvas.scatter(cloud["nonlinearity"].to_numpy(), cloud["r2"].to_numpy(), PALE)
    axes.step([*x[front], x[shown].max()], [*y[front], y[front[-1]]], where="post", color=BLUE, lw=1, zorder=2)
    behind = np.setdiff1d(shown, front)
    axes.plot(x[behind], y[behind], "o", color=SKY, ms=size, mew=0, zorder=2)
    (dots,) = axes.plot(x[front], y[front], "o", color=BLUE, ms=size, mew=0, zorder=3)
    (star,) = axes.plot(x[own], y[own], "*", color=ORANGE, ms=12, mec="white", mew=0.6, zorder=5)
    rivals = [entry.number - 1 for entry in words.having("challenger")]
    (squares,) = axes.plot(x[rivals], y[rivals], "s", color=GREEN, ms=5, mew=0, zorder=4)
    if view == "terms":
        canvas.key(star, t("shortlist.role.chosen"))
        canvas.key(dots, t("plot.front"))
    elif rivals:
        canvas.key(squares, t("plot.challengers"))
    if view == "nonlinearity" and study.evidence.ceiling is not None:
        line = axes.axvline(study.evidence.ceiling, color=GREY, lw=0.8, ls=(0, (4, 3)))
        canvas.key(line, t("plot.ceiling", ceiling=as_typed(study.evidence.ceiling)))
    elif view == "nonlinearity":  # the two views have legends of one height
        canvas.key(dots, t("plot.front"))
    axes.margins(0.07, 0.12)
    for entry in words.having(*SIDE_BY_SIDE, "challenger"):
        if (at := entry.number - 1) in shown:
            above = at in front and (at != own or "most_accurate" in entry.roles)
            canvas.note(str(entry.number), (x[at], y[at]), (0, 9) if above else (9, -6), ha="center")
    few = view == "terms" and np.ptp(x) < 4
    canvas.finish(t(_AXES[view][1]), study.r2_label, whole_x=view == "terms", x_values=np.unique(x) if few else None)


def rivals_figure(t: Language, numbers: Sequence[int], nonlinearity: Floats, r2: Floats) -> FigureBlock | None:
    """The best model comes first."""
    known = np.isfinite(nonlinearity) & np.isfinite(r2)
    if known.sum() < 2:
        return None
    x, y = nonlinearity[known], r2[known]
    front = undominated(x, y)

    def draw(canvas: Canvas) -> None:
        axes = canvas.axes
        (steps,) = axes.step([*x[front], x.max()], [*y[front], y.max()], where="post", color=BLUE, lw=1, zorder=2)
        if known[0]:
            (star,) = axes.plot(x[0], y[0], "*", color=BLUE, ms=13, mec="white", mew=0.6, zorder=5)
            canvas.key(star, t("ranking.plot.best"))
        canvas.key(steps, t("plot.front"))
        axes.margins(0.08, 0.15)
        canvas.name_rows(x, y, np.array(numbers)[known].astype(str).tolist())
        canvas.finish(t("plot.nonlinearity"), t("criterion.r2"))

    absent = t.list(map(str, np.array(numbers)[~known]), 8)
    caption = t.sentences(t("ranking.plot.caption"), t("ranking.plot.absent", numbers=absent) if absent else None)
    return FigureBlock([Plot("rivals", t, draw, (3.7, 2.75), t("ranking.plot.caption"))], caption)
