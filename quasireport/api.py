"""The entry points for modelling, and the only place that knows of notebooks."""

from typing import Any

from quasireport import display
from quasireport.comparison.degrees import DegreeComparison, compare_degrees
from quasireport.contest import Contest, compete
from quasireport.formulas.fitting import fit
from quasireport.models.model import Model
from quasireport.ranking import compare

__all__ = ["Contest", "Model", "compare", "compare_degrees", "compete", "fit"]


@display.html.register(Contest)
@display.html.register(Model)
def _summary(subject: Contest | Model) -> str:
    from quasireport.report.notebook import summary_html

    return summary_html(subject)


@display.figure.register
def _degrees(comparison: DegreeComparison, lang: str) -> Any:
    from quasireport.report.notebook import degrees_figure

    return degrees_figure(comparison, lang)
