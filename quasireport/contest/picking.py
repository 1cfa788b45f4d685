"""An analyst's own specification, from the names of its transforms."""

import re
from collections.abc import Mapping

import numpy as np

from quasireport.curves.catalogues import parse_catalogue
from quasireport.curves.term import Term
from quasireport.errors import InputError, unknown
from quasireport.sample import Numeric, Sample
from quasireport.terms.candidates import Candidates, Exclusion, admit, no_term_error, shift_of
from quasireport.terms.specification import Specification

Picks = Mapping[str, str | None]


def picked_specification(sample: Sample, candidates: Candidates, picks: Picks) -> Specification:
    """A predictor that is not named keeps its least nonlinear term, and None or 'none' drops one."""
    if not isinstance(picks, Mapping):
        raise InputError("Pick a model by predictor and transform, such as {'temperature': 'ln'}.")
    wanted = {}
    for given, transform in picks.items():
        name = sample.table.find(given)
        if name not in sample.predictors:
            raise unknown("predictor", name, sample.predictors)
        wanted[name] = None if transform is None or str(transform).strip().lower() == "none" else str(transform)
    for factor in sample.factors:
        if wanted.get(factor.name) is not None:
            raise InputError(f"'{factor.name}' is a factor and takes no transform. Pick 'none' to drop it.")
    terms = []
    for column, straightest in zip(sample.numeric, candidates.straightest, strict=True):
        if column.name not in wanted:
            terms.append(candidates.terms[straightest])
        elif (text := wanted[column.name]) is not None:
            names = [name.strip() for name in re.split(r"(?<![(^e])\+(?![^(]*\))", text)]
            if len(set(names)) < len(names):
                raise InputError(f"The pick '{text}' for '{column.name}' has one term twice. Keep one.")
            terms += [_term(sample, candidates, column, name, alone=len(names) == 1) for name in names]
    return Specification(tuple(terms), tuple(factor for factor in sample.factors if factor.name not in wanted))


def _term(sample: Sample, candidates: Candidates, column: Numeric, name: str, *, alone: bool) -> Term:
    if known := next((term for term in candidates.of(column.name) if term.name == name), None):
        return known
    shift = shift_of(sample, column.name)
    transform, *others = parse_catalogue(name).offer(column.low + shift, column.high + shift)
    if others:
        raise InputError(f"Pick one transform for '{column.name}', or two joined by +, not '{name}'.")
    outcome = admit(sample, column, transform, forced=True)
    if not isinstance(outcome, Exclusion):
        return outcome
    if alone or outcome.reason != "not_monotone":
        raise no_term_error(column, [outcome])
    with np.errstate(all="ignore"):
        return Term.of_any_shape(column.name, transform, column.low, column.high, shift)
