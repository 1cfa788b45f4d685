"""Paragraphs and tables at a terminal: at home in 80 columns, and plain when piped."""

import textwrap
from collections.abc import Iterable, Sequence

from rich import box
from rich.cells import cell_len
from rich.console import Console
from rich.table import Table
from rich.text import Text

from quasireport.cli.text import printable

_LONGEST_NUMBER = 16


def _console() -> Console:
    return Console(markup=False, highlight=False, emoji=False)


def say(text: object = "", *, style: str = "", wrap: bool = True) -> None:
    console, line = _console(), printable(text)
    if wrap:
        indent = "  " * line.startswith("- ")
        line = textwrap.fill(
            line, console.width, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
        )
    console.print(Text(line, style=style), soft_wrap=True)


def tabulate(headers: Sequence[str], rows: Iterable[Sequence[str]], *, text: Sequence[int], bold: int = -1) -> None:
    """Columns in `text` hold names and fold when space is short. Numbers never do: the table overflows instead."""
    console, cells = _console(), [[printable(cell) for cell in row] for row in rows]
    columns = list(zip(headers, *cells, strict=True))
    widths = [max(map(cell_len, column)) for column in columns]
    least = {at: min(max(map(cell_len, ["", *" ".join(columns[at]).split()])), _LONGEST_NUMBER) for at in text}
    gaps = (3 if console.is_terminal else 2) * (len(columns) - 1)
    while sum(widths) + gaps > console.width and (spare := [at for at in text if widths[at] > least[at]]):
        widths[max(spare, key=widths.__getitem__)] -= 1
    console.size = sum(widths) + gaps, console.height
    table = Table(box=box.SIMPLE_HEAD if console.is_terminal else None, pad_edge=False, show_edge=False)
    for position, (header, width) in enumerate(zip(headers, widths, strict=True)):
        table.add_column(header, justify="left" if position in text else "right", overflow="fold", width=width)
    for position, row in enumerate(cells):
        table.add_row(*map(Text, row), style="bold" if position == bold else None)
    console.print()
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()), flush=True)
