"""Fitting many formulas to the same rows. Each distinct column is computed once, and one factor serves them all."""

import math
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
from scipy.linalg import solve_triangular

from quasireport.arrays import Floats, r_factor
from quasireport.families.common.covariance import Covariance
from quasireport.families.common.projection import root_weights
from quasireport.families.family import Family
from quasireport.formulas.conditioning import Conditioner, Polynomial, Spread
from quasireport.formulas.design import FormulaDesign, polynomials_of
from quasireport.formulas.layout import LaidOut, lay_out, multiplied
from quasireport.formulas.parsing import ParsedFormula, naming
from quasireport.models.model import Model
from quasireport.sample import Sample
from quasireport.search import block_rows, triangular_factor
from quasireport.threads import one_blas_thread

# A factor's cost grows as the square of its width, so past this it takes only formulas that mostly overlap it.
_SHARED_WIDTH = 80


class _Entry(NamedTuple):
    parsed: ParsedFormula
    sample: Sample
    laid_out: LaidOut
    polynomials: tuple[Polynomial, ...]
    keys: list[Any]
    """For each column, what is equal only if the values are."""


@one_blas_thread()
def fit_together(
    formulas: Sequence[ParsedFormula], samples: Sequence[Sample], family: Family, covariance: Covariance
) -> list[Model]:
    """The samples have the same rows and weights."""
    known: dict[Any, Any] = {}
    entries = [_entry(parsed, sample, known) for parsed, sample in zip(formulas, samples, strict=True)]
    models = []
    for batch in _batches(entries):
        shared = _SharedFactor(batch)
        for entry in batch:
            with naming(entry.parsed.text):
                models.append(shared.fitted(entry, family, covariance))
    return models


def _entry(parsed: ParsedFormula, sample: Sample, known: dict[Any, Any]) -> _Entry:
    with naming(parsed.text):
        layout, _, values = laid_out = lay_out(parsed, sample, known)
    keys: list[Any] = [
        frozenset((id(values[code]), i, coding is None or coding.tobytes()) for code, i, coding, _ in column.parts)
        for column in layout.columns
    ]
    polynomials = polynomials_of(layout, sample.numeric)
    for polynomial in polynomials:
        for power, place in enumerate(polynomial.columns, 1):
            keys[place] = (polynomial.variable.name, polynomial.middle, power)
    return _Entry(parsed, sample, laid_out, polynomials, keys)


def _batches(entries: list[_Entry]) -> Iterator[list[_Entry]]:
    batch, keys = list[_Entry](), set[Any]()
    for entry in entries:
        if batch and len(keys | {*entry.keys}) > max(_SHARED_WIDTH, 2 * len(entry.keys)):
            yield batch
            batch, keys = [], set()
        batch.append(entry)
        keys.update(entry.keys)
    yield batch


class _SharedFactor:
    """The triangular factor of the intercept, the distinct columns centred and scaled, and each response."""

    def __init__(self, entries: list[_Entry]) -> None:
        sample = entries[0].sample
        users = {key: (entry, place) for entry in entries for place, key in enumerate(entry.keys) if key}
        responses = {entry.sample.response: entry.sample for entry in entries}
        keys: list[Any] = [frozenset(), *users, *responses]
        self._places = {key: place for place, key in enumerate(keys)}
        matrix, width = np.ones((len(sample), len(self._places)), order="F"), 1 + len(users)
        names = [None, *(entry.laid_out.layout.owners[place] for entry, place in users.values())]
        for key, (entry, place) in users.items():
            matrix[:, self._places[key]] = _column(entry, place)
        self._spread = Spread.of(matrix[:, :width], names, centred=True)
        matrix[:, :width] -= self._spread.centre
        matrix[:, :width] /= self._spread.scale
        matrix[:, width:] = np.transpose([own.y - own.y_mean for own in responses.values()])
        if sample.weights is not None:
            matrix *= root_weights(sample)[:, None]
        step = block_rows(len(self._places))
        self._factor = triangular_factor(matrix[start : start + step] for start in range(0, len(matrix), step))
        self._size = math.sqrt(len(sample) if sample.weights is None else sample.weights.sum())

    def fitted(self, entry: _Entry, family: Family, covariance: Covariance) -> Model:
        parsed, sample, laid_out, polynomials, keys = entry
        if keys[0]:  # without an intercept, the columns must not be centred
            return Model.fitted_to(sample, FormulaDesign(parsed, sample, laid_out), covariance, family)
        places = [self._places[key] for key in keys]
        columns, spread = self._factor[:, places], Spread(*(values[places] for values in self._spread))
        triangle = r_factor(columns) / self._size
        conditioner = Conditioner.from_factor(triangle, spread, laid_out.layout.owners, polynomials)
        design = FormulaDesign(parsed, sample, laid_out, conditioner)

        def rotated() -> Floats:
            basis = solve_triangular(conditioner.triangle, columns.T, trans="T").T
            return np.column_stack([basis, self._factor[:, self._places[sample.response]]])

        if covariance.kind == "nonrobust" and (fit := family.fit_rotated(sample, rotated)):
            return Model(sample, design, covariance, fit, family)
        return Model.fitted_to(sample, design, covariance, family)


def _column(entry: _Entry, place: int) -> Floats:
    if isinstance(entry.keys[place], tuple):
        name, middle, power = entry.keys[place]
        with np.errstate(over="ignore"):
            return reduce(np.multiply, [entry.sample.columns[name] - middle] * power)
    return multiplied([entry.laid_out.layout.columns[place]], entry.laid_out.values, len(entry.sample))[:, 0]
