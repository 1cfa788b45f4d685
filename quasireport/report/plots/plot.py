"""A plot as a matplotlib figure or as repeatable SVG, in the document's style."""

import io
import re
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.text import Text as Label

from quasireport.language import Language, Text
from quasireport.report import fonts
from quasireport.report.plots.canvas import GREY, INK, TYPE_SIZE, Canvas

_TICKS = {"color": GREY, "labelcolor": INK, "labelsize": 7, "major.size": 2.5, "major.width": 0.6, "major.pad": 2}
_STYLE: dict[str, Any] = {
    **{f"{axis}tick.{key}": value for axis in "xy" for key, value in _TICKS.items()},
    "font.family": fonts.BUNDLED_FAMILY,
    "font.size": TYPE_SIZE,
    "text.color": INK,
    "text.parse_math": False,
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.6,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "lines.linewidth": 1.4,
    "legend.frameon": False,
    "legend.fontsize": 7,
    "legend.handlelength": 1.5,
    "legend.labelspacing": 0.35,
    "legend.borderaxespad": 0.2,
    "svg.fonttype": "none",
}

_PRINT_DPI = 300
# matplotlib's settings and fonts belong to the whole process, so one thread draws at a time.
_DRAWING = threading.RLock()


@contextmanager
def _styled(**more: Any) -> Iterator[None]:
    """The analyst's own matplotlib settings must not change the document, nor ours theirs."""
    with _DRAWING, matplotlib.rc_context(), warnings.catch_warnings():
        matplotlib.rcdefaults()
        matplotlib.rcParams.update(_STYLE | more)  # type: ignore[arg-type]
        # The text stays text, so the glyphs are the reader's. The PDF writer checks for them itself.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        yield


@dataclass(frozen=True, eq=False)
class Plot:
    """A figure that is drawn when first needed, and only once for all formats."""

    key: str
    t: Language
    draw: Callable[[Canvas], None]
    size: tuple[float, float]
    """In inches."""
    description: Text
    """What the plot shows, for a reader who cannot see it."""

    def new_figure(self) -> Figure:
        with _styled():
            figure = Figure(figsize=self.size)
            self.draw(Canvas(self.t, self.size, figure))
            return _with_fonts(figure)

    @cached_property
    def _figure(self) -> Figure:
        return self.new_figure()

    @cached_property
    def svg(self) -> str:
        """Safe to place in a page beside others: the ids that remain are salted with the key."""
        out, figure = io.StringIO(), self._figure
        no_metadata = dict.fromkeys(("Date", "Creator", "Format", "Type"))
        with _styled(**{"svg.hashsalt": self.key, "svg.image_inline": True}):
            figure.savefig(out, format="svg", dpi=170, metadata=no_metadata, transparent=True)
        svg = out.getvalue()
        svg = re.sub(r"<defs>\s*<style.*?</defs>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)
        svg = re.sub(r'<g id="[^"]*"', "<g", svg)
        return re.sub(r">\s+<", "><", svg.replace("<svg ", '<svg stroke-linejoin="round" ', 1))

    def png(self) -> bytes:
        """Sharp enough for print."""
        out, figure = io.BytesIO(), self._figure
        with _styled():
            fonts.require("".join(label.get_text() for label in figure.findobj(Label)), "the plots")
            figure.savefig(out, format="png", dpi=_PRINT_DPI, metadata={"Software": None})
        return out.getvalue()

    def position(self, x: float, y: float) -> tuple[float, float]:
        """Where a point of the data lies, in per cent of the figure from its left and its top."""
        figure = self._figure
        with _DRAWING:
            across, up = figure.transFigure.inverted().transform(figure.axes[0].transData.transform((x, y)))
        return round(100 * float(across), 3), round(100 * (1 - float(up)), 3)


def side_by_side(plots: Sequence[Plot]) -> Figure:
    """Plots of one size as a single figure."""
    width, height = plots[0].size
    with _styled():
        figure = Figure(figsize=(width * len(plots), height))
        for plot, part in zip(plots, figure.subfigures(1, len(plots), squeeze=False)[0], strict=True):
            plot.draw(Canvas(plot.t, plot.size, part))
        return _with_fonts(figure)


def _with_fonts(figure: Figure) -> Figure:
    labels = figure.findobj(Label)
    if others := fonts.coverage("".join(label.get_text() for label in labels)).fonts:
        for font in others:
            if font.family not in fontManager.get_font_names():
                fontManager.addfont(font.path)
        for label in labels:
            label.set_fontfamily([fonts.BUNDLED_FAMILY, *(font.family for font in others)])
    return figure
