"""Accuracy against nonlinearity, with the Pareto front: for a contest, and for the models of a comparison."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.lines import Line2D

from quasireport.arrays import Floats, undominated
from quasireport.language import Language, as_typed, fixed, r_squared
from quasireport.report.content.blocks import FigureBlock
from quasireport.report.content.study import StudyResults
from quasireport.report.plots.canvas import BLUE, GREEN, GREY, INK, MOST_POINTS, ORANGE, Canvas
from quasireport.report.plots.plot import Plot

# Poor models are cut off where they would squeeze the front into less than this share of the height.
_FRONT_SHARE = 0.25


def pareto_figure(study: StudyResults) -> FigureBlock:
    t, contest, chosen = study.t, study.contest, study.contestant
    assert contest is not None
    front = np.array([(model.nonlinearity, model.r2) for model in study.front.models]).T
    cloud = study.front.cloud(MOST_POINTS, study.evidence.seed)
    rivals = {n: m for n, m in enumerate(study.evidence.challengers, 1) if not math.isnan(m.nonlinearity)}
    rivals = {n: m for n, m in rivals.items() if m.sample.response == chosen.sample.response}
    marked = [*front[1], chosen.centred_r2, *(model.centred_r2 for model in rivals.values())]
    floor = max(marked) - np.ptp(marked) / _FRONT_SHARE if np.ptp(marked) > 1e-9 else -math.inf
    shown = cloud[cloud["r2"] >= floor]
    sampled = contest.models > MOST_POINTS

    def draw(canvas: Canvas) -> None:
        axes = canvas.axes
        canvas.scatter(shown["nonlinearity"].to_numpy(), shown["r2"].to_numpy())
        axes.step(*front, where="post", color=BLUE, lw=1, zorder=2)
        (points,) = axes.plot(*front, "o", color=BLUE, ms=4.5 if front.shape[1] < 25 else 3, mew=0, zorder=3)
        (star,) = axes.plot(
            chosen.nonlinearity, chosen.centred_r2, "*", color=ORANGE, ms=13, mec="white", mew=0.6, zorder=5
        )
        canvas.key(star, study.role)
        canvas.key(points, t("plot.front"))
        canvas.key(
            Line2D([], [], ls="", marker="o", ms=3.5, mew=0, color=GREY),
            t("plot.sampled_models" if sampled else "plot.other_models"),
        )
        for position, (number, model) in enumerate(rivals.items()):
            (mark,) = axes.plot(model.nonlinearity, model.centred_r2, "s", color=GREEN, ms=5, mew=0, zorder=4)
            canvas.note(str(number), (model.nonlinearity, model.centred_r2), (-5, 0), ha="right")
            if position == 0:
                canvas.key(mark, t("plot.challengers"))
        if study.front.linear.formula == study.front.models[0].formula:
            canvas.note(t("role.linear"), (0, study.front.linear.r2), (0, -10), color=INK)
        if study.ceiling is not None:
            line = axes.axvline(study.ceiling, color=GREY, lw=0.8, ls=(0, (4, 3)))
            canvas.key(line, t("plot.ceiling", ceiling=as_typed(study.ceiling)))
        axes.margins(0.05, 0.13)
        canvas.finish(t("plot.nonlinearity"), study.r2_label)

    description = t(
        "plot.pareto_description",
        first=r_squared(front[1][0]),
        last=r_squared(front[1][-1]),
        most=fixed(front[0][-1], 3),
        r2=r_squared(chosen.centred_r2),
        nonlinearity=fixed(chosen.nonlinearity, 3),
    )
    caption = t.sentences(
        t("plot.pareto_caption" if study.front.exact else "plot.pareto_unproven"),
        t("plot.pareto_sampled", n=len(cloud)) if sampled else None,
        t("plot.pareto_cut", n=len(cloud) - len(shown)) if len(shown) < len(cloud) else None,
        t("plot.pareto_no_curve") if len(rivals) < len(contest.challengers) else None,
    )
    return FigureBlock([Plot("pareto", t, draw, (4.2, 2.5), description)], caption)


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
