"""The blocks that sections are made of. They hold words, numbers and plots, and know nothing of models or formats."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from quasireport.language import Interval, Number, Text

if TYPE_CHECKING:
    from quasireport.report.plots.plot import Plot

Cell = Text | str | Number | Interval | int | None
Tone = Literal["serious", "caution", "note", "good"]
VERDICT_TONES: dict[str, Tone] = {"passed": "good", "reservations": "caution", "do_not_use": "serious"}


class Callout(NamedTuple):
    tone: Tone
    title: Text
    body: Text


class Fact(NamedTuple):
    """A term and its value: a headline figure, or an entry in a list of particulars."""

    term: Text
    value: Cell


class Block(NamedTuple):
    """One call on `m` in a section's template. Each format writes it with its own macro of the same name.

    `BlockBuilder` has the names and their arguments. 'markup' is what a template holds outside its calls: its own
    characters as strings, and values as text.
    """

    macro: str
    arguments: tuple[Any, ...]


@dataclass(frozen=True)
class TableBlock:
    key: str
    """A link to the table names 'table:KEY'."""
    title: Text
    header: Sequence[Text | str]
    rows: Sequence[Sequence[Cell]]
    note: Text | None = None
    marked_row: int | None = None
    sortable: bool = True

    def __bool__(self) -> bool:
        return bool(self.rows)

    @property
    def numeric(self) -> list[bool]:
        """For each column, whether it holds numbers."""
        return [
            all(cell is None for cell in column) or any(isinstance(cell, Number | Interval | int) for cell in column)
            for column in self.columns
        ]

    @property
    def columns(self) -> list[tuple[Cell, ...]]:
        return list(zip(*self.rows, strict=True))

    @staticmethod
    def sort_key(cell: Cell) -> str:
        """The cell's number as JavaScript reads it, or nothing."""
        cell = cell.low if isinstance(cell, Interval) else cell
        if isinstance(cell, Number):
            return f"{cell.value:.10g}".replace("inf", "Infinity")
        return str(cell) if isinstance(cell, int) else ""


class Stop(NamedTuple):
    """A model that the reader can choose, and what is then shown."""

    title: Text
    summary: Text
    nonlinearity: float | None
    """Its L, if a ceiling δ can select it."""
    blocks: Sequence[Block]


class Explorer(NamedTuple):
    stops: Sequence[Stop]
    start: int
    """The stop of the model under review."""
    points: Sequence[Sequence[tuple[int, float, float]]]
    """For each plot, from left to right: a stop, and where it is drawn."""


@dataclass(frozen=True)
class FigureBlock:
    """One plot, or several under one caption. A link to it names 'figure:' and the key of any of its plots."""

    plots: Sequence["Plot"]
    caption: Text
    in_row: bool = False
    """Whether the plots share one line, shrunk if need be."""
    explorer: Explorer | None = None

    @property
    def across(self) -> int:
        """How many plots stand side by side on paper."""
        if self.in_row or len(self.plots) == 1:
            return len(self.plots)
        return 2 if self.plots[0].size[0] > 2.5 else 3
