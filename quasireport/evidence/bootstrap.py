"""The whole choice, repeated on bootstrap draws."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Bools, Floats, Ints
from quasireport.evidence.parallel import generator, run_tasks
from quasireport.evidence.pool import Panel, least_squares
from quasireport.evidence.refitting import is_picked
from quasireport.evidence.study import Study
from quasireport.evidence.trial import Course, NoModelError, Selection, Trial
from quasireport.models.choice import Choice
from quasireport.terms.specification import Specification

_BATCHES = 40


class Draw(NamedTuple):
    selection: Selection
    """By the rule."""
    slopes: Floats
    """k under the rule, or under the analyst's pick."""
    accurate_slopes: Floats
    """k under the most accurate model."""
    lost: Bools
    incomplete: bool
    exact: bool


def run_draws(study: Study) -> list[Draw | None]:
    """None stands for a draw with too few distinct rows."""
    draws = study.options.draws
    step = -(-draws // _BATCHES)
    return run_tasks(
        _bootstrap(study).batch,
        (range(first, min(first + step, draws)) for first in range(0, draws, step)),
        description="Bootstrap draws",
        total=draws,
        options=study.options,
        gains_from_threads=study.gains_from_threads,
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Bootstrap:
    course: Course
    panel: Panel
    rule: Choice
    seed: int
    unit: Ints
    """Of each cell."""
    owner: Ints
    chord: Floats
    """For each of the pool's columns but the last, its predictor and its slope across that predictor's range."""
    pick: Ints | None
    """The columns of the analyst's own model."""

    def batch(self, indices: range) -> list[Draw | None]:
        return [self._draw(index) for index in indices]

    def _draw(self, index: int) -> Draw | None:
        course, units = self.course, int(self.unit.max()) + 1
        taken = np.bincount(generator(self.seed, "draw", index).integers(units, size=units), minlength=units)
        counts = taken[self.unit].astype(np.float64)
        if course.pool.sizes @ (counts > 0) < len(course.linear) + course.paired.sum() + 2:
            return None
        trial = Trial(course, counts)
        try:
            selection = trial.by_rule(self.rule, self.panel)
            accurate = trial.most_accurate()
        except NoModelError:
            return None
        lost = trial.lost
        return Draw(
            selection=selection,
            slopes=self._slopes(trial, self._columns(selection) if self.pick is None else self.pick),
            accurate_slopes=self._slopes(trial, self._columns(accurate)),
            lost=lost[course.fixed :],
            incomplete=trial.incomplete or bool(lost.any()),
            exact=trial.exact,
        )

    def _columns(self, selection: Selection) -> Ints:
        return self.course.columns(np.concatenate([selection.choice, self.course.pairs]), selection.blocks)

    def _slopes(self, trial: Trial, columns: Ints) -> Floats:
        rises = least_squares(trial.factor, columns) * self.chord[columns]
        return np.bincount(self.owner[columns], rises, minlength=len(self.course.paired)).astype(np.float64)


def _bootstrap(study: Study) -> _Bootstrap:
    contest, design, stock = study.contest, study.model.design, study.stock
    assert contest is not None and isinstance(design, Specification)
    course = Course.of(contest, stock.pool, study.draw_budget)
    position = {column.name: index for index, column in enumerate(contest.sample.numeric)}
    terms = stock.layout.terms
    owner = np.array([position[term.variable] for term in terms])
    chord = [np.diff(term.shape(np.array([term.low, term.high])))[0] / (term.high - term.low) for term in terms]
    own = np.array([terms.index(term) for term in design.terms], dtype=np.int64)
    paired = np.bincount(owner[own], minlength=len(position)) > 1
    kept = np.array([factor in design.factors for factor in contest.sample.factors], dtype=bool)
    return _Bootstrap(
        course=replace(course, paired=paired, pairs=own[paired[owner[own]]]),
        panel=stock.panel(np.ones(study.cells.count, dtype=bool), generator(study.seed, "panel")),
        rule=study.rule,
        seed=study.seed,
        unit=study.cells.unit,
        owner=np.pad(owner, (course.fixed, 0)),
        chord=np.pad(chord, (course.fixed, 0)),
        pick=course.columns(own, kept) if is_picked(study.model) else None,
    )
