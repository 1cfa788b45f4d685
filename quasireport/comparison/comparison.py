"""Named models of the same rows: their figures, how far each is from the best, their weights and their tests."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
import pandas as pd

from quasireport.arrays import Floats
from quasireport.comparison.averaging import AveragedModel
from quasireport.comparison.nesting import nested_tests
from quasireport.errors import InputError
from quasireport.families.common.fit import Estimate, small_sample_penalty
from quasireport.language import Language, Text
from quasireport.models.choice import Criterion
from quasireport.models.model import Model
from quasireport.options import Option

CRITERIA = ("aic", "aicc", "bic")


def information_criterion(name: str | None) -> Criterion:
    return cast(Criterion, Option("", default="aicc", choices=CRITERIA, hint=str).check("criterion", name))


def akaike_weights(criterion: Floats) -> tuple[Floats, Floats]:
    """Each value's distance Δ from the least, and the weights that follow, among these models only."""
    if np.isnan(criterion).all():
        return criterion, criterion
    delta = criterion - np.nanmin(criterion)
    support = np.exp(-delta / 2)
    return delta, support / np.nansum(support)


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """Every array and table has the models in the order of `named`."""

    named: Mapping[Any, Model]
    criterion: Criterion = "aic"
    quasi: bool = False
    """Whether the criteria allow for overdispersion. Those of a list that a search has ranked do not."""

    @classmethod
    def numbered(cls, models: Iterable[Model], criterion: Criterion = "aic", *, quasi: bool = False) -> "Comparison":
        return Comparison(dict(enumerate(models, 1)), criterion, quasi)

    @property
    def models(self) -> tuple[Model, ...]:
        return tuple(self.named.values())

    @property
    def one_scale(self) -> bool:
        return len({model.sample.response for model in self.models}) == 1

    @cached_property
    def dispersion(self) -> float:
        """The largest model's, if its errors allow for it. Above 1, the criteria are QAIC, QAICc and QBIC."""
        largest = max(self.models, key=lambda model: len(model.fit.params))
        allowed = self.quasi and largest.covariance.kind != "nonrobust"
        return largest.estimator.overdispersion(largest.solution) if allowed else 1.0

    def label(self, t: Language, criterion: str | None = None) -> Text:
        name = t(f"criterion.{criterion or self.criterion}")
        return t("criterion.quasi", name=name) if self.dispersion > 1 else name

    def own(self, figure: str) -> Floats:
        """A figure on each model's own scale of the response. R² is from the mean, with or without an intercept."""
        name = f"centred_{figure}" if figure in ("r2", "adj_r2") else figure
        return np.array([getattr(model, name) for model in self.models])

    def comparable(self, figure: str) -> Floats:
        """'r2', or an information criterion, such that models on different scales can be set against each other."""
        if figure not in CRITERIA:
            return self.own(figure) if self.one_scale else np.array([*map(_r2_in_own_units, self.models)])
        if self.dispersion > 1:
            return np.array([_quasi_criterion(model, figure, self.dispersion) for model in self.models])
        jacobians = np.array([*map(self.log_jacobian, self.models)])
        # A Jacobian that does not exist, as for the root of a response with zeros, cancels among models of one scale.
        return self.own(figure) - 2 * (np.nan_to_num(jacobians) if self.one_scale else jacobians)

    def log_jacobian(self, model: Model) -> float:
        return model.sample.log_jacobian

    def losses(self, criterion: str | None = None) -> Floats:
        """The criterion, signed so that less is better. It is infinite where it has no meaning."""
        name = (criterion or self.criterion).replace("-", "_")
        values = self.comparable(name) * (1 if name in CRITERIA else -1)
        return np.where(np.isnan(values), np.inf, values)

    def winner(self, criterion: str | None = None) -> Any:
        """The name of the best model. Of equals, the first wins."""
        return [*self.named][self.losses(criterion).argmin()]

    def ranked(self) -> Self:
        names = [*self.named]
        return replace(self, named={names[i]: self.named[names[i]] for i in np.argsort(self.losses(), kind="stable")})

    def weighed(self, criterion: str | None = None) -> tuple[Floats, Floats]:
        """Δ and the Akaike weights. They follow AIC if the criterion is an R²."""
        name = criterion or self.criterion
        return akaike_weights(self.comparable(name if name in CRITERIA else "aic"))

    @property
    def table(self) -> pd.DataFrame:
        """By name. The criteria are comparable. Where scales differ, so is `r2_original`, and `r2` is not."""
        columns = {
            "formula": [model.formula for model in self.models],
            "parameters": [len(model.fit.params) for model in self.models],
            **{name: self.comparable(name) for name in CRITERIA},
            **dict(zip(("delta", "weight"), self.weighed(), strict=True)),
            **{name: self.own(name) for name in ("r2", "adj_r2")},
            **({} if self.one_scale else {"r2_original": self.comparable("r2")}),
            "nonlinearity": self.own("nonlinearity"),
        }
        return pd.DataFrame(columns, index=[*self.named])

    @property
    def estimates(self) -> dict[str, dict[Any, Estimate]]:
        """By term, however each model spells it, and then by the model's name."""
        spellings: dict[str, str] = {}
        found: dict[str, dict[Any, Estimate]] = {}
        for name, model in self.named.items():
            for term, estimate in zip(_term_names(model), model.estimates, strict=True):
                if term.startswith("I("):
                    term = spellings.setdefault(re.sub(r" |(?<=\d)\.0\b", "", term), term)
                found.setdefault(term, {})[name] = estimate
        return found

    @property
    def coefficients(self) -> pd.DataFrame:
        """The estimates by term, with a column for each model."""
        rows = {term: {name: own.estimate for name, own in row.items()} for term, row in self.estimates.items()}
        return pd.DataFrame(rows.values(), pd.Index([*rows], name="term"), [*self.named])

    @cached_property
    def tests(self) -> pd.DataFrame:
        """An F test for each pair in which the `larger` model spans the `smaller`. Both are given by name."""
        # No test of a model that was chosen for fitting these rows would keep its level.
        return nested_tests({name: self.named[name] for name in sorted(self.named) if not self.named[name].choice})

    def average(self, criterion: str | None = None, offered: Sequence[str] = ()) -> AveragedModel:
        """All the models, each counted by its weight. `offered` may name predictors that no model took."""
        name = information_criterion(criterion or self.criterion)
        weights = np.nan_to_num(self.weighed(name)[1])
        if not weights.any():
            raise InputError(f"No model has a value of '{name}': the fit is perfect, or the rows are too few.")
        return AveragedModel(self.models, weights, offered, own_units=not self.one_scale)


def _quasi_criterion(model: Model, criterion: str, dispersion: float) -> float:
    """QAIC, QAICc or QBIC. The plain ones would take the extra noise for evidence. The dispersion is a parameter."""
    rows, count = model.sample.effective_size, len(model.fit.params) + 1
    penalty = math.log(rows) * count if criterion == "bic" else 2 * count
    penalty += small_sample_penalty(count, rows) if criterion == "aicc" else 0
    return (model.aic - 2 * len(model.fit.params)) / dispersion + penalty


def _r2_in_own_units(model: Model) -> float:
    y, weights = model.sample.observed, model.sample.weights
    errors, about_mean = y - model.fitted_means, y - np.average(y, weights=weights)
    return float(1 - np.average(errors**2, weights=weights) / np.average(about_mean**2, weights=weights))


def _term_names(model: Model) -> Iterator[str]:
    """patsy's, but a level that is set against the factor's first has one name under any spelling of that."""
    columns = model.design.coefficients
    usual = [
        f.name for f in model.design.factors if f.levels[1:] == tuple(c.level for c in columns if c.factor == f.name)
    ]
    return (f"{column.factor}[T.{column.level}]" if column.factor in usual else column.name for column in columns)
