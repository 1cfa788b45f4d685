"""A contest's results. Each search runs when its answer is first needed, and is then kept."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from quasireport import search
from quasireport.arrays import Bools
from quasireport.contest import frames
from quasireport.contest.admission import admit_pairs
from quasireport.contest.one_standard_error import LeaveOneOut, leave_one_out
from quasireport.contest.picking import Picks, picked_terms
from quasireport.contest.reduction import full_layout, row_blocks
from quasireport.contest.refitting import Fitter
from quasireport.contest.settings import Settings, parse_ceiling, parse_count, parse_criterion
from quasireport.contest.two_terms import TwoTermTest, run_two_term_tests
from quasireport.curves.term import Term
from quasireport.curves.transforms import IDENTITY
from quasireport.errors import InputError
from quasireport.limits import MAX_BEST_MODELS, MAX_LISTED_MODELS
from quasireport.models.choice import Choice, Criterion
from quasireport.models.identification import require_independent, require_rows
from quasireport.models.model import Model
from quasireport.progress import progress_bar
from quasireport.sample import Factor, Sample
from quasireport.terms.candidates import Candidates, admit
from quasireport.terms.specification import Specification

INTERPRETABLE = 0.1
"""The paper's ceiling, under which a slope can be read as if the term were a line."""


class Contest:
    """All specifications of one sample. Make one with `quasireport.compete`."""

    def __init__(
        self,
        sample: Sample,
        candidates: Candidates,
        problem: search.Problem,
        settings: Settings,
        challengers: Sequence[Model] = (),
    ) -> None:
        self.sample = sample
        self.candidates = candidates
        self.problem = problem
        self.settings = settings
        self.challengers = tuple(challengers)
        self._fitter = Fitter(sample, candidates, problem, settings.covariance)
        self._rankings: dict[tuple[Any, ...], search.Ranking] = {}
        self._tests: dict[str, list[TwoTermTest]] = {}
        self._choices: dict[tuple[Any, ...], Model] = {}

    def __repr__(self) -> str:
        return f"<Contest of {self.models:,} models for {self.sample.response.name} on {len(self.sample):,} rows>"

    def _repr_html_(self) -> str:
        from quasireport.report.notebook import contest_html

        return contest_html(self)

    @property
    def models(self) -> int:
        """The number of specifications."""
        return self.candidates.models

    @cached_property
    def front_ranking(self) -> search.Ranking:
        return self._search("Searching the front", search.pareto_front)

    @property
    def exact(self) -> bool:
        """Whether the front is proven."""
        return self.front_ranking.exact

    @property
    def r2_gap(self) -> float:
        """A proven limit on the R² that a model could gain over the front. Zero when the front is exact."""
        return self.front_ranking.r2_gap

    @cached_property
    def front_models(self) -> tuple[Model, ...]:
        return self.models_of(self.front_ranking)

    @property
    def front(self) -> pd.DataFrame:
        """The Pareto front by rising nonlinearity. Akaike weights are shared among its models."""
        return frames.front_frame(self.front_models)

    @cached_property
    def leave_one_out(self) -> LeaveOneOut:
        """The front's leave-one-out errors, which the default rule compares."""
        blocks = row_blocks(self.sample, full_layout(self.sample, self.candidates))
        return leave_one_out(self.problem, self.front_ranking.choices, blocks)

    @cached_property
    def linear(self) -> Model:
        """The model with every predictor as it is."""
        terms = [admit(self.sample, column, IDENTITY) for column in self.sample.numeric]
        return self.model_of([term for term in terms if isinstance(term, Term)], self.sample.factors)

    def choose(self, *, max_nonlinearity: float | None = None, criterion: str | None = None) -> Model:
        """The model that a rule selects. An argument left out is taken from `compete`.

        With neither, the one-standard-error rule. With a ceiling, the best R² under it. With 'aic', 'aicc', 'bic'
        or 'adj-r2', the best value over all specifications and subsets of the predictors, under any ceiling.
        """
        ceiling = self._ceiling(max_nonlinearity)
        named = parse_criterion(criterion, self.settings.robust) or self.settings.criterion
        if (ceiling, named) not in self._choices:
            if ceiling is None and named is None:
                ranking, position = self.front_ranking, self.leave_one_out.chosen
                choice = Choice("one_standard_error")
            else:
                ranking, position = self.ranking(named or "r2", ceiling), 0
                choice = Choice("criterion" if named else "ceiling", named, ceiling)
            model = self._model_at(ranking, position)
            choice = replace(choice, exact=ranking.exact, r2_gap=ranking.r2_gap)
            if self.settings.two_terms:
                model, choice = admit_pairs(self, model, choice)
            self._choices[ceiling, named] = self._adopt(model, choice)
        return self._choices[ceiling, named]

    def pick(self, transforms: Picks) -> Model:
        """The analyst's own specification, such as ``{"temperature": "ln", "age": "x + x^2", "sex": None}``.

        A predictor that is not named keeps its least nonlinear term, and None drops one.
        """
        terms, factors = picked_terms(self.sample, self.candidates, transforms)
        design = self._fitter.speller.specification(terms, factors)
        require_rows(self.sample, design.width, spare=1)
        factor = self._fitter.rotated(design)[:, :-1]
        require_independent(factor, [None, *(column.name for column in design.coefficients[1:])])
        return self._adopt(self.model_of(terms, factors), Choice("analyst"))

    def best(self, criterion: str = "aicc", count: int = 10, *, max_nonlinearity: float | None = None) -> pd.DataFrame:
        """The `count` best models by a criterion, best first. `weight` is shared among the models listed."""
        named = parse_criterion(criterion, self.settings.robust) or "aicc"
        return frames.ranking_frame(self.best_models(named, count, max_nonlinearity=max_nonlinearity), named)

    def best_models(
        self, criterion: Criterion, count: int = 1, *, max_nonlinearity: float | None = None
    ) -> tuple[Model, ...]:
        count = parse_count("number of models", count, MAX_BEST_MODELS)
        return self.models_of(self.ranking(criterion, self._ceiling(max_nonlinearity), count))

    def ranking(self, criterion: Criterion, ceiling: float | None = None, count: int = 1) -> search.Ranking:
        """The search behind a criterion, which also says whether its answer is proven."""
        key = (criterion, ceiling, count)
        if key not in self._rankings:
            self._rankings[key] = self._search(
                f"Searching by {criterion}",
                search.best_models,
                criterion=criterion,
                count=count,
                ceiling=ceiling,
                keep=self.keep,
            )
        if len(self._rankings[key].rss) == 0:
            cause = "too few rows for it" if ceiling is None else f"a term with nonlinearity above {ceiling:g}"
            raise InputError(
                f"No model can be chosen by {criterion}: every one has {cause}. "
                "Raise the ceiling, allow 'x' for every predictor, or use another rule."
            )
        return self._rankings[key]

    @property
    def keep(self) -> Bools:
        """Which predictors no criterion may drop, numeric ones first."""
        return np.array([name in self.settings.keep for name in self.sample.predictors], dtype=bool)

    def two_terms(self, model: Model | None = None) -> list[TwoTermTest]:
        """For each predictor, whether two terms do clearly better than one. The default is `choose()`."""
        model = model or self.choose()
        if not isinstance(model.design, Specification):
            raise InputError("The two-term test needs a model from this contest, not a formula.")
        if model.formula not in self._tests:
            base = self.model_of(model.design.terms, model.design.factors)
            self._tests[model.formula] = run_two_term_tests(base, self.candidates, self._fitter)
        return self._tests[model.formula]

    @cached_property
    def all_models(self) -> pd.DataFrame:
        """Every specification of a small contest, by falling R²."""
        if self.models > MAX_LISTED_MODELS:
            raise InputError(
                f"There are {self.models:,} models, and at most {MAX_LISTED_MODELS:,} can be listed. "
                "Use `front`, or `best('r2', count)` for the top of the list."
            )
        choices = search.all_choices(self.problem)
        rss = search.residual_sums(self.problem, choices)
        return frames.all_models_frame(self.front_models[0], self.candidates, self._fitter.speller, choices, rss)

    def cloud(self, limit: int = 2000, seed: int = 0) -> pd.DataFrame:
        """The nonlinearity and R² of every model or, when there are more than `limit`, of a seeded sample."""
        many = self.models > limit
        choices = search.sample_choices(self.problem, limit, seed) if many else search.all_choices(self.problem)
        r2 = 1 - search.residual_sums(self.problem, choices) / self.sample.y_variation
        nonlinearity = self.problem.nonlinearity[choices].max(axis=1, initial=0)
        return pd.DataFrame({"nonlinearity": nonlinearity, "r2": r2}).dropna()

    def compare(self, model: Model | None = None) -> pd.DataFrame:
        """The linear, chosen and most accurate models beside the challengers."""
        named = {"linear": self.linear, "chosen": model or self.choose(), "most accurate": self.front_models[-1]}
        named |= {f"challenger {number}": rival for number, rival in enumerate(self.challengers, 1)}
        return frames.comparison_frame(named)

    def model_of(self, terms: Iterable[Term], factors: Sequence[Factor]) -> Model:
        """The fit of these terms on the contest's rows and weights."""
        return self._fitter.model(terms, factors)

    def _ceiling(self, requested: float | None) -> float | None:
        return self.settings.max_nonlinearity if requested is None else parse_ceiling(requested)

    def _search(self, description: str, run: Callable[..., search.Ranking], **options: Any) -> search.Ranking:
        with progress_bar(f"{description}, nodes", self.settings.budget, show=self.settings.progress) as update:
            return run(self.problem, budget=self.settings.budget, progress=update, **options)

    def models_of(self, ranking: search.Ranking) -> tuple[Model, ...]:
        """The fits of a search on this contest's problem."""
        return tuple(self._model_at(ranking, position) for position in range(len(ranking.rss)))

    def _model_at(self, ranking: search.Ranking, position: int) -> Model:
        terms = [self.candidates.terms[index] for index in ranking.choices[position].tolist() if index >= 0]
        return self.model_of(terms, list(compress(self.sample.factors, ranking.blocks[position])))

    def _adopt(self, model: Model, choice: Choice) -> Model:
        model.fit.require_standard_errors()
        model = model.refitted_robustly(self.settings.robust) if self.settings.robust else model
        return replace(model, choice=choice)
