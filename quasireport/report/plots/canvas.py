"""What plots draw on: the colours, and axes that lay out their own labels, ticks and legend."""

import math
import re
import textwrap
import unicodedata
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, SubFigure
from matplotlib.ticker import FixedLocator, MaxNLocator

from quasireport.arrays import Floats
from quasireport.language import Language, Number, Text, fixed, significant, within
from quasireport.language.text import printable

# Okabe and Ito's colours, which stay distinct under every common colour blindness.
BLUE, ORANGE, GREEN, PINK, SKY, YELLOW = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#56B4E9", "#E69F00"
INK, GREY, PALE = "#1f2933", "#7b8794", "#c5ccd3"
GUIDE: dict[str, Any] = {"color": INK, "lw": 0.7, "ls": (0, (4, 3)), "zorder": 2}

MOST_POINTS = 2000
"""A scatter of more rows than this is thinned."""
_MOST_VECTOR_POINTS = 300
TYPE_SIZE = 7.5
_CHARACTER = 0.6 * TYPE_SIZE / 72
_LINE = 1.3 * TYPE_SIZE / 72
# A label breaks at a space, after an underscore, a slash or a hyphen, or between the words of a name in camel case.
_BREAKS = re.compile(r"(\s+|(?<=\w[_/-])|(?<=[a-z])(?=[A-Z]))")


class Canvas:
    """A figure being drawn. Margins are worked out from the labels, which is far quicker than a layout pass."""

    def __init__(self, t: Language, size: tuple[float, float], figure: Figure | SubFigure) -> None:
        self.t, self._size = t, size
        self.axes: Axes = figure.add_axes((0, 0, 1, 1))
        self._keys: list[tuple[Any, str]] = []

    def logarithmic(self, *, x: bool = False, y: bool = False) -> None:
        """Call it before drawing. The ticks are still labelled with the values themselves."""
        if x:
            self.axes.set_xscale("log", nonpositive="mask")
        if y:
            self.axes.set_yscale("log", nonpositive="mask")
        self.axes.minorticks_off()

    def scatter(self, x: Floats, y: Floats, color: str = GREY) -> None:
        count = len(x)
        size, alpha = (3.6, 0.8) if count <= 100 else (2.6, 0.5) if count <= 600 else (2.0, 0.35)
        raster = count > _MOST_VECTOR_POINTS
        self.axes.plot(x, y, "o", ms=size, mew=0, color=color, alpha=alpha, zorder=1, rasterized=raster)

    def name_rows(self, x: Floats, y: Floats, rows: Sequence[str], *, leftwards: bool = False) -> None:
        """Mark a few rows and write their names beside them. Rows that nearly coincide share a label."""
        self.axes.plot(x, y, "D", ms=4, mew=0, color=ORANGE, zorder=4)
        self.axes.autoscale_view()
        share = (self.axes.transData - self.axes.transAxes).transform
        labels: dict[tuple[float, float], list[str]] = {}
        for a, b, row in zip(x, y, rows, strict=True):
            near = (p for p in labels if (np.abs(share(p) - share((a, b))) < (1 / 7, 1 / 11)).all())
            labels.setdefault(next(near, (a, b)), []).append(row)
        for point, numbers in labels.items():
            side = -1 if leftwards or share(point)[0] > 0.5 else 1
            text = textwrap.shorten(", ".join(numbers), 30, placeholder="…")
            self.note(text, point, (5 * side, 5), color=ORANGE, ha="left" if side > 0 else "right")

    def hold_height(self, curves: Sequence[Floats]) -> None:
        """Fix the vertical range. It widens for these curves, but they must not flatten what is drawn already."""
        self.axes.autoscale_view()
        scale = self.axes.yaxis.get_transform()
        bottom, top = scale.transform(np.array(self.axes.get_ylim()))
        for heights in (scale.transform(curve[np.isfinite(curve)]) for curve in curves):
            reach, margin = 0.6 * (top - bottom), 0.05 * (top - bottom)
            bottom = max(min(bottom, heights.min(initial=top) - margin), bottom - reach)
            top = min(max(top, heights.max(initial=bottom) + margin), top + reach)
        self.axes.set_ylim(*scale.inverted().transform(np.array([bottom, top])))

    def note(self, text: Text | str, at: tuple[float, float], offset: tuple[float, float], **style: Any) -> None:
        style = {"va": "center", "fontsize": 7, "zorder": 6, **style}
        self.axes.annotate(printable(str(text)), at, offset, textcoords="offset points", annotation_clip=False, **style)

    def key(self, artist: Any, label: Text | str) -> None:
        self._keys.append((artist, printable(str(label))))

    def finish(
        self,
        x_label: Text | str,
        y_label: Text | str = "",
        *,
        categories: Sequence[Text | str] = (),
        whole_x: bool = False,
        x_values: Floats | None = None,
    ) -> None:
        """Label the axes and fix the margins. `categories` name the positions 0, 1, … from the top.

        `x_values` are the only ones to get a tick.
        """
        (width, height), axes = self._size, self.axes
        if categories:
            lines = 2 if height - 0.6 >= 2 * _LINE * len(categories) else 1
            y_ticks = [_wrapped(label, 0.36 * width, lines=lines) for label in categories]
            axes.set_ylim(len(categories) - 0.4, -0.6)
            axes.tick_params(axis="y", length=0, pad=4)
            y_places: Sequence[float] = range(len(categories))
        else:
            y_places, y_ticks = self._ticks(axes.yaxis, 6, whole=False)
        x_places, x_ticks = self._ticks(axes.xaxis, int(width * 2), whole=whole_x)
        if max(map(text_width, x_ticks)) * len(x_ticks) > 0.6 * width:
            x_places, x_ticks = self._ticks(axes.xaxis, 3, whole=whole_x)
        if x_values is not None:
            x_places = x_values.tolist()
            x_ticks = [self.t.number(within(value, x_places[0], x_places[-1])) for value in x_places]
        x_text, y_text = _wrapped(x_label, width - 0.7, lines=3), _wrapped(y_label, height - 0.55, lines=2)
        tick_room = max(map(text_width, y_ticks), default=0) + 0.1
        left = tick_room + _height(y_text) + 0.05
        bottom, top, right = 0.25 + _height(x_text), 0.08, max(0.08, text_width(x_ticks[-1]) / 2)
        if self._keys:
            top += self._legend(left)
        wide, high = width - left - right, height - bottom - top
        step = self._tick_step(x_places, x_ticks, wide)
        for axis, places, labels in ((axes.xaxis, x_places[::step], x_ticks[::step]), (axes.yaxis, y_places, y_ticks)):
            axis.set_major_locator(FixedLocator(places))
            axis.set_ticklabels(labels)
        axes.set_position((left / width, bottom / height, wide / width, high / height))
        axes.set_xlabel(x_text)
        axes.set_ylabel(y_text)
        axes.xaxis.set_label_coords(0.5, -0.21 / high)
        axes.yaxis.set_label_coords(-tick_room / wide, 0.5)
        axes.set_title("", y=1)  # a fixed place, or matplotlib measures every tick to find one

    def _tick_step(self, places: Sequence[float], labels: Sequence[str], inches: float) -> int:
        """How many ticks apart the labels must stand to clear each other. A logarithmic axis crowds them unevenly."""
        low, high, *scaled = self.axes.xaxis.get_transform().transform(np.array([*self.axes.get_xlim(), *places]))
        centres, halves = np.array(scaled) * inches / (high - low), np.array([*map(text_width, labels)]) / 2 + 0.02
        starts, ends = centres - halves, centres + halves
        return next((n for n in range(1, len(places)) if (ends[::n][:-1] <= starts[::n][1:]).all()), 1)

    def _legend(self, left: float) -> float:
        """Returns the room that the legend takes above the axes."""
        artists, labels = zip(*self._keys, strict=True)
        columns = max(1, min(len(labels), int((self._size[0] - left) / (max(map(text_width, labels)) * 0.9 + 0.28))))
        self.axes.legend(
            artists,
            labels,
            loc="lower left",
            bbox_to_anchor=(0, 1),
            ncols=columns,
            borderpad=0,
            columnspacing=1,
            handletextpad=0.5,
        )
        return -(-len(labels) // columns) * 0.135

    def _ticks(self, axis: Any, most: int, *, whole: bool) -> tuple[list[float], list[str]]:
        limit = self.axes.set_xlim if axis is self.axes.xaxis else self.axes.set_ylim
        low, high = limit(auto=None)
        if high - low < 1e-12 * abs(high):  # values that differ only by rounding
            low, high = limit(low - 0.1 * abs(high), high + 0.1 * abs(high))
        if axis.get_scale() == "log" and high >= 10 * low:  # over a narrower range, even steps serve better
            values, numbers = _round_ratios(low, high, most)
        else:
            values, numbers = _round_steps(low, high, most, whole)
        return values, [self.t.number(number) for number in numbers]


def _round_steps(low: float, high: float, most: int, whole: bool) -> tuple[list[float], list[Number]]:
    values = np.asarray(MaxNLocator(most, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=3).tick_values(low, high))
    step = values[1] - values[0]
    values = np.where(np.abs(values) < 1e-6 * step, 0, values)[(values >= low) & (values <= high)]
    place = int(np.floor(np.log10(step) + 1e-9))
    digits = int(np.log10(max(abs(low), abs(high), step) / 10.0**place)) + 1
    plain = -6 < place < 0
    return values.tolist(), [fixed(v, -place) if plain else significant(v, digits, trim=True) for v in values]


def _round_ratios(low: float, high: float, most: int) -> tuple[list[float], list[Number]]:
    powers = range(math.floor(math.log10(low)), math.ceil(math.log10(high)) + 1)
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        values = [value for p in powers for m in multiples if low <= (value := float(f"{m}e{p}")) <= high]
        if len(values) <= most + 1:
            break
    values = values[:: math.ceil(len(values) / (most + 1))]
    return values, [significant(value, 1) for value in values]


def text_width(text: str) -> float:
    """Roughly, in inches."""
    lines = text.split("\n")
    return _CHARACTER * max(sum(1.7 if unicodedata.east_asian_width(c) in "WF" else 1 for c in line) for line in lines)


def _height(text: str) -> float:
    return _LINE * (text.count("\n") + 1) if text else 0.0


def _wrapped(label: Text | str, inches: float, *, lines: int) -> str:
    text = printable(str(label))
    if text_width(text) <= inches:
        return text
    room = max(int(len(text) * inches / text_width(text)), 4)
    if lines == 1:  # cut within a word, or names that share their first word would look alike
        return text[: room - 1] + "…"
    wrapper = textwrap.TextWrapper(room, max_lines=lines, placeholder="…")
    wrapper.wordsep_re = _BREAKS
    return wrapper.fill(text)
