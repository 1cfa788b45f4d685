"""Tests of what a selection left out but an experiment may have been designed to show."""

from contextlib import suppress
from itertools import combinations

import numpy as np
import pandas as pd

from quasireport.errors import InputError
from quasireport.models.model import Model
from quasireport.models.term_tests import TermTest, type_two_tests
from quasireport.sample import Factor, Sample
from quasireport.selection.thinning import LARGE
from quasireport.terms.interaction import Interaction, MainEffect
from quasireport.terms.specification import Specification
from quasireport.terms.spelling import Speller

# The most values of a treatment, and of one that is crossed with another. A table with more terms is no experiment.
_MOST_VALUES, _MOST_CROSSED, _MOST_TERMS = 12, 4, 10


def left_out_tests(model: Model, offered: Sample) -> tuple[TermTest, ...]:
    """Each is added to the model in turn: a predictor with few values, or a pair that is crossed in equal numbers."""
    design, columns = model.design, model.sample.columns
    if not isinstance(design, Specification) or len(model.sample) > LARGE:
        return ()
    counts = {name: len(np.unique(columns[name])) for name in offered.predictors if name in columns}
    crossable = [name for name, count in counts.items() if count <= _MOST_CROSSED]
    singles = [(name,) for name, count in counts.items() if count <= _MOST_VALUES and name not in model.margins]
    pairs = (pair for pair in combinations(crossable, 2) if {*pair} not in map(set, model.interactions))
    balanced = [pair for pair in pairs if _is_balanced(*(columns[name] for name in pair))]
    wanted = next((terms for terms in ([*singles, *balanced], singles) if len(terms) <= _MOST_TERMS), [])
    parts: dict[str, tuple[MainEffect, ...]] = {factor.name: (factor,) for factor in offered.factors}
    parts |= Specification.of_lines(offered.numeric, ()).curves | design.curves
    found = []
    for names in wanted:
        with suppress(InputError, np.linalg.LinAlgError):  # too few rows for the wider model
            wider = Speller(model.sample).specification(_with(design, [parts[name] for name in names]))
            if wider.width < len(model.sample):
                tests = type_two_tests(Model.fitted_to(model.sample, wider, model.covariance, model.estimator))
                found += [each._replace(in_model=False) for each in tests if {*each.parts} == {*zip(names)}]
    return tuple(found)


def _is_balanced(first: np.ndarray, second: np.ndarray) -> bool:
    rows, columns = (pd.factorize(values)[0] for values in (first, second))
    cells = np.bincount(rows * (columns.max() + 1) + columns, minlength=(rows.max() + 1) * (columns.max() + 1))
    return not np.ptp(cells)


def _with(design: Specification, added: list[tuple[MainEffect, ...]]) -> Specification:
    """The design with the parts of one predictor, or with those of two and their products."""
    every = dict.fromkeys([*design.terms, *design.factors, *(part for parts in added for part in parts)])
    first, *second = sorted(added, key=lambda parts: not isinstance(parts[0], Factor))
    crossed = [Interaction(one, other) for parts in second for one in first for other in parts]
    factors = tuple(part for part in every if isinstance(part, Factor))
    terms = tuple(part for part in every if not isinstance(part, Factor))
    return Specification(terms, factors, (*design.interactions, *crossed))
