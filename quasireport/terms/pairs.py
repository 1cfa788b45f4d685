"""The pairs of terms that a catalogue offers one predictor, as in a fractional polynomial of the second degree."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from quasireport.curves.term import Term
from quasireport.curves.transforms import IDENTITY, Power, RepeatedPower, Transform
from quasireport.sample import Column, Numeric, Sample
from quasireport.terms.candidates import Candidates, shift_of


class Pairs(NamedTuple):
    terms: list[Term]
    """x is the first."""
    singles: int
    """How many of the terms, from the first, can stand alone."""
    members: list[tuple[int, ...]]


def can_take_a_pair(sample: Sample, column: Numeric) -> bool:
    x = sample.columns[column.name]
    forced = sample.options.get(column.name, Column()).transform is not None
    return not forced and (len(np.unique(x[:1000])) >= 4 or len(np.unique(x)) >= 4)


def find_pairs(sample: Sample, column: Numeric, candidates: Candidates) -> Pairs:
    name, shift = column.name, shift_of(sample, column.name)
    excluded = [entry for entry in candidates.exclusions if entry.variable == name]
    terms = [Term.monotone(name, IDENTITY, column.low, column.high, 0.0)]
    terms += [term for term in candidates.of(name) if term.curved]
    terms += [entry.term for entry in excluded if entry.term]
    singles = len(terms)

    def add(transform: Transform) -> bool:
        with np.errstate(all="ignore"):
            term = Term.of_any_shape(name, transform, column.low, column.high, shift)
        if 1e-290 < term.scale < 1e290:
            terms.append(term)
        return terms[-1] is term

    # In a pair a term may turn: x and x² are the natural pair on a range that spans zero.
    for entry in excluded:
        if entry.reason == "not_monotone":
            add(entry.transform)
    members: list[tuple[int, ...]] = list(combinations(range(len(terms)), 2))
    # An analyst's list for one column is all that it may take.
    if column.low + shift > 0 and sample.options.get(name, Column()).transforms is None:
        for index, term in enumerate(terms[:singles]):
            # x is never shifted, and with an intercept x + shift spans the same line.
            if isinstance(term.transform, Power) and add(RepeatedPower(term.transform.power)):
                members.append((index, len(terms) - 1))
    return Pairs(terms, singles, members)
