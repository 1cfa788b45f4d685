"""Setting up a comparison: the rows that all formulas share, and what makes formulas impossible to compare."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import combinations
from typing import Any, Unpack

import numpy as np

from quasireport.comparison.comparison import FormulaComparison, Rival
from quasireport.comparison.fitting import fit_together
from quasireport.contest import Contest, compete
from quasireport.errors import InputError
from quasireport.expressions.grammar import shortened
from quasireport.families.choosing import family_and_errors, family_request, for_fitting
from quasireport.formulas.fitting import callers_namespace, formula_sample, require_factors, with_sound_errors
from quasireport.formulas.parsing import ParsedFormula, naming, parse
from quasireport.limits import MAX_FORMULAS
from quasireport.models.averaging import information_criterion, on_own_scale, share_a_scale
from quasireport.models.model import Model
from quasireport.options import CompareOptions, ContestOptions, FitOptions, changed, checked, declared, only, takes
from quasireport.sample import Sample, prepare
from quasireport.threads import one_blas_thread


@takes(CompareOptions)
def compare(  # type: ignore[misc]
    formulas: Iterable[str],
    data: Any,
    criterion: str = "aicc",
    *,
    namespace: Mapping[str, Any] | None = None,
    **keywords: Unpack[CompareOptions],
) -> FormulaComparison:
    """Fit patsy formulas to the same rows, and rank them. They may put one response on different scales.

    Args:
        formulas: Two or more, or one beside the recommendation.
        data: A pandas or Polars DataFrame. A row is used only if every formula can use it.
        criterion: 'aic', 'aicc' or 'bic'.
        namespace: Functions and constants for the formulas, as in `fit`.
    """
    namespace = callers_namespace() if namespace is None else namespace
    criterion, options = information_criterion(criterion), checked(CompareOptions, keywords)
    texts = [formulas] if isinstance(formulas, str) or not isinstance(formulas, Iterable) else [*formulas]
    formulas, texts = texts, [*texts, *options["challengers"]]
    recommending = bool(options["response"]) if options["recommendation"] is None else options["recommendation"]
    _check_request(texts, options, recommending)
    table = prepare(data, options)
    parsed = [parse(text, table, namespace) for text in texts]
    reading = {"weights": options["weights"], "columns": options["columns"] or {}, **family_request(options)}
    sample_of = partial(formula_sample, table=table, **reading)
    whole, samples = _samples(parsed, sample_of, options)
    for own, sample in zip(parsed, samples, strict=True):
        with naming(own.text):
            require_factors(sample, options["categorical"])
    with one_blas_thread():
        models = with_sound_errors(fit_together(parsed, samples, *family_and_errors(whole, options)), options)
    _require_comparable(parsed, models, criterion)
    contest, recommended = None, None
    if recommending:
        contest = _contest(data, parsed, models, options, namespace)
        if (family := contest.procedures.family.name) != models[0].family:  # the recommendation found a count
            again: Any = {**keywords, "family": family}
            return compare(formulas, data, criterion, namespace=namespace, **again)
        models = [replace(m, sample=replace(m.sample, removed=contest.sample.removed)) for m in contest.challengers]
        recommended = contest.choose()
        _require_comparable(parsed, models, criterion)  # the contest's columns may have cost rows
    rivals = [
        Rival(number, own.text, replace(model, options=only(FitOptions, options)), partial(sample_of, own))
        for number, (own, model) in enumerate(zip(parsed, models, strict=True), 1)
    ]
    if recommended and (twin := next((r for r in rivals if _coincide(r.model, recommended)), None)):
        rivals[twin.number - 1] = twin._replace(recommended=True)
    elif recommended:
        rivals.append(Rival(len(rivals) + 1, recommended.formula, recommended, None, recommended=True))
    order = np.argsort(on_own_scale([rival.model for rival in rivals], criterion), kind="stable")
    return FormulaComparison(tuple(rivals[index] for index in order), criterion, options, contest)


def _check_request(texts: Sequence[str], options: CompareOptions, recommending: bool) -> None:
    if len(texts) + recommending < 2:
        given = f"Only '{shortened(str(texts[0]))}' was given" if texts else "No formula was given"
        raise InputError(f"{given}, and a comparison needs two. Add formulas, or pass --recommendation beside one.")
    if len(texts) > MAX_FORMULAS:
        raise InputError(f"There are {len(texts):,} formulas, and the limit is {MAX_FORMULAS:,}. Give fewer.")
    if options["robust"]:
        raise InputError("AIC and BIC have no meaning once outliers are down-weighted. Drop --robust.")
    harmless = {*declared(FitOptions), "recommendation", "response", "challengers", "progress", "screen"}
    if not recommending and (idle := [name for name in changed(CompareOptions, options) if name not in harmless]):
        raise InputError(f"The option '{idle[0]}' bears only on the recommendation. Drop it, or pass --recommendation.")


def _samples(parsed: Sequence[ParsedFormula], sample_of: Any, options: FitOptions) -> tuple[Sample, list[Sample]]:
    """The rows that are complete in the columns of all formulas: with all those columns, and with each one's own."""
    everything = {code: factor for own in parsed for code, factor in own.factors.items()}
    for own in parsed:
        if {*own.response.columns} != {*parsed[0].response.columns}:
            raise _other_response(own, parsed[0])
    by_left_side = {own.response.text: replace(own, factors=everything) for own in parsed}
    try:
        whole = {left: sample_of(merged) for left, merged in by_left_side.items()}
    except InputError:
        for own in parsed:  # one of them may be at fault by itself
            with naming(own.text):
                sample_of(own)
        raise
    first = for_fitting(whole[parsed[0].response.text], options)
    always_coded, samples = {*by_left_side[parsed[0].response.text].only_categorical}, []
    for own in parsed:
        sample = whole[own.response.text]
        if not np.allclose(sample.observed, first.observed, rtol=1e-12, atol=0):
            raise _other_response(own, parsed[0])
        # A probability cannot be set against a density.
        outcomes = first.response.outcomes or sample.response.outcomes
        discrete = outcomes or options["exposure"] or options["family"] not in (None, "gaussian")
        if discrete and sample.response.transform != first.response.transform:
            raise InputError(
                f"'{shortened(own.text)}' and '{shortened(parsed[0].text)}' put the response on different scales, and "
                "a yes/no response or a count has only one. Drop the transform, or pass --family gaussian."
            )
        if not {*own.only_categorical} <= always_coded:  # another formula takes that column as numbers
            with naming(own.text):
                sample = replace(sample_of(own, within=first.rows), removed=first.removed)
        response = replace(sample.response, name=first.response.name)
        sample = replace(sample, response=response, dependence=first.dependence, weights=first.weights)
        samples.append(_narrowed(sample, own.predictors))
    return first, samples


def _narrowed(sample: Sample, names: list[str]) -> Sample:
    numeric, factors = {c.name: c for c in sample.numeric}, {f.name: f for f in sample.factors}
    return replace(
        sample,
        numeric=tuple(numeric[name] for name in names if name in numeric),
        factors=tuple(factors[name] for name in names if name in factors),
        columns={name: sample.columns[name] for name in names},
        notices=tuple(notice for notice in sample.notices if notice.column in (sample.response.name, *names)),
    )


def _other_response(own: ParsedFormula, first: ParsedFormula) -> InputError:
    return InputError(
        f"The left side of '{shortened(own.text)}' is another response than that of '{shortened(first.text)}', so the "
        f"two cannot be compared. Start it with '{first.response.text} ~', or with a logarithm or power of that."
    )


def _require_comparable(parsed: Sequence[ParsedFormula], models: Sequence[Model], criterion: str) -> None:
    for own, model in zip(parsed, models, strict=True):
        with naming(own.text):
            if math.isnan(model.aic):
                raise InputError("The fit is perfect, so AIC has no meaning. Remove what restates the response.")
            if math.isnan(getattr(model, criterion)):
                raise InputError("AICc needs three more rows than coefficients. Use fewer terms, or --criterion aic.")
            if math.isnan(model.sample.log_jacobian) and not share_a_scale(models):
                raise InputError(
                    f"'{own.response.text}' has no slope where the response is zero, so its likelihood cannot be "
                    "compared with one on another scale. Add a constant to the response inside it, such as + 1."
                )
    for (i, first), (j, second) in combinations(enumerate(models), 2):
        if _coincide(first, second):
            raise InputError(
                f"Formula {j + 1}, '{shortened(parsed[j].text)}', is the same model as formula {i + 1}, "
                f"'{shortened(parsed[i].text)}', and would double its weight. Remove one."
            )


def _coincide(first: Model, second: Model) -> bool:
    """Whether they give the same fit with as many coefficients, however they are spelled."""
    if len(first.fit.params) != len(second.fit.params) or not abs(first.r2 - second.r2) < 1e-9:
        return False
    one, other = (model.sample.response.original(model.fitted) for model in (first, second))
    return np.allclose(one, other, rtol=0, atol=1e-7 * np.ptp(first.sample.observed), equal_nan=True)


def _contest(
    data: Any,
    parsed: Sequence[ParsedFormula],
    models: Sequence[Model],
    options: CompareOptions,
    namespace: Mapping[str, Any],
) -> Contest:
    response = models[0].sample.response
    if response.derived and not options["response"]:
        raise InputError(f"The recommendation needs a column to explain. Make one of '{response.name}' with --derive.")
    keywords: Any = only(ContestOptions, options) | {"challengers": [own.text for own in parsed]}
    keywords["family"] = models[0].family if models[0].link else options["family"]
    run = partial(compete, data, options["response"] or response.name, options["predictors"], namespace=namespace)
    contest = run(**keywords)
    # Under a square root, a response that has zeros has no likelihood that the formulas' could be set against.
    if np.isnan(on_own_scale([contest.choose(), *contest.challengers], "aic")).any():
        contest = run(**keywords | {"response_transform": models[0].response_transform or "none"})
    return contest
