"""A comparison's results."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from quasireport.arrays import Ints
from quasireport.comparison.nesting import NestedTest, nested_tests
from quasireport.contest import Contest
from quasireport.evidence import Resampling, Score, Unavailable
from quasireport.evidence.cross_validation import cross_validate
from quasireport.evidence.resampler import Resampler
from quasireport.families.fit import Estimate
from quasireport.language import Language, Text
from quasireport.models.averaging import (
    AveragedModel,
    information_criterion,
    on_own_scale,
    share_a_scale,
    shared_dispersion,
    weights_from,
)
from quasireport.models.model import Model
from quasireport.options import AssessOptions, CompareOptions, default
from quasireport.sample import Sample
from quasireport.threads import one_blas_thread

CRITERIA = ("aic", "aicc", "bic")
_SEED = default(AssessOptions, "seed")


class Rival(NamedTuple):
    number: int
    """Its place among the formulas as they were given, from 1. The recommendation comes last."""
    formula: str
    model: Model
    alone: Callable[[], Sample] | None
    """Gives the sample that a formula would have had by itself."""
    recommended: bool = False


@dataclass(frozen=True, eq=False, repr=False)
class FormulaComparison:
    """Make one with `quasireport.compare`."""

    rivals: tuple[Rival, ...]
    """Best first, as is everything here."""
    criterion: str
    options: CompareOptions
    contest: Contest | None
    """That of the recommendation, if it was entered."""

    def __repr__(self) -> str:
        return f"<Comparison of {len(self.rivals)} models on {len(self.sample):,} rows, led by {self.best.formula}>"

    def _repr_html_(self) -> str:
        return self.ranking.to_html(index=False)

    @property
    def models(self) -> tuple[Model, ...]:
        return tuple(rival.model for rival in self.rivals)

    @property
    def given(self) -> list[Rival]:
        """The analyst's own formulas, in the analyst's order."""
        return sorted((rival for rival in self.rivals if rival.alone), key=lambda rival: rival.number)

    @property
    def best(self) -> Model:
        return self.rivals[0].model

    @property
    def sample(self) -> Sample:
        return self.best.sample

    @property
    def best_contest(self) -> Contest | None:
        """The contest that chose the best model, unless that is one of the formulas."""
        return None if self.rivals[0].alone else self.contest

    @property
    def dispersion(self) -> float:
        """Above 1, the models are overdispersed Poissons, and the criteria are QAIC, QAICc and QBIC."""
        return shared_dispersion(self.models)

    def criterion_name(self, t: Language, criterion: str | None = None) -> Text:
        name = t(f"criterion.{criterion or self.criterion}")
        return t("criterion.quasi", name=name) if self.dispersion > 1 else name

    @property
    def ranking(self) -> pd.DataFrame:
        """The criteria are on the response's own scale, and `delta` and `weight` follow the one that ranks.

        R² is from the mean, on each model's scale. Where those differ, `r2_original` is in the response's own units.
        """
        models = self.models
        criteria = {name: on_own_scale(models, name) for name in CRITERIA}
        delta, weight = weights_from(criteria[self.criterion])
        columns = {
            "formula": [rival.formula for rival in self.rivals],
            "parameters": [len(model.fit.params) for model in models],
            **criteria,
            "delta": delta,
            "weight": weight,
            "r2": [model.centred_r2 for model in models],
            "adj_r2": [model.centred_adj_r2 for model in models],
            **({} if share_a_scale(models) else {"r2_original": [*map(_original_r2, models)]}),
            "nonlinearity": [model.nonlinearity for model in models],
            "number": [rival.number for rival in self.rivals],
            "recommended": [rival.recommended for rival in self.rivals],
        }
        return pd.DataFrame(columns)

    @property
    def estimates(self) -> dict[str, dict[int, Estimate]]:
        """By term, however each model spells it, and then by the model's number."""
        names: dict[str, str] = {}
        found: dict[str, dict[int, Estimate]] = {}
        for rival in self.rivals:
            for name, estimate in zip(_term_names(rival.model), rival.model.estimates, strict=True):
                name = names.setdefault(re.sub(r" |(?<=\d)\.0\b", "", name), name) if name.startswith("I(") else name
                found.setdefault(name, {})[rival.number] = estimate
        return found

    @property
    def coefficients(self) -> pd.DataFrame:
        """The estimates by term, with a column for each model, which is named by its number."""
        rows = [{number: own.estimate for number, own in row.items()} for row in self.estimates.values()]
        return pd.DataFrame(rows, pd.Index(list(self.estimates), name="term"), [r.number for r in self.rivals])

    @cached_property
    @one_blas_thread()
    def tests(self) -> pd.DataFrame:
        """An F test for each pair in which the `larger` model spans the `smaller`. Both are given by number."""
        # The recommendation was chosen for fitting these rows, so no test of it would keep its level.
        given = self.given
        tests = nested_tests([rival.model for rival in given])
        rows = [(given[test.smaller].number, given[test.larger].number, *test[2:]) for test in tests]
        return pd.DataFrame(rows, columns=NestedTest._fields)

    @cached_property
    def rows_alone(self) -> dict[int, Ints]:
        """By a formula's number, the rows that it would have had by itself."""
        complete = not self.sample.removed
        return {rival.number: (self.sample if complete else rival.alone()).rows for rival in self.rivals if rival.alone}

    @cached_property
    def rows_lost(self) -> Ints:
        """The rows that some formula could have used, and that another's gaps took away."""
        return np.setdiff1d(np.concatenate([*self.rows_alone.values()]), self.sample.rows)

    @one_blas_thread()
    def held_out(self, resampling: Resampling | None = None, seed: int = _SEED) -> list[Score] | Unavailable:
        """Each model's errors in the same folds. The recommendation is chosen again in each."""
        searched = [rival for rival in self.rivals if not rival.alone]
        scored = searched + self.given
        resampler = Resampler(
            scored[0].model,
            self.contest if searched else None,
            self.sample.dependence,
            seed,
            resampling or Resampling(progress=self.options["progress"]),
            tuple(rival.model for rival in scored[1:]),
        )
        if isinstance(found := cross_validate(resampler), Unavailable):
            return found
        scores = [score for score in found.scores if score.strategy in ("chosen", "challenger")]
        by_number = {rival.number: score for rival, score in zip(scored, scores, strict=True)}
        return [by_number[rival.number] for rival in self.rivals]

    def average(self, criterion: str | None = None) -> AveragedModel:
        """All the models, each counted by its weight."""
        return AveragedModel.of(self.models, information_criterion(criterion or self.criterion))

    def record(self, held_out: list[Score] | Unavailable) -> dict[str, Any]:
        """What a comparison adds to the JSON of its best model."""
        ranking, average = self.ranking.to_dict("records"), self.average()
        for position, entry in enumerate(ranking):
            score = None if isinstance(held_out, Unavailable) else held_out[position]
            alone = self.rows_alone.get(entry["number"])
            entry["held_out"] = score and {"rmse": score.rmse, "mae": score.mae}
            entry["rows_alone"] = None if alone is None else len(alone)
            entry["coefficients"] = self.models[position].coefficients.reset_index().to_dict("records")
        return {
            "criterion": self.criterion,
            "dispersion": self.dispersion,
            "ranking": ranking,
            "tests": self.tests.to_dict("records"),
            "rows_lost": self.rows_lost,
            "average": {
                "importance": average.importance.to_dict(),
                "slopes": average.slopes.reset_index().to_dict("records"),
            },
        }


def _original_r2(model: Model) -> float:
    sample = model.sample
    errors = sample.observed - model.fitted_means
    about_mean = sample.observed - np.average(sample.observed, weights=sample.weights)
    return float(1 - np.average(errors**2, weights=sample.weights) / np.average(about_mean**2, weights=sample.weights))


def _term_names(model: Model) -> Iterator[str]:
    """patsy's, but a level that is set against the factor's first has one name under any spelling of that."""
    columns = model.design.coefficients
    usual = [
        f.name for f in model.design.factors if f.levels[1:] == tuple(c.level for c in columns if c.factor == f.name)
    ]
    return (f"{column.factor}[T.{column.level}]" if column.factor in usual else column.name for column in columns)
