"""Predictions for held-out rows, from models that were searched for, chosen and fitted without them."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from statsmodels.tools.sm_exceptions import SingularMatrixWarning

from quasireport.arrays import Bools, Floats, Ints
from quasireport.contest import Contest
from quasireport.errors import InputError
from quasireport.evidence.parallel import generator, run_tasks
from quasireport.evidence.pool import Panel, least_squares
from quasireport.evidence.projection import Projection, root_weights
from quasireport.evidence.refitting import apply_rule, is_picked, refit, restudy
from quasireport.evidence.study import Study
from quasireport.evidence.trial import Course, NoModelError, Selection, Trial
from quasireport.families.least_squares import Covariance, fit_least_squares
from quasireport.models.choice import Choice, Criterion
from quasireport.models.model import Model
from quasireport.terms.specification import Specification

_CRITERIA: tuple[Criterion, ...] = ("aic", "bic")
_TRACE = 1e-13

Key = str | int
"""A strategy, or a challenger's position."""


class Fold(NamedTuple):
    """Which cells train, and which are held out."""

    trains: Bools
    held: Bools

    def positions(self, of_row: Ints) -> tuple[Ints, Ints]:
        return np.flatnonzero(self.trains[of_row]), np.flatnonzero(self.held[of_row])


class Predicted(NamedTuple):
    """For one fold's held-out rows. NaN where a model cannot predict, and no entry for one that was not found."""

    values: dict[Key, Floats]
    exact: bool = True


def make_folds(study: Study) -> list[Fold]:
    cells, wanted = study.cells, study.options.folds
    if study.units.kind == "blocks":
        first = int(np.searchsorted(np.cumsum(cells.sizes), len(cells.of_row) / 2)) + 1
        parts = np.array_split(np.arange(first, cells.count), max(1, min(wanted, cells.count - first)))
        order = np.arange(cells.count)
        return [Fold(order < part[0], np.isin(order, part)) for part in parts if len(part)]
    # Dealt largest first, so that groups of unequal size make folds of about equal size.
    shuffled = generator(study.seed, "folds").permutation(cells.count)
    if study.units.kind == "groups":
        shuffled = shuffled[np.argsort(-cells.sizes[shuffled], kind="stable")]
    fold = np.empty(cells.count, dtype=np.int64)
    fold[shuffled] = np.arange(cells.count) % wanted
    return [Fold(fold != index, fold == index) for index in range(min(wanted, cells.count))]


def predict_fixed(model: Model, splits: list[tuple[Ints, Ints]]) -> Iterator[Floats]:
    """One design by least squares in each fold. NaN for a row with a level or value that its training rows lack."""
    sample, design = replace(model.sample, robustness=None), model.design
    basis, root = Projection.of(sample, design).orthonormal, root_weights(sample)
    origin = sample.y_mean if design.has_intercept else 0.0
    basis, y = np.ascontiguousarray(basis), (sample.y - origin) * root
    for trains, held in splits:
        training, new = basis.take(trains, axis=0), basis.take(held, axis=0)
        sizes, axes = np.linalg.eigh(training.T @ training)
        known = sizes > _TRACE
        new = new @ axes
        values = origin + new[:, known] @ ((y[trains] @ training @ axes)[known] / sizes[known]) / root[held]
        yield np.where((new[:, ~known] ** 2).sum(axis=1) > 1e-10, np.nan, values)


def predict_by_search(study: Study, folds: list[Fold], splits: list[tuple[Ints, Ints]]) -> list[Predicted]:
    """The rule, the most accurate model and the winners by AIC and BIC, on the pool."""
    assert study.contest is not None
    sample, stock = study.contest.sample, study.stock
    course = Course.of(study.contest, stock.pool, study.fold_budget)
    outcomes = run_tasks(
        partial(_search_fold, course, study.rule),
        ((f.trains, stock.panel(f.trains, generator(study.seed, "fold panel", i))) for i, f in enumerate(folds)),
        description="Cross-validation folds",
        total=len(folds),
        options=study.options,
        gains_from_threads=study.gains_from_threads,
    )
    predicted = []
    for (fits, exact), (_, held) in zip(outcomes, splits, strict=True):
        columns, values = sample.slice(held), {}
        for key, (selection, params) in fits.items():
            terms = tuple(stock.layout.terms[index] for index in selection.choice if index >= 0)
            factors = tuple(factor for factor, kept in zip(sample.factors, selection.blocks, strict=True) if kept)
            values[key] = sample.y_mean + Specification(terms, factors).basis(columns, len(held)) @ params
        predicted.append(Predicted(values, exact))
    return predicted


def _search_fold(
    course: Course, rule: Choice, task: tuple[Bools, Panel]
) -> list[tuple[dict[Key, tuple[Selection, Floats]], bool]]:
    trial = Trial(course, task[0].astype(np.float64))
    try:
        found: dict[Key, Selection] = {"chosen": trial.by_rule(rule, task[1]), "most_accurate": trial.most_accurate()}
        found |= {criterion: trial.best(criterion, rule.max_nonlinearity) for criterion in _CRITERIA}
    except NoModelError:
        return [({}, True)]
    fits = {
        key: (selection, least_squares(trial.factor, course.columns(*selection))) for key, selection in found.items()
    }
    return [(fits, trial.exact)]


def predict_by_refitting(study: Study, splits: list[tuple[Ints, Ints]]) -> list[Predicted]:
    """For robust fits and two-term contests, whose extra steps need the rows: the whole analysis, in each fold."""
    rule = study.rule if study.contest else None
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SingularMatrixWarning)  # the rows of a level that a fold lost are not scored
        return run_tasks(
            _Refit(study.model, study.contest, rule, study.fold_budget).fold,
            splits,
            description="Cross-validation folds",
            total=len(splits),
            options=study.options,
            gains_from_threads=False,
        )


@dataclass(frozen=True, eq=False)
class _Refit:
    model: Model
    contest: Contest | None
    rule: Choice | None
    budget: int

    def fold(self, split: tuple[Ints, Ints]) -> list[Predicted]:
        trains, held = split
        values: dict[Key, Floats] = {}
        if self.contest is None or is_picked(self.model):
            values["chosen"] = self.model.basis()[held] @ refit(self.model, trains).fit.params
        if self.contest is None or self.rule is None:
            return [Predicted(values)]
        try:
            again = restudy(self.contest, trains, self.budget)
            models: dict[Key, Model] = {"linear": again.linear, "most_accurate": again.front_models[-1]}
            if not values:
                models["chosen"] = apply_rule(again, self.rule)
            for criterion in () if again.settings.robust else _CRITERIA:
                (models[criterion],) = again.best_models(criterion, max_nonlinearity=self.rule.max_nonlinearity)
        except (InputError, IndexError):  # the training rows determine no model
            return [Predicted({})]
        columns = self.contest.sample.slice(held)
        values |= {key: model.design.basis(columns, len(held)) @ model.fit.params for key, model in models.items()}
        for index, rival in enumerate(self.contest.challengers):
            basis = rival.basis()
            fit = fit_least_squares(again.sample, basis[trains], Covariance(), intercept=rival.design.has_intercept)
            values[index] = basis[held] @ fit.params
        return [Predicted(values, again.exact)]
