"""Setting up a contest from a table."""

import ast
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, Unpack

import numpy as np

from quasireport.comparison.formulas import fit_formulas
from quasireport.contest.contest import Contest
from quasireport.contest.procedures import Procedures
from quasireport.curves.catalogues import parse_catalogue
from quasireport.errors import InputError, unknown
from quasireport.families.choosing import (
    asked_terms,
    family_and_errors,
    family_request,
    for_fitting,
    open_families,
    read_outcome,
)
from quasireport.families.counts import best_family
from quasireport.families.mixed.slopes import best_random_slope
from quasireport.formulas.fitting import callers_namespace
from quasireport.formulas.parsing import parse
from quasireport.formulas.spellings import spelled_options
from quasireport.kinds import DataKind, adopting, detect
from quasireport.models.choice import Rule
from quasireport.models.identification import require_independent, require_rows
from quasireport.options import ContestOptions, VariableOptions, checked, takes
from quasireport.sample import Notice, Sample, SampleRequest, Table, build_sample, prepare
from quasireport.sample.calendar import with_calendar
from quasireport.sample.groupings import columns_of, naming_columns, require_nested
from quasireport.sample.redundancy import without_matching_variables
from quasireport.search import Problem
from quasireport.selection.policy import POLICY
from quasireport.selection.procedure import HASTY
from quasireport.selection.rows import Rows
from quasireport.selection.stages.gaps import COMPLETE, predictors_of
from quasireport.terms.candidates import Candidates, find_candidates

# One predictor that explains this much is probably another measure of the response.
_RESTATES = 0.97


@takes(ContestOptions)
def compete(
    data: Any,
    response: str,
    predictors: Iterable[str] | None = None,
    *,
    namespace: Mapping[str, Any] | None = None,
    **options: Unpack[ContestOptions],
) -> Contest:
    """Compare every regression that gives each predictor one transform.

    Args:
        data: A pandas or Polars DataFrame. It is never changed.
        response: The column to explain.
        predictors: The default is every usable column. `contest.sample.left_out` lists the others.
        namespace: Functions and constants for the challengers, as in `fit`.
    """
    options = checked(ContestOptions, options)
    challengers, options = spelled_options(options["challengers"], options)
    options |= {"challengers": challengers} if challengers else {}
    variables = checked(VariableOptions, {"response": response, "predictors": predictors})
    table, predictors = prepare(data, options), variables["predictors"]
    if options["effect"] is not None:
        options, predictors = _about_one_effect(table, options, predictors)
    namespace = callers_namespace() if namespace is None and options["challengers"] else namespace or {}
    named = None if predictors is None else [*map(table.find, predictors)]
    seen = detect(table, table.find(response), options, named)

    def enter(filled: Any, kinds: tuple[DataKind, ...]) -> Contest:
        request = SampleRequest(response=response, predictors=predictors, labels=seen.labels, kinds=kinds)
        request = replace(request, categorical=seen.places if predictors is None else ())
        if filled is options:
            return _contest(table, request, options, namespace)
        contest = _contest(own := prepare(data, filled := checked(ContestOptions, filled)), request, filled, namespace)
        if filled["random"] == options["random"] or not (slope := best_random_slope(contest.sample)):
            return contest
        sloped = {"random_slope": [slope]}
        kinds = tuple(replace(k, accept={**k.accept, **sloped}) if "random" in k.accept else k for k in kinds)
        return _contest(own, replace(request, kinds=kinds), filled | sloped, namespace)

    return adopting(seen.kinds, options, enter)


def _about_one_effect(
    table: Table, options: ContestOptions, predictors: Sequence[str] | None
) -> tuple[ContestOptions, Sequence[str] | None]:
    """The subject of the study is a predictor that no rule may drop, whether or not `predictors` names it."""
    subject = table.find(options["effect"])
    if subject in map(table.find, options["exclude"]):
        raise InputError(f"'{subject}' is the subject of --effect, and cannot be excluded too. Drop one of the two.")
    if predictors is not None and subject not in map(table.find, predictors):
        predictors = [subject, *predictors]
    return options | {"effect": subject, "keep": tuple(dict.fromkeys([subject, *options["keep"]]))}, predictors


def _with_dates(table: Table, request: SampleRequest, options: ContestOptions) -> tuple[Table, SampleRequest]:
    """A trend and seasons stand for the dates, unless the analyst named predictors and the dates are not among them."""
    time, named = table.find(options["time"]), request.predictors
    others = [name for name in named or () if table.find(name) != time]
    if named is not None and (len(others) == len(named) or table.dtype(time).kind in "fiu"):
        return table, request
    table = with_calendar(table, time, table.find(request.response))
    if (calendar := table.preparation.calendar) is None:
        return table, request
    kept = {*map(table.find, (*options["keep"], *options["categorical"]))}
    return table, replace(
        request,
        predictors=named and [*others, *calendar.names],
        categorical=[*request.categorical, *calendar.seasons],
        exclude=[] if named else [name for name in calendar.repeated if name not in kept],
    )


def _contest(table: Table, request: SampleRequest, options: ContestOptions, namespace: Mapping[str, Any]) -> Contest:
    if options["time"]:
        table, request = _with_dates(table, request, options)
    # The columns that tie rows together are predictors only when the analyst names them as such.
    terms, named = asked_terms(table, options), request.predictors
    require_nested(table, terms, [*map(table.find, named or ())])
    slopes = [name for term in terms for name in term.slopes]
    ties = [table.find(name) for name in (options["groups"], options["time"]) if name] + naming_columns(table, terms)
    ties = [name for name in ties if named is None and name not in slopes]
    request = replace(
        request,
        predictors=named if named is None else [*named, *sorted({*slopes} - {*map(table.find, named)})],
        categorical=[*options["categorical"], *request.categorical],
        exclude=[*options["exclude"], *request.exclude, *ties],
        keep=[*options["keep"], *slopes],
        needs_predictor=not terms,
        weights=options["weights"],
        columns=options["columns"] or {},
        response_transform=None if options["response_transform"] in ("auto", "none") else options["response_transform"],
        read_outcome=partial(read_outcome, family_request(options)),
    )
    rivals = [parse(formula, table, namespace) for formula in dict.fromkeys(options["challengers"])]
    request = replace(
        request, also_complete=[*columns_of(terms), *(name for rival in rivals for name in rival.columns)]
    )
    # A count has no other scale, so a challenger that gives it one asks for least squares.
    may_count = all(isinstance(rival.response.tree, ast.Name) for rival in rivals)
    contest = _without_costly_gaps(partial(_entered, table, options=options, may_count=may_count), request)
    if not rivals:
        return contest
    settled: Any = options | {"family": contest.procedures.family.name}
    return Contest(contest.rows, contest.procedures, fit_formulas(rivals, table, settled, contest.sample))


def _entered(table: Table, request: SampleRequest, options: ContestOptions, *, may_count: bool) -> Contest:
    catalogue = parse_catalogue("standard" if options["transforms"] is None else options["transforms"])
    sample = without_matching_variables(for_fitting(build_sample(table, request), options), request)
    family, covariance = family_and_errors(sample, options)

    owners = [None, *(f.name for f in sample.factors for _ in f.levels[1:]), *(c.name for c in sample.numeric)]
    require_rows(sample, len(owners), spare=max(family.spare_rows * len(owners), 2))
    families = open_families(family, sample, options, may_count=may_count)
    family = best_family(sample, families, POLICY)
    candidates = find_candidates(sample, catalogue, options["max_nonlinearity"] if options["screen"] else None)
    rows = Rows(sample)
    problem = rows.problem(candidates)
    shared = len(owners) - len(sample.numeric)  # the intercept and the dummies
    require_independent(problem.factor[:, [*range(shared), *(shared + candidates.straightest).tolist()]], owners)
    if sample.dependence.random:  # refuses predictors that leave the groups no variance, before any slow work
        family.fit(sample, rows.basis(candidates.specification(candidates.straightest)), covariance, intercept=True)
    # Whoever names a predictor, as in a calibration, knows that it fits closely.
    if request.predictors is None and (notices := _restatements(sample, candidates, problem)):
        rows.sample = sample = replace(sample, notices=(*notices, *sample.notices))
    options = options | {"keep": tuple(name for name in options["keep"] if name != options["effect"])}  # it is implied
    procedures = Procedures(
        sample=sample, options=options, request=request, catalogue=catalogue, candidates=candidates,
        keep=_kept(sample, request.keep, options["effect"]), family=family, families=families, covariance=covariance,
    )  # fmt: skip
    procedures.rule()  # refuses a rule that the family cannot follow, before any slow work
    return Contest(rows, procedures)


def _kept(sample: Sample, names: Sequence[str], subject: str | None) -> frozenset[str]:
    """A study of one effect keeps every predictor."""
    if subject is not None and subject not in sample.predictors:
        reason = next((entry.describe() for entry in sample.left_out if entry.column == subject), "it has another role")
        raise InputError(f"'{subject}' cannot be the subject of --effect, because {reason}. Name a predictor.")
    kept = frozenset(sample.table.find(name) for name in names)
    for name in kept:
        if name not in sample.predictors:
            raise unknown("predictor to keep called", name, sample.predictors)
    return kept if subject is None else frozenset(sample.predictors)


def _restatements(sample: Sample, candidates: Candidates, problem: Problem) -> list[Notice]:
    # A table that holds one predictor and nothing else but labels names it as surely as -x does.
    labels = ("row_number", "identifier", "names", "excluded")
    if len(sample.predictors) < 2 and all(entry.reason in labels for entry in sample.left_out):
        return []
    # Below its first row, a triangular factor holds the columns less their means.
    centred = problem.factor[1:, -len(candidates.terms) - 1 :]
    squares = np.einsum("ij,ij->j", centred, centred)
    alone = (centred[:, -1] @ centred[:, :-1]) ** 2 / (squares[:-1] * squares[-1])
    best, calendar = np.zeros(len(sample.numeric)), sample.table.preparation.calendar
    np.maximum.at(best, candidates.variable, alone)
    return [
        Notice(column.name, "restates_response", min(float(r2), 1.0))
        for column, r2 in zip(sample.numeric, best, strict=True)
        if r2 >= _RESTATES and not (calendar and column.name == calendar.trend)
    ]


def _without_costly_gaps(enter: Callable[[SampleRequest], Contest], request: SampleRequest) -> Contest:
    """The contest without the predictors that the recommendation does without, once their gaps are penalised.

    Its procedures keep what folds and bootstrap replicates need to decide this again. The paper's rules keep every
    predictor.
    """
    contest = enter(request)
    sample, procedures, policy = contest.sample, contest.procedures, contest.procedures.policy
    shares = {name: count / len(sample) for name, count in sample.gaps.items() if name in sample.predictors}
    shares = {name: share for name, share in shares.items() if share >= policy.least_gap}
    if not procedures.rule().recommends or sum(shares.values()) < policy.least_regained:
        return contest
    trial = replace(procedures, gap_penalties=shares).of(Rule("recommendation")).run(contest.rows, HASTY)
    idle = [name for name in shares if name not in predictors_of(trial.design)]
    if not idle:
        return Contest(contest.rows, replace(procedures, gaps=shares))
    try:
        longer = enter(replace(request, dispensable=idle))
    except InputError:  # no predictor is left, or the regained rows hold what the options cannot take, such as ln 0
        return contest
    if len(longer.sample) < (1 + policy.least_regained) * len(sample):
        return contest
    return Contest(longer.rows, replace(longer.procedures, gaps=shares, widest=_widened(longer.sample, sample, idle)))


def _widened(longer: Sample, complete: Sample, names: list[str]) -> Sample:
    """The longer sample with these predictors of the complete one. A row that lacks them holds another row's values."""
    positions = np.searchsorted(complete.rows, longer.rows).clip(max=len(complete) - 1)
    columns = {name: complete.columns[name][positions] for name in names}
    columns[COMPLETE] = complete.rows[positions] == longer.rows
    return replace(
        longer,
        numeric=(*longer.numeric, *(column for column in complete.numeric if column.name in names)),
        factors=(*longer.factors, *(factor for factor in complete.factors if factor.name in names)),
        columns={**longer.columns, **columns},
    )
