"""The groups that get random effects: as the analyst names them, and as the rows fall into them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.errors import InputError, quoted
from quasireport.sample.table import Table

if TYPE_CHECKING:
    from quasireport.sample.sample import Sample

_TREATMENTS = 8


class RandomTerm(NamedTuple):
    """An intercept, and any slopes, that vary among the groups of rows with equal values in all the `columns`."""

    columns: tuple[str, ...]
    slopes: tuple[str, ...] = ()

    @property
    def name(self) -> str:
        return ":".join(self.columns)

    @property
    def text(self) -> str:
        """As a formula has it."""
        slopes, columns = ([x if x.isidentifier() else f"Q({x!r})" for x in names] for names in self[::-1])
        return f"({' + '.join(slopes) or 1} | {':'.join(columns)})"


@dataclass(frozen=True, eq=False)
class Grouping:
    """One level of groups. A tuple of them starts with the innermost."""

    term: RandomTerm
    codes: Ints
    """Each row's group, from 0."""
    labels: Any
    """An array of texts, with a row for each group and a column for each of the term's."""
    values: Floats
    """Z: a column of ones, and one for each slope."""

    def __len__(self) -> int:
        return len(self.labels)

    def take(self, positions: Ints) -> "Grouping":
        present, codes = np.unique(self.codes[positions], return_inverse=True)
        return Grouping(self.term, codes, self.labels[present], self.values[positions])

    def parents(self, codes: Ints) -> Ints:
        """For each group, the code that one of its rows has."""
        parents = np.empty(len(self), np.int64)
        parents[self.codes] = codes
        return parents

    def lies_within(self, codes: Ints) -> bool:
        return np.array_equal(self.parents(codes)[self.codes], codes)


def random_terms(table: Table, groups: Sequence[str], slopes: Sequence[str]) -> tuple[RandomTerm, ...]:
    """From the options. As in a formula, a:b is each b within an a, and a/b is both a and a:b."""
    if slopes and not groups:
        raise InputError("A random slope varies among groups. Name their column with --random.")
    levels: list[list[str]] = []
    for text in groups:
        nested = [text] if table.has(text) else text.split("/")
        parts = [[part] if table.has(part) else part.split(":") for part in nested]
        levels += [[name for part in parts[: depth + 1] for name in part] for depth in range(len(parts))]
    terms = [RandomTerm(tuple(map(table.find, columns))) for columns in levels]
    return tuple([terms[0]._replace(slopes=tuple(map(table.find, slopes))), *terms[1:]] if terms else ())


def columns_of(terms: Sequence[RandomTerm]) -> list[str]:
    return list(dict.fromkeys(name for term in terms for name in (*term.columns, *term.slopes)))


def naming_columns(table: Table, terms: Sequence[RandomTerm]) -> list[str]:
    """Those that only name the groups. The b of a/b may be a treatment too, if it has a few levels in words."""
    return [
        name
        for term in terms
        for name in term.columns
        if name == term.columns[0] or table.numbers(name)[1] is None or len(table.levels(name).names) > _TREATMENTS
    ]


def require_nested(table: Table, terms: Sequence[RandomTerm], fixed: Sequence[str]) -> None:
    """Before any predictor is read, since a table of crossed groups may have none."""
    if len(terms) > 1:
        complete = np.all([table.levels(name).codes >= 0 for name in columns_of(terms)], axis=0)
        rows = np.intersect1d(table.row_numbers[complete], table.filtered().row_numbers)
        _nested(table, rows, [_grouping(table, rows, RandomTerm(term.columns)) for term in terms[:2]], fixed)


def with_groupings(sample: "Sample", terms: Sequence[RandomTerm]) -> "Sample":
    """Its rows lack none of the terms' columns. The outermost level gives its groups, unless it has wider ones."""
    found, dependence = _groupings(sample.table, sample.rows, terms, sample.predictors), sample.dependence
    if found and (dependence.groups is None or dependence.random):
        dependence = replace(dependence, groups=found[-1].codes, groups_name=found[-1].term.name)
    if found and dependence.groups is not None and not found[-1].lies_within(dependence.groups):
        outer, wider = found[-1].term.name, dependence.groups_name
        raise InputError(f"A group of '{outer}' spans several of '{wider}'. Drop --groups.")
    return replace(sample, dependence=replace(dependence, random=found))


def _groupings(table: Table, rows: Ints, terms: Sequence[RandomTerm], fixed: Sequence[str]) -> tuple[Grouping, ...]:
    if len(terms) > 2:
        names = quoted(term.name for term in terms)
        raise InputError(f"At most two levels can have random effects, and {names} are more. Leave one out.")
    found = sorted(_nested(table, rows, [_grouping(table, rows, term) for term in terms], fixed), key=len, reverse=True)
    if len(found) == 2 and len(found[0]) == len(found[1]):
        raise InputError(
            f"{found[0].term.text} and {found[1].term.text} have the same groups. Give one, with all its slopes."
        )
    for grouping in found:
        if not 1 < len(grouping) < len(rows) / grouping.values.shape[1]:
            raise InputError(
                f"The {len(rows):,} rows fall into {len(grouping):,} group(s) of '{grouping.term.name}'. "
                f"{grouping.term.text} needs at least two, with more than {grouping.values.shape[1]} row(s) each on "
                f"average. Leave out {'the slope' if grouping.term.slopes else 'that level'}."
            )
    return tuple(found)


def _nested(table: Table, rows: Ints, found: list[Grouping], fixed: Sequence[str]) -> list[Grouping]:
    """Crossed groups are refused. A predictor has its own coefficients, so its random effect is that within groups."""
    if len(found) < 2 or found[0].lies_within(found[1].codes) or found[1].lies_within(found[0].codes):
        return found
    outer, inner = found[::-1] if set(found[0].term.columns) <= set(fixed) else found
    if not set(inner.term.columns) <= set(fixed):
        first, second = outer.term.name, inner.term.name
        raise InputError(
            f"The groups of '{first}' and '{second}' are crossed, and only nested random effects can be fitted. Make "
            f"one of them a predictor. If each {second} within a {first} is a group of its own, write {first}/{second}."
        )
    return [outer, _grouping(table, rows, inner.term._replace(columns=outer.term.columns + inner.term.columns))]


def _grouping(table: Table, rows: Ints, term: RandomTerm) -> Grouping:
    columns, codes = [table.levels(name) for name in term.columns], np.zeros(len(rows), np.int64)
    for levels in columns:
        _, firsts, codes = np.unique(codes * len(levels.names) + levels.codes[rows - 1], True, True)
    labels = np.column_stack([np.array(levels.names, object)[levels.codes[rows[firsts] - 1]] for levels in columns])
    grouping = Grouping(term, codes, labels, np.ones((len(rows), 1)))
    for name in term.slopes:
        if not np.isfinite(values := table.numbers(name)[0][rows - 1]).all():
            raise InputError(f"A random slope needs numbers, which '{name}' lacks. Code it as 0 and 1 with --derive.")
        if np.array_equal(values[firsts][codes], values):
            raise InputError(f"'{name}' is constant within each {term.name}, so it has no slope there. Leave it out.")
        grouping = replace(grouping, values=np.column_stack([grouping.values, values]))
    return grouping
