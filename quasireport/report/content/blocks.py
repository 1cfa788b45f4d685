"""The blocks that sections are made of."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

from quasireport.report.language import Interval, Number, Text

if TYPE_CHECKING:
    from quasireport.report.plots.plot import Plot

Cell = Text | str | Number | Interval | int | None
Tone = Literal["serious", "caution", "note", "good"]


@dataclass(frozen=True)
class Table:
    key: str
    """Unique in the document."""
    title: Text
    header: Sequence[Text | str]
    rows: Sequence[Sequence[Cell]]
    note: Text | None = None
    marked_row: int | None = None
    marked_column: int | None = None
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


class Figure(NamedTuple):
    """One plot, or several under one caption."""

    plots: Sequence["Plot"]
    caption: Text


class Callout(NamedTuple):
    tone: Tone
    title: Text
    body: Text


class Fact(NamedTuple):
    """A term and its value: a headline figure, or an entry in a list of particulars."""

    term: Text
    value: Cell
