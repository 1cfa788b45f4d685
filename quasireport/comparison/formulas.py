"""An analyst's formulas on the rows that they share: among themselves, or with a contest."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from quasireport.comparison.fitting import fit_together
from quasireport.errors import InputError
from quasireport.expressions.grammar import shortened
from quasireport.families.choosing import asked_terms, family_and_errors, for_fitting
from quasireport.formulas.fitting import formula_sample, with_sound_errors
from quasireport.formulas.parsing import ParsedFormula, naming
from quasireport.models.model import Model
from quasireport.options import FitOptions
from quasireport.sample import Sample, Table
from quasireport.sample.groupings import with_groupings
from quasireport.terms.spelling import Speller


def fit_formulas(
    formulas: Sequence[ParsedFormula], table: Table, options: FitOptions, like: Sample | None = None
) -> list[Model]:
    """On the rows and the response of `like`, or else on the rows that all can use. Each keeps its own scale."""
    for own in formulas if like is None else ():
        if {*own.response.columns} != {*formulas[0].response.columns}:
            raise _other_response(own, formulas[0].response.text)
    # One sample serves all formulas with one left side, since reading it costs more than a fit.
    by_left_side = {own.response.text: own for own in formulas}
    merged = {left: _with_all_predictors(own, formulas) for left, own in by_left_side.items()}
    within = None if like is None else like.rows
    try:
        read = {left: formula_sample(formula, table, options, within) for left, formula in merged.items()}
    except InputError:
        for own in formulas:  # one of them may be at fault by itself
            with naming(own.text):
                formula_sample(own, table, options, within)
        raise
    left = formulas[0].response.text if like is None else Speller(like).response
    random = next((own for own in formulas if own.random), formulas[0])
    if like is None:
        like = for_fitting(read[left], options, random.random)
    elif random.random and not like.dependence.random:
        raise InputError(f"'{shortened(random.text)}' has random effects, so its rivals need them too. Pass --random.")
    family, covariance = family_and_errors(like, options)
    samples = []
    for own in formulas:
        sample = read[own.response.text]
        if not {*own.only_categorical} <= {*merged[own.response.text].only_categorical}:
            with naming(own.text):  # another formula takes that column as numbers
                sample = formula_sample(own, table, options, like.rows)
        if sample.response == like.response or np.allclose(sample.y, like.y, rtol=1e-12, atol=0):
            sample = replace(sample, response=like.response, observed=like.observed)
        elif not np.allclose(sample.observed, like.observed, rtol=1e-12, atol=0):
            raise _other_response(own, left)
        elif not family.additive_errors or sample.response.outcomes:  # a probability cannot be set against a density
            raise InputError(
                f"'{shortened(own.text)}' puts the response on another scale than '{left}', and a response "
                "that is not fitted by least squares has only one. Drop the transform, or pass --family gaussian."
            )
        sample = _own_part(sample, own.predictors, like)
        if random.random:
            with naming(own.text):
                sample = with_groupings(sample, asked_terms(table, options, own.random))
        samples.append(sample)
    return with_sound_errors(fit_together(formulas, samples, family, covariance), options)


def _with_all_predictors(own: ParsedFormula, formulas: Sequence[ParsedFormula]) -> ParsedFormula:
    fellows = [other for other in formulas if {*other.response.columns} == {*own.response.columns}]
    factors = {code: factor for other in fellows for code, factor in other.factors.items()}
    return replace(own, factors=factors, random=tuple(term for other in fellows for term in other.random))


def _own_part(sample: Sample, predictors: list[str], like: Sample) -> Sample:
    """With these predictors alone, and with all that `like` says of the rows."""
    numeric, factors = {c.name: c for c in sample.numeric}, {f.name: f for f in sample.factors}
    return replace(
        like,
        table=sample.table,
        response=replace(sample.response, name=like.response.name),
        y=sample.y,
        numeric=tuple(numeric[name] for name in predictors if name in numeric),
        factors=tuple(factors[name] for name in predictors if name in factors),
        columns={name: sample.columns[name] for name in predictors},
        options=sample.options,
        gaps=sample.gaps,
        left_out=sample.left_out,
        notices=tuple(notice for notice in sample.notices if notice.column in (sample.response.name, *predictors)),
    )


def _other_response(own: ParsedFormula, left: str) -> InputError:
    return InputError(
        f"The left side of '{shortened(own.text)}' is another response than '{left}', so the two cannot be compared. "
        f"Start it with '{left} ~', or with a logarithm or power of that."
    )
