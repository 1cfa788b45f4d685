"""The gains curve of a yes/no response."""

from collections.abc import Sequence

from quasireport.evidence.resampling.gains import Cutoff
from quasireport.language import Language, percent
from quasireport.report.plots.canvas import BLUE, GUIDE, Canvas
from quasireport.report.plots.plot import Plot


def gains_plot(t: Language, gains: Sequence[Cutoff], marked: Sequence[Cutoff], size: tuple[float, float]) -> Plot:
    def points(cutoffs: Sequence[Cutoff]) -> tuple[list[float], list[float]]:
        return [100 * each.flagged for each in cutoffs], [100 * each.caught for each in cutoffs]

    def draw(canvas: Canvas) -> None:
        canvas.axes.plot([0, 100], [0, 100], **GUIDE)
        canvas.axes.plot(*points([Cutoff(0, 1, 0, 0), *gains]), color=BLUE)
        canvas.axes.plot(*points(marked), "o", color=BLUE, ms=4, mec="white", mew=0.5)
        canvas.axes.margins(0.03)
        canvas.finish(t("gains.axis.flagged"), t("gains.axis.caught"))

    last = marked[-1]
    description = t("gains.description", flagged=percent(last.flagged), caught=percent(last.caught))
    return Plot("gains", t, draw, size, description)
