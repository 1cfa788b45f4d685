"""Finding what separates the fields of a text file."""

import re
from contextlib import suppress
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from quasireport.errors import InputError
from quasireport.tables.fields import Splitter
from quasireport.tables.header import Head

# In order of preference: a comma is the likeliest to turn up inside a field.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 100_000


class _Score(NamedTuple):
    """The merits of a way of cutting lines, the weightiest first."""

    regular: bool = False  # most rows of numbers are of one length
    delimited: bool = False  # named, with numbers, and not by spaces, which also stand inside text
    named: bool = False  # a row of words is of that length
    even: bool = False  # no row of numbers is of another
    numbers: int = -1


def find_splitter(lines: list[str], separator: str | None) -> Splitter:
    """The way of cutting the first lines that gives the most regular table."""
    if separator and separator != " ":
        return Splitter(separator)
    sizes = accumulate(map(len, lines))
    lines = lines[: max(5, len(list(takewhile(lambda size: size < _SAMPLE_CHARACTERS, sizes))))]
    sample = "".join(lines)
    candidates = [Splitter(mark) for mark in _SEPARATORS if mark in sample and not separator]
    if separator or " " in sample:
        candidates += [Splitter(" "), Splitter(" ", wide_gaps=True)]
    scores = {splitter: _score(splitter, lines) for splitter in candidates}
    best = max(scores, key=lambda splitter: scores[splitter], default=Splitter(","))
    score = scores.get(best, _Score())
    if not separator and not score.named and _is_one_column(lines):
        return Splitter(next((mark for mark in ";|\t," if mark not in sample), ";"))
    if score.regular and (score.even or best.separator != " "):
        return best
    only_words = best.separator == " " and not (score.regular or separator)
    return _fixed_widths(lines) or (Splitter(",") if only_words else best)


def _head(splitter: Splitter, lines: list[str]) -> Head:
    with suppress(InputError):  # too many columns: if this way is chosen all the same, reading will say so
        return Head(splitter.rows("".join(lines)))
    return Head([])


def _score(splitter: Splitter, lines: list[str]) -> _Score:
    head = _head(splitter, lines)
    spaced, numbers = splitter.separator == " ", int(head.is_number.sum())
    if head.width < 2 or (spaced and not numbers):
        return _Score()
    wordy = 2 * head.words > (head.numbers if spaced else 0)
    tops = np.flatnonzero(head.wide & wordy) if numbers else head.occupied[:1]
    lengths = {len(head.rows[row]) - (spaced and head.rows[row][0] == "#") for row in tops}
    # R leaves out the name of the column of row names, and a header may lack or add a trailing separator.
    named = not lengths.isdisjoint(range(head.width - 1, head.width + 2 - spaced))
    even = head.regularity == 1 and (head.width in lengths or not lengths or not spaced)
    # Commas that stand between digits even in the would-be header are decimal marks.
    halved = all(re.search(r"\d,\d", splitter.separator.join(head.rows[row])) for row in tops)
    delimited = named and numbers > 0 and not spaced and not (halved and splitter.separator == ",")
    return _Score(bool(head.regularity >= 0.5), delimited, named, bool(even), numbers)


def _is_one_column(lines: list[str]) -> bool:
    """Whether every line under the first is a single number, as 1,5 and 1 234 are."""
    head = Head([[line] for line in lines if line.strip()])
    named = head.words[:1].any() and any(map(str.isalpha, head.rows[0][0]))
    return bool(named and head.numbers[1:].any() and not head.words[1:].any())


def _fixed_widths(lines: list[str]) -> Splitter | None:
    """Fields between the gutters that run through all lines, so that a cell may be empty or hold spaces."""
    lines = [line.rstrip() for line in lines if line.strip()]
    if len(lines) < 3 or any("\t" in line or '"' in line for line in lines):
        return None
    width = max(map(len, lines))
    ink = np.array([line.ljust(width) for line in lines]).view(np.uint32).reshape(len(lines), width) != ord(" ")
    edges = np.flatnonzero(np.diff(ink.any(axis=0), prepend=False, append=False)).reshape(-1, 2)
    starts = [0]
    for (_, previous), (start, end) in pairwise(edges):
        # Without a name or without data, a stretch is the rest of its neighbour.
        open_name = not ink[1:, starts[-1] : previous].any()
        if ink[0, start:end].any() and not open_name and (ink[1:, start:end].any() or start - previous > 1):
            starts.append(int(previous) + 1)
    splitter = Splitter(" ", starts=tuple(starts))
    head = _head(splitter, [line + "\n" for line in lines])
    # Numbers that share a field show that the text is not aligned after all.
    crowded = any(re.fullmatch(r"[-+\d.,eE]+( +[-+\d.,eE]+)+", cell) for row in head.rows for cell in row)
    return splitter if len(starts) > 1 and head.numeric.any() and not crowded else None
