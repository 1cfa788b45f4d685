"""The whole procedure, repeated on bootstrap replicates.

The family simulates each replicate's outcomes from a flexible model. Sampling weights may depend on the outcomes, so
rows that have them keep their outcomes and get random weights instead: the Bayesian bootstrap.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.errors import InputError
from quasireport.evidence.parallel import generator
from quasireport.evidence.resampler import Resampler
from quasireport.families.family import Family, Simulator
from quasireport.sample import Response, Sample
from quasireport.selection.procedure import Effort, Procedure, Selection
from quasireport.selection.rows import Rows
from quasireport.selection.stages.fixed import OnScale
from quasireport.selection.stages.gaps import usable_rows
from quasireport.terms.specification import Specification

Bend = Literal["levels_off", "straight", "accelerates", "turns", "dropped"]

_POINTS = 17


class Shape(NamedTuple):
    """How one numeric predictor enters a fit."""

    transform: str | None
    bend: Bend
    slope: float
    middle_slope: float


DROPPED = Shape(None, "dropped", 0.0, 0.0)


class Draw(NamedTuple):
    response: Response
    design: Specification
    shapes: dict[str, Shape]
    """On the scale of the model under review, whatever scale the draw chose."""
    exact: bool


def shapes_of(design: Specification, params: Floats, rows: Rows, grids: Mapping[str, Floats]) -> dict[str, Shape]:
    """A grid runs evenly across the predictor's range, and then has the two ends of its middle."""
    shapes = {}
    for name in design.curves.keys() & grids.keys():
        sweep, x = design.sweep(name, rows.sample.columns, rows.sample.multiplicity), grids[name]
        curve = sweep.basis(x) @ params[sweep.columns]
        steps, rise = np.diff(curve[:-2]), curve[-3] - curve[0]
        bend: Bend = "accelerates" if (curve[:-2].mean() - curve[0] - rise / 2) * rise < 0 else "levels_off"
        if sweep.single:
            bend = "straight" if not sweep.single.curved else "accelerates" if sweep.single.bend >= 0 else "levels_off"
        elif steps.min() < 0 < steps.max():
            bend = "turns"
        shapes[name] = Shape(sweep.name, bend, rise / (x[-3] - x[0]), (curve[-1] - curve[-2]) / (x[-1] - x[-2]))
    return shapes


def _simulated(rows: Rows, simulator: Simulator, random: np.random.Generator) -> Rows:
    return rows.redrawn(simulator(random))


def _reweighted(sample: Sample, units: Ints, random: np.random.Generator) -> Rows:
    factors = random.exponential(size=units.max() + 1)[units]
    factors /= sample.average(factors)
    return Rows(replace(sample.weighted_by(factors), sampling_weights=factors * np.asarray(sample.sampling_weights)))


@dataclass(frozen=True, eq=False)
class Bootstrap:
    procedure: Procedure
    effort: Effort
    seed: int
    grids: dict[str, Floats]
    response: Response
    family: Family
    """A replicate may choose another scale or family. Its terms are refitted with these, so that its slopes compare."""
    replicate: Callable[[np.random.Generator], Rows]
    truth: dict[str, Shape]
    """The flexible model's, which is what each draw estimates."""

    @classmethod
    def of(cls, resampler: Resampler) -> "Bootstrap":
        procedure, rows, response = resampler.procedure, resampler.rows, resampler.model.sample.response
        start = replace(OnScale(response)(procedure.run(rows, resampler.fold_effort)), family=procedure.family)
        flexible, scaled = procedure.rival(start, "flexible"), rows.on_scale(response)
        fit = flexible.family.estimate(scaled, flexible.design)
        if rows.sample.sampling_weights is None:
            simulator = fit.family.simulator(fit, scaled.projection(flexible.design), resampler.ties)
            replicate = partial(_simulated, rows, simulator)
        else:
            replicate = partial(_reweighted, rows.sample, resampler.units)
        grids = {
            column.name: np.append(np.linspace(column.low, column.high, _POINTS), resampler.sample.middle(column.name))
            for column in resampler.sample.numeric
        }
        truth = shapes_of(flexible.specification, fit.params, scaled, grids)
        return cls(procedure, resampler.draw_effort, resampler.seed, grids, response, flexible.family, replicate, truth)

    def rows(self, index: int) -> Rows:
        return self.replicate(generator(self.seed, "draw", index))

    def draw(self, index: int) -> Draw | None:
        """None if the procedure finds no model."""
        rows = self.rows(index)
        try:
            selection: Selection = self.procedure.run(rows, self.effort)
            rows, usable = rows.on_scale(self.response), usable_rows(rows.sample, selection.design)
            rows = rows if usable.all() else rows.take(np.flatnonzero(usable))
            params = self.family.estimate(rows, selection.design).params
        except InputError:
            return None
        design = selection.specification
        return Draw(
            selection.rows.sample.response, design, shapes_of(design, params, rows, self.grids), selection.exact
        )
