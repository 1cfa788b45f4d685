"""What the bootstrap and the folds share: the options, the procedure to repeat, the rows, and the workers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.contest import Contest
from quasireport.models.model import Model
from quasireport.options import ContestOptions, ResamplingOptions, checked, declared, default, only
from quasireport.progress import progress_bar
from quasireport.sample import Sample, Table
from quasireport.sample.dependence import Dependence
from quasireport.sample.sample import Columns
from quasireport.sample.weights import as_sampled
from quasireport.selection.procedure import Effort, Procedure
from quasireport.selection.rows import LARGE, Rows, thinned_positions
from quasireport.selection.stages.fixed import Fixed, fixed_procedure
from quasireport.selection.stages.gaps import usable_rows
from quasireport.terms.design import Basis
from quasireport.terms.specification import Specification
from quasireport.threads import one_blas_thread

Task = TypeVar("Task")
Outcome = TypeVar("Outcome")

_STREAMS = {"draw": 2, "folds": 3}
_BATCHES = 40
Unit = Literal["rows", "groups", "blocks"]
"""What stays together: nothing, the rows of a group, or a block of consecutive times."""

HeldFixed = Literal["pick", "screening", "weights"]
"""What cannot be repeated: the analyst's judgement, and the terms above a ceiling that were discarded beforehand.
The draws of a robust fit to many rows also choose under the robustness weights of the rows themselves."""

_WORK_PER_DRAW = 40_000_000
_DRAW_BUDGETS = (300, 10_000)
_FOLD_BUDGET_MULTIPLE = 3
_CELLS_FOR_THREADS = 100_000
# A column that says which row of the sample each row is. No table has this name, since names are stripped.
_POSITION = " position"


@dataclass(frozen=True, kw_only=True)
class Resampling:
    """Options for the bootstrap and for cross-validation."""

    draws: int = default(ResamplingOptions, "draws")
    folds: int = default(ResamplingOptions, "folds")
    groups: str | None = None
    """A column whose equal values mark rows that belong together. They are drawn, and held out, together."""
    time: str | None = None
    """A column of numbers or dates. Draws take blocks of time, and each fold is predicted from the past alone."""
    budget: int | None = None
    """The most nodes that one search may visit in a draw. A fold gets 3 times as many.

    The default falls from 10,000 to 300 as the candidates grow in number, and each node with them in cost.
    """
    workers: int | None = None
    """The default is what `joblib.parallel_config` sets, or else every core once the job is large enough."""
    progress: bool = True

    def __post_init__(self) -> None:
        budget = declared(ContestOptions)["budget"].check("budget", self.budget)
        vars(self).update(checked(ResamplingOptions, only(ResamplingOptions, vars(self))), budget=budget)


def generator(seed: int, stream: str, index: int = 0) -> np.random.Generator:
    """Each replicate has its own, so that the workers cannot change a result."""
    return np.random.default_rng([seed, _STREAMS[stream], index])


def run_tasks(
    job: Callable[[Task], Outcome], tasks: Sequence[Task], name: str, options: Resampling, *, large: bool
) -> list[Outcome]:
    """The outcomes in order. Threads are the default, because a process would first spend a second on imports.

    Only a `large` job gains from them. A small one spends its time in Python, where threads wait for each other.
    """
    from joblib import Parallel, delayed
    from joblib.parallel import get_active_backend

    # Asked with a preference for threads, joblib reports one worker whatever was configured.
    workers, backend = options.workers or get_active_backend()[1], get_active_backend(prefer="threads")[0]
    if workers is None and getattr(backend, "uses_threads", False):
        workers = -1 if large else 1
    # A backend that cannot hand over results as they come, such as multiprocessing, shows no progress.
    results = "generator" if backend.supports_return_generator else "list"
    parallel = Parallel(n_jobs=workers or -1, prefer="threads", return_as=results, batch_size=1)
    step, outcomes = math.ceil(len(tasks) / _BATCHES), list[Outcome]()
    with one_blas_thread(), progress_bar(name, len(tasks), show=options.progress) as update:
        for batch in parallel(delayed(_batch)(job, tasks[at : at + step]) for at in range(0, len(tasks), step)):
            outcomes += batch
            update(len(outcomes))
    return outcomes


def _batch(job: Callable[[Task], Outcome], tasks: Sequence[Task]) -> list[Outcome]:
    with one_blas_thread():
        return [job(task) for task in tasks]


@dataclass(frozen=True, kw_only=True)
class Plan:
    """How the rows were resampled, and where that fell short of repeating the whole analysis."""

    seed: int
    unit: Unit
    units: int
    column: str | None
    """The column of groups or times. Blocks without one follow the order of the rows, because of HAC errors."""
    held_fixed: tuple[HeldFixed, ...] = ()
    budget: int | None = None
    """The node budget of each search, or None if there was no search."""
    unproven: int = 0
    """Draws or folds in which a search used up that budget, and went on with the best models that it had found."""
    subsample: int | None = None
    """In a large sample, the number of rows that were taken at random and resampled."""


@dataclass(frozen=True, eq=False)
class Tabulated:
    """A formula's basis, looked up and not computed again. It may use other columns than a contest, or other rows."""

    matrix: Floats
    has_intercept: bool

    def basis(self, columns: Columns, rows: int) -> Floats:
        return self.matrix[columns[_POSITION]]


@dataclass(frozen=True, eq=False)
class Resampler:
    model: Model
    contest: Contest | None
    dependence: Dependence
    """That of the model, unless the options name other columns."""
    seed: int
    options: Resampling
    others: tuple[Model, ...] = ()
    """Without a contest, further models of the same rows to score in the same folds."""

    @property
    def challengers(self) -> tuple[Model, ...]:
        return self.contest.challengers if self.contest else self.others

    @cached_property
    def sample(self) -> Sample:
        """With the response as the analyst gave it."""
        return (self.contest or self.model).sample

    @cached_property
    def positions(self) -> Ints:
        """The rows that are resampled: all, or a random part of a large sample."""
        if len(self.sample) <= LARGE:
            return np.arange(len(self.sample))
        return thinned_positions(replace(self.sample, dependence=self.dependence))

    @cached_property
    def rows(self) -> Rows:
        """Those rows, without the table behind them, since they may travel to other machines."""
        sample = as_sampled(self.sample.take(self.positions))
        widest = self.contest and self.contest.procedures.widest
        columns = {**(widest.slice(self.positions) if widest else sample.columns), _POSITION: np.arange(len(sample))}
        return Rows(replace(sample, columns=columns, table=Table(sample.table.frame.iloc[:0].copy())))

    @cached_property
    def ties(self) -> Dependence:
        """Among the rows that are resampled."""
        return self.dependence.take(self.positions)

    @cached_property
    def units(self) -> Ints:
        """For each row that is resampled, the set of rows that it stays with."""
        return np.arange(len(self.positions)) if self.ties.clusters is None else self.ties.clusters

    @property
    def unit(self) -> Unit:
        return "rows" if not self.ties else "blocks" if self.ties.clusters is self.ties.blocks else "groups"

    @property
    def holds_weights(self) -> bool:
        drawn_by_signs = self.contest is not None and self.sample.sampling_weights is None
        return drawn_by_signs and self.model.estimator.keeps_its_weights(self.rows.sample)

    def resampled(self, model: Model) -> Basis:
        if isinstance(model.design, Specification):
            return model.design
        return Tabulated(model.basis()[self.positions], model.design.has_intercept)

    @cached_property
    def procedure(self) -> Procedure:
        """The model's own, with any challengers among its rivals."""
        design = self.resampled(self.model)
        behind = self.contest.procedures.behind if self.contest else fixed_procedure
        procedure = behind(self.model, design)
        challengers = {
            f"challenger {number}": (Fixed(self.resampled(rival), rival.sample.response),)
            for number, rival in enumerate(self.challengers, 1)
        }
        return replace(procedure, rivals={**procedure.rivals, **challengers})

    @cached_property
    def _width(self) -> int:
        return 1 + (self.contest.candidates.layout.width if self.contest else len(self.model.fit.params))

    @property
    def draw_budget(self) -> int:
        """A node's cost grows about as the square of the number of columns."""
        least, most = _DRAW_BUDGETS
        return self.options.budget or min(max(round(_WORK_PER_DRAW // self._width**2, -2), least), most)

    @property
    def draw_effort(self) -> Effort:
        """With so many candidates that a proof could not even be set up, the recommendation's descent stands alone."""
        return Effort(self.draw_budget, proofs=self.options.budget is not None or self.draw_budget > _DRAW_BUDGETS[0])

    @property
    def fold_effort(self) -> Effort:
        return self.draw_effort._replace(budget=_FOLD_BUDGET_MULTIPLE * self.draw_budget)

    @property
    def large(self) -> bool:
        return len(self.positions) * self._width > _CELLS_FOR_THREADS

    def run(self, job: Callable[[Task], Outcome], tasks: Sequence[Task], name: str) -> list[Outcome]:
        return run_tasks(job, tasks, name, self.options, large=self.large)

    def plan(self, effort: Effort, exact: list[bool]) -> Plan:
        held: dict[HeldFixed, bool] = {
            # A model that comes without its contest cannot be chosen again either.
            "pick": self.procedure.rule.name == "analyst" and (self.contest or self.model.choice) is not None,
            "screening": bool(self.contest and any(entry.term for entry in self.contest.candidates.exclusions)),
            "weights": self.holds_weights,
        }
        return Plan(
            seed=self.seed,
            unit=self.unit,
            units=int(self.units.max()) + 1,
            column=self.ties.groups_name or self.ties.sets_name or self.ties.time_name,
            held_fixed=tuple(step for step in held if held[step]),
            budget=effort.budget if self.contest else None,
            unproven=exact.count(False),
            subsample=len(self.positions) if len(self.positions) < self.sample.size else None,
        )


def complete_rows(rows: Rows, design: Basis) -> Rows:
    """A replicate may choose a predictor that has gaps. It is then fitted to the rows that have it."""
    usable = usable_rows(rows.sample, design)
    return rows if usable.all() else rows.take(np.flatnonzero(usable))
