"""A contest's results. Each search runs when its answer is first needed, and is then kept."""

from collections.abc import Sequence
from functools import cached_property

import pandas as pd

from quasireport import display
from quasireport.comparison import AveragedModel, Comparison, information_criterion
from quasireport.contest.front import Front, akaike_frame, figures_of
from quasireport.contest.picking import Picks, picked_specification
from quasireport.contest.procedures import Procedures
from quasireport.contest.shortlist import Shortlist
from quasireport.errors import InputError
from quasireport.limits import MAX_BEST_MODELS
from quasireport.models.choice import Criterion, Rule
from quasireport.models.identification import require_independent, require_rows
from quasireport.models.model import Model
from quasireport.options import Option
from quasireport.sample import Response
from quasireport.selection.paths import Paths
from quasireport.selection.procedure import Effort, Selection
from quasireport.selection.rows import Rows
from quasireport.selection.stages.two_terms import TwoTermTest, run_two_term_tests
from quasireport.selection.stages.weights import Decorrelate, DownWeightOutliers
from quasireport.selection.working import least_squares_rows
from quasireport.terms.specification import Specification
from quasireport.threads import one_blas_thread

_COUNT = Option("", limits=(1, MAX_BEST_MODELS), hint=int)


class Contest:
    """All specifications of one sample. Make one with `quasireport.compete`."""

    def __init__(self, rows: Rows, procedures: Procedures, challengers: Sequence[Model] = ()) -> None:
        self.rows, self.procedures, self.challengers = rows, procedures, tuple(challengers)
        self.sample, self.candidates, self.options = rows.sample, procedures.candidates, procedures.options
        self.effort = Effort(self.options["budget"], self.options["progress"])
        self.paths = Paths(Selection(rows, self.effort, procedures.family))
        self._fronts: dict[Response, Front] = {}
        self._chosen: dict[Rule, Model] = {}

    def __repr__(self) -> str:
        return f"<Contest of {self.models:,} models for {self.sample.response.name} on {self.sample.size:,} rows>"

    def _repr_html_(self) -> str | None:
        return display.html(self)

    def front_on(self, response: Response) -> Front:
        """The paper's contest on one scale of the response."""
        if response not in self._fronts:
            weighed = DownWeightOutliers(self.candidates)(Selection(self.rows, self.effort, self.procedures.family))
            self._fronts[response] = Front(weighed.rows.on_scale(response), self.procedures, self.effort)
        return self._fronts[response]

    @cached_property
    def _front(self) -> Front:
        return self.front_on(self.sample.response)

    @property
    def models(self) -> int:
        """The number of specifications."""
        return self.candidates.models

    @property
    def exact(self) -> bool:
        """Whether the front is proven."""
        return self._front.exact

    @property
    def r2_gap(self) -> float:
        """A proven limit on the R² that a model could gain over the front. Zero when the front is exact."""
        return self._front.r2_gap

    @property
    def front_models(self) -> tuple[Model, ...]:
        return self._front.models

    @property
    def front(self) -> pd.DataFrame:
        """The Pareto front by rising nonlinearity. Akaike weights are shared among its models."""
        return self._front.table

    @property
    def linear(self) -> Model:
        """The model with every predictor as it is."""
        return self._front.linear

    @property
    def all_models(self) -> pd.DataFrame:
        """Every specification of a small contest, by falling R²."""
        return self._front.all_models

    @cached_property
    def shortlist(self) -> pd.DataFrame:
        """Every model that the document mentions, by length, with figures that are comparable across scales."""
        return self.shortlist_with(self.choose()).table

    def shortlist_with(self, model: Model) -> Shortlist:
        """With this model under review."""
        return Shortlist(self, model)

    def choose(
        self,
        *,
        max_nonlinearity: float | None = None,
        criterion: str | None = None,
        max_terms: int | None = None,
        terms: int | None = None,
    ) -> Model:
        """The model that a rule selects. An argument left out is taken from `compete`.

        With none, the recommendation. With `max_terms`, the best model of at most so many terms, and with `terms`, of
        just so many. With a ceiling, the best R² under it. With 'aic', 'aicc', 'bic' or 'adj-r2', the best value over
        all specifications and subsets of the predictors, under any ceiling.
        """
        model = self.chosen_by(self.procedures.rule(max_nonlinearity, criterion, max_terms=max_terms, terms=terms))
        model.fit.require_standard_errors()
        return model

    def chosen_by(self, rule: Rule) -> Model:
        if rule not in self._chosen:
            procedure = self.procedures.of(rule)
            self._chosen[rule] = procedure.fit(self.paths.through(procedure.stages))
        return self._chosen[rule]

    def pick(self, transforms: Picks) -> Model:
        """The analyst's own specification, such as ``{"temperature": "ln", "age": "x + x^2", "sex": None}``.

        A predictor that is not named keeps its least nonlinear term, and None drops one.
        """
        design = self._front.fitter.speller.specification(
            picked_specification(self.sample, self.candidates, transforms)
        )
        require_rows(self.sample, design.width, spare=1)
        factor = self._front.fitter.rotated(design)[:, :-1]
        require_independent(factor, [None, *(column.name for column in design.coefficients[1:])])
        procedure = self.procedures.picking(design)
        model = procedure.fit(procedure.run(self.rows, self.effort))
        model.fit.require_standard_errors()
        return model

    def best(self, criterion: str = "aicc", count: int = 10, *, max_nonlinearity: float | None = None) -> pd.DataFrame:
        """The `count` best models by a criterion, best first. `weight` is shared among the models listed."""
        named = self.procedures.rule(criterion=criterion).criterion or "aicc"
        compared = Comparison.numbered(self.best_models(named, count, max_nonlinearity=max_nonlinearity), named)
        (delta, weight), transforms = compared.weighed(), [model.transforms for model in compared.models]
        return pd.DataFrame(figures_of(compared)).assign(transforms=transforms, delta=delta, weight=weight)

    def average(self, criterion: str = "aicc", count: int = 10) -> AveragedModel:
        """The `count` best models by 'aic', 'aicc' or 'bic', averaged with the weights that `best` lists."""
        named = information_criterion(criterion)
        return Comparison.numbered(self.best_models(named, count), quasi=True).average(named, self.sample.predictors)

    def best_models(
        self, criterion: Criterion, count: int = 1, *, max_nonlinearity: float | None = None
    ) -> tuple[Model, ...]:
        rule = self.procedures.rule(max_nonlinearity, criterion)
        ranking = self._front.ranking(criterion, rule.max_nonlinearity, _COUNT.check("count", count))
        if len(ranking.rss) == 0:
            raise self.procedures.best_by(criterion, rule.max_nonlinearity).no_model()
        return self._front.models_of(ranking)

    @one_blas_thread()
    def two_terms(self, model: Model | None = None) -> list[TwoTermTest]:
        """For each predictor, whether two terms do clearly better than one. The default is `choose()`."""
        model = model or self.choose()
        if not isinstance(design := model.design, Specification):
            raise InputError("The two-term test needs a model from this contest, not a formula.")
        front = self.front_on(model.sample.response)

        def run() -> list[TwoTermTest]:
            rows = Decorrelate(self.candidates)(Selection(least_squares_rows(front.rows, model), self.effort)).rows
            return run_two_term_tests(rows, design, self.candidates, front.fitter)

        return front.rows.memo.get_or_make(("two terms", design), run)

    def compare(self, model: Model | None = None) -> pd.DataFrame:
        """The linear, chosen and most accurate models beside the challengers. Across scales, use `aic_original`."""
        named = {"linear": self.linear, "chosen": model or self.choose(), "most accurate": self.front_models[-1]}
        named |= {f"challenger {number}": rival for number, rival in enumerate(self.challengers, 1)}
        return akaike_frame(Comparison(named)).set_axis(pd.Index([*named], name="model"))
