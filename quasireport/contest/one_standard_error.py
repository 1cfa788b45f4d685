"""The default rule: the least nonlinear front model that predicts about as well as the best one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search import Problem, one_blas_thread, triangular_factor

# Models are judged in batches whose rows stay in the processor's cache.
_CELLS_AT_ONCE = 2**16
# A trace of every column in a direction of its own, so that a redundant column adds nothing instead of failing.
_TRACE = 1e-13


class LeaveOneOut(NamedTuple):
    """For each front model, the mean of its squared leave-one-out errors and that mean's standard error."""

    mean: Floats
    std_error: Floats

    @property
    def best(self) -> int:
        return int(self.mean.argmin())

    @property
    def threshold(self) -> float:
        return float(self.mean[self.best] + self.std_error[self.best])

    @property
    def chosen(self) -> int:
        return int((self.mean <= self.threshold).argmax())


def leave_one_out(
    problem: Problem,
    choices: Ints,
    blocks: Iterable[Floats],
    copies: Floats | None = None,
    stands_for: Floats | None = None,
) -> LeaveOneOut:
    """Errors of the front's models, least nonlinear first, from the row blocks that made the problem.

    `copies` says how often each row is in the problem, as in a bootstrap draw. Its copies are left out together,
    or they would predict each other. With `stands_for`, the rows are only a sample, and each represents that many:
    they then estimate what leaving out adds to the residual sum of squares, which is known exactly.
    """
    sums, seen = np.zeros((2, len(choices))), np.zeros(len(choices))
    rows, weight, start = 0.0, 0.0, 0
    with one_blas_thread(), np.errstate(divide="ignore", invalid="ignore", over="ignore"):
        front = _Front(problem, choices)
        for block in blocks:
            span, start = slice(start, start + len(block)), start + len(block)
            times = np.ones(len(block)) if copies is None else copies[span]
            counts = times if stands_for is None else times * stands_for[span]
            columns = block.T[front.columns]
            if not times.all():
                present = np.flatnonzero(times)
                columns, times, counts = columns.take(present, axis=1), times[present], counts[present]
            judging = None
            for models, squares, leverage in front.fits(columns):
                freedom = 1 - times * leverage
                if judging is None:
                    # No model can predict the only row of a level, so such rows judge none of them.
                    judging = counts * ((freedom[0] > 1e-9) & (columns[0] > 0))
                    rows, weight = rows + judging.sum(), weight + judging @ columns[0] ** 2
                    freedom_floor = np.where(judging > 0, 0.0, 1.0)
                np.maximum(freedom, freedom_floor, out=freedom)
                errors = squares / (freedom * freedom)
                sums[:, models] += errors @ judging, (errors * errors) @ judging
                sums[:, models] += np.where(freedom.min(axis=1, initial=1) < 1e-12, np.inf, 0)
                seen[models] += squares @ counts
        if stands_for is not None:
            sums[0] += front.rss - seen
        sums[np.isnan(sums)] = np.inf
        variance = np.maximum(sums[1] - sums[0] ** 2 / rows, 0) / max(rows - 1, 1)
        return LeaveOneOut(sums[0] / weight, np.sqrt(variance * rows) / weight)


class _Front:
    """The models' fits. What they share, the intercept and the factors, is taken out of each row once."""

    def __init__(self, problem: Problem, choices: Ints) -> None:
        fixed = self._fixed = 1 + int(problem.block_sizes.sum())
        used = np.flatnonzero(np.bincount(choices.ravel()))
        self.columns = np.concatenate([np.arange(fixed), fixed + used, [-1]])
        factor = problem.factor[:, self.columns]
        trace = np.diag(_TRACE * np.maximum(np.abs(factor).max(axis=0), abs(factor[0, 0])))
        trace[-1] = 0
        factor = triangular_factor([np.vstack([factor, trace])])
        self._shared = np.linalg.inv(factor[:fixed, :fixed]).T
        self._shares = factor[:fixed, fixed:].T

        # For each model, its terms and then the response.
        self._members = np.column_stack([np.searchsorted(used, choices), np.full(len(choices), -1)])
        stacked = factor[fixed:, fixed:].T[self._members].transpose(0, 2, 1)
        triangles = np.asarray(np.linalg.qr(stacked, mode="r"))
        self.rss = triangles[:, -1, -1] ** 2
        # With a 1 in this corner, the inverse takes a row to its orthonormal coordinates and then its residual.
        triangles[:, -1, -1] = 1
        self._whitening = np.ascontiguousarray(np.linalg.inv(triangles).transpose(0, 2, 1))

    def fits(self, columns: Floats) -> Iterable[tuple[slice, Floats, Floats]]:
        """Batches of models, with the squared residual and the leverage of each row. A row is a column of `columns`."""
        shared = self._shared @ columns[: self._fixed]
        base = np.einsum("ij,ij->j", shared, shared)
        rest = columns[self._fixed :] - self._shares @ shared
        step = max(1, _CELLS_AT_ONCE // max(self._members.shape[1] * len(base), 1))
        for first in range(0, len(self._members), step):
            models = slice(first, first + step)
            whitened = self._whitening[models] @ rest[self._members[models]]
            yield models, whitened[:, -1] ** 2, base + np.einsum("kij,kij->kj", whitened[:, :-1], whitened[:, :-1])
