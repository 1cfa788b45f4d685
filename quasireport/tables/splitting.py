"""Cutting lines of text into fields, and finding what separates them."""

import csv
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise, takewhile
from typing import NamedTuple

import numpy as np

from quasireport.errors import InputError
from quasireport.tables.grid import MAX_COLUMNS, Options, check_size
from quasireport.tables.header import Head

# In order of preference: a comma is the likeliest to turn up inside a field.
_SEPARATORS = "\t;|,"
_SAMPLE_CHARACTERS = 100_000
_DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\s*', re.IGNORECASE)


class _Score(NamedTuple):
    """The merits of a way of cutting lines, the weightiest first."""

    regular: bool = False  # most rows of numbers are of one length
    delimited: bool = False  # named, with numbers, and not by spaces, which also stand inside text
    named: bool = False  # a row of words is of that length
    even: bool = False  # no row of numbers is of another
    numbers: int = -1


@dataclass(frozen=True)
class Splitter:
    separator: str
    wide_gaps: bool = False  # one space is part of a field, and only more separate two
    starts: tuple[int, ...] = ()  # where the fields begin, in text of fixed widths

    def records(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        """The fields of each row, with the number of its first line."""
        if self.starts:
            spans = list(pairwise([*self.starts, None]))
            for number, line in enumerate(lines, 1):
                yield number, [line[start:end].strip() for start, end in spans]
            return
        held: list[str] = []
        separator = "\t" if self.wide_gaps else self.separator
        reader = csv.reader(self._prepared(lines, held), delimiter=separator, skipinitialspace=True)
        number = 1
        try:
            for row in reader:
                if len(held) > 1 or (row and row[-1].endswith(("\n", "\r"))):
                    # A quote left open would swallow rows, so a row of several lines must be well formed.
                    next(csv.reader(held, delimiter=separator, skipinitialspace=True, strict=True))
                yield number, [] if number == 1 and _DECLARATION.fullmatch(held[0]) else row
                number += len(held)
                held.clear()
        except csv.Error:
            raise InputError(
                f'Line {number:,} opens a quote (") that is not closed, or has a field of over '
                f"{csv.field_size_limit():,} characters. Close or remove the quote."
            ) from None

    def _prepared(self, lines: Iterable[str], held: list[str]) -> Iterator[str]:
        for line in lines:
            if self.wide_gaps:
                line = re.sub(r"\s{2,}", "\t", line.strip()) + "\n"
            elif self.separator == " ":
                line = line.strip().replace("\t", " ") + "\n"
            held.append(line)
            yield line


def find_splitter(lines: list[str], options: Options) -> Splitter:
    """The way of cutting the first lines that gives the most regular table."""
    declared = _DECLARATION.fullmatch(lines[0]) if lines else None
    separator = options.separator or (declared[1] if declared else None)
    if separator and separator != " ":
        return Splitter(separator)
    lines = lines[max(0, (options.header_row or 0) - 1) :]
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
    rows: list[list[str]] = []
    with suppress(InputError):  # The sample may end inside a quote. If the whole file does, reading it will say so.
        rows.extend(row for _, row in splitter.records(lines))
    if rows and splitter.separator != " " and min(map(len, rows[-3:])) > MAX_COLUMNS:
        check_size(0, len(rows[-1]))
    return Head(rows)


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
    head = _head(splitter, lines)
    # Numbers that share a field show that the text is not aligned after all.
    crowded = any(re.fullmatch(r"[-+\d.,eE]+( +[-+\d.,eE]+)+", cell) for row in head.rows for cell in row)
    return splitter if len(starts) > 1 and head.numeric.any() and not crowded else None
