"""Survival curves by risk group, for a model of times to an event."""

from quasireport.language import Text
from quasireport.report.figures.curves import IN_A_ROW
from quasireport.report.plots.canvas import BLUE, GREEN, GUIDE, ORANGE, Canvas
from quasireport.report.plots.plot import Plot
from quasireport.report.wording.study import StudyResults

_GROUPS = {1: ("all",), 2: ("low", "high"), 3: ("low", "middle", "high")}
_STYLES = {"all": (BLUE, "-"), "low": (GREEN, "-."), "middle": (BLUE, "--"), "high": (ORANGE, "-")}


def survival_plots(study: StudyResults) -> list[tuple[Plot, Text]]:
    """By held-out risks, unless the model has so few distinct ones that the folds' differences would split them."""
    t, own, held = study.t, study.evidence.calibration, study.validation and study.validation.calibration
    if not (own and own.curves):
        return []
    curves = held.curves if held and len(own.curves) == len(_GROUPS) else own.curves
    response, horizon = study.sample.response.name, study.model.estimator.record()["horizon"]

    def draw(canvas: Canvas) -> None:
        for group, (_, times, shares) in zip(_GROUPS[len(curves)], curves, strict=True):
            color, dashes = _STYLES[group]
            (line,) = canvas.axes.step(times, [100 * share for share in shares], where="post", color=color, ls=dashes)
            canvas.key(line, t(f"survival.{group}"))
        canvas.axes.axvline(horizon, **GUIDE)
        canvas.axes.set_xlim(left=0)
        canvas.finish(study.names.axis(response), t("survival.axis"))

    caption = t.sentences(t("survival.caption"), None if curves is own.curves else t("survival.held_out"))
    return [(Plot("survival", t, draw, IN_A_ROW, caption), caption)]
