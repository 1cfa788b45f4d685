"""How contests, models and degree comparisons show themselves in a notebook. Nothing here resamples."""

from typing import TYPE_CHECKING

from quasireport.comparison.degrees import DegreeComparison
from quasireport.contest import Contest
from quasireport.evidence import assess
from quasireport.language import Language
from quasireport.models.model import Model
from quasireport.report.figures import degrees
from quasireport.report.layout.builder import document_of
from quasireport.report.options import parse_options
from quasireport.report.plots.plot import side_by_side
from quasireport.report.sections.review import sections_of
from quasireport.report.writers import html

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def summary_html(source: Contest | Model) -> str:
    """The equation, with the front of a contest or the coefficients of a model."""
    content = sections_of(assess(source, quick=True), parse_options())
    return html.write(document_of(content, ["notebook"], folder=""), "notebook.html.j2").decode()


def degrees_figure(comparison: DegreeComparison, lang: str = "en") -> "Figure":
    return side_by_side(degrees.degrees_figure(comparison, Language(parse_options(lang=lang).lang)).plots)
