"""The default rule: the least nonlinear front model that predicts about as well as the best one."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.contest.reduction import model_columns
from quasireport.search import Problem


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


def leave_one_out(problem: Problem, choices: Ints, blocks: Iterable[Floats]) -> LeaveOneOut:
    """Errors of the front's models, least nonlinear first, from the row blocks that made the problem."""
    solved = [_solve(problem, choice) for choice in choices]
    sums = np.zeros((2, len(choices)))
    rows, weight = 0, 0.0
    for block in blocks:
        judged = None
        for index, (columns, whitening, projection) in enumerate(solved):
            orthonormal = whitening @ block.T[columns]
            freedom = 1 - np.einsum("ij,ij->j", orthonormal, orthonormal)
            if judged is None:
                # No model can predict the only row of a level, so such rows judge none of them.
                judged = np.flatnonzero((freedom > 1e-9) & (block[:, 0] > 0))
                rows, weight = rows + len(judged), weight + float(np.sum(block[judged, 0] ** 2))
            residuals, freedom = (block[:, -1] - projection @ orthonormal)[judged], freedom[judged]
            if (freedom < 1e-12).any():
                sums[:, index] = np.inf
                continue
            squares = (residuals / freedom) ** 2
            sums[:, index] += squares.sum(), squares @ squares
    mean = sums[0] / rows
    with np.errstate(invalid="ignore"):
        variance = np.maximum(sums[1] - rows * mean**2, 0) / max(rows - 1, 1)
    return LeaveOneOut(mean * rows / weight, np.sqrt(variance / rows) * rows / weight)


def _solve(problem: Problem, choice: Ints) -> tuple[Ints, Floats, Floats]:
    """A model's columns, the matrix that makes them orthonormal, and the response's coordinates on the result."""
    columns = model_columns(problem, choice)
    left, sizes, right = np.linalg.svd(problem.factor[:, columns], full_matrices=False)
    kept = sizes > 1e-12 * sizes[0]
    return columns, right[kept] / sizes[kept, None], problem.factor[:, -1] @ left[:, kept]
