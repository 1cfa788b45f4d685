"""What the parts of the evidence share: the rule to repeat, the budgets, the cells of rows, and their pool."""

from dataclasses import dataclass, replace
from functools import cached_property

from quasireport.contest import Contest
from quasireport.curves.term import Term
from quasireport.evidence.options import Resampling
from quasireport.evidence.parallel import generator
from quasireport.evidence.pool import PANEL_ROWS, Stock, most_cells
from quasireport.evidence.refitting import is_picked
from quasireport.evidence.results.resampled import HeldFixed, Plan
from quasireport.evidence.units import Cells, Units, find_cells
from quasireport.models.choice import Choice
from quasireport.models.model import Model
from quasireport.terms.specification import Specification

FEWEST_UNITS = 5

_WORK_PER_DRAW = 40_000_000
_DRAW_BUDGETS = (300, 10_000)
_FOLD_BUDGET_MULTIPLE = 3
_WINNER_BUDGET_MULTIPLE = 15

# A trial with less work than either of these spends its time in Python, where threads only wait for each other.
_MODELS_FOR_THREADS = 10_000
_CELLS_FOR_THREADS = 100_000


@dataclass(frozen=True, eq=False)
class Study:
    model: Model
    contest: Contest | None
    units: Units
    seed: int
    options: Resampling

    @cached_property
    def rule(self) -> Choice:
        """The rule behind the model or, for an analyst's pick, the one that the contest would have applied."""
        assert self.contest is not None
        choice = self.contest.choose().choice if is_picked(self.model) else self.model.choice
        assert choice is not None
        return choice

    @property
    def ceiling(self) -> float | None:
        rules = [self.model.choice, self.contest and self.contest.settings]
        return next((rule.max_nonlinearity for rule in rules if rule and rule.max_nonlinearity is not None), None)

    @cached_property
    def contestant(self) -> Model:
        model, contest = self.model, self.contest
        if contest is None or model.robust is None:
            return model
        if isinstance(model.design, Specification):
            return contest.model_of(model.design.terms, model.design.factors)
        weighted = replace(model.sample, robustness=contest.sample.robustness)
        return Model.fitted_to(weighted, model.design, model.covariance)

    @cached_property
    def _extra(self) -> tuple[Term, ...]:
        """The model's terms that are not candidates."""
        if self.contest is None or not isinstance(self.model.design, Specification):
            return ()
        return tuple(term for term in self.model.design.terms if term not in self.contest.candidates.terms)

    @cached_property
    def _width(self) -> int:
        return 0 if self.contest is None else self.contest.problem.factor.shape[1] + len(self._extra)

    @property
    def draw_budget(self) -> int:
        """A node's cost grows about as the square of the number of columns."""
        least, most = _DRAW_BUDGETS
        return self.options.budget or min(max(round(_WORK_PER_DRAW // max(self._width, 1) ** 2, -2), least), most)

    @property
    def fold_budget(self) -> int:
        return _FOLD_BUDGET_MULTIPLE * self.draw_budget

    @property
    def winner_budget(self) -> int:
        return _WINNER_BUDGET_MULTIPLE * self.draw_budget

    @cached_property
    def cells(self) -> Cells:
        most = most_cells(len(self.model.sample), self._width) if self.contest else None
        return find_cells(self.units, most, generator(self.seed, "bundles"))

    @cached_property
    def stock(self) -> Stock:
        assert self.contest is not None
        return Stock(self.contest, self._extra, self.cells)

    @property
    def gains_from_threads(self) -> bool:
        many_models = self.contest is not None and self.contest.models > _MODELS_FOR_THREADS
        return many_models or len(self.model.sample) * self._width > _CELLS_FOR_THREADS

    def plan(self, held_fixed: tuple[HeldFixed, ...], budget: int | None, unproven: int, *, pooled: bool) -> Plan:
        sampled = pooled and self.stock.large and self.rule.rule == "one_standard_error"
        return Plan(
            seed=self.seed,
            unit=self.units.kind,
            units=self.units.count,
            column=self.units.column,
            held_fixed=held_fixed,
            budget=budget,
            unproven=unproven,
            bundles=self.cells.count if self.cells.bundled else None,
            panel_rows=PANEL_ROWS if sampled else None,
        )
