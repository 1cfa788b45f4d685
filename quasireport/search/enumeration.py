"""Every model of a small space, in NumPy alone.

Models that agree on the first groups share the work of projecting them out. So a model costs little more than one
pass over a column, however many predictors it has.
"""

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.goal import Goal, select
from quasireport.search.problem import DEPENDENT
from quasireport.search.space import Found, Space, lengths

_CELLS_AT_ONCE = 2**17


def model_counts(space: Space) -> list[int]:
    """The number of options in each group."""
    return (np.where(space.joint, 1, np.diff(space.starts)) + space.optional).tolist()


def every_residual_norm(space: Space) -> Floats:
    """Of all models, with the last group's option changing fastest. NaN for a rank-deficient one."""
    return _expand(space, space.columns[None], 0)


def _expand(space: Space, residuals: Floats, group: int) -> Floats:
    """`residuals` holds, for each way to settle the earlier groups, what is left of the later columns."""
    if group == len(space.joint):
        return lengths(residuals[:, 0])
    count, options = int(space.starts[group + 1] - space.starts[group]), len(space.options(group))
    if len(residuals) > 1 and residuals[:, count:].size * options > _CELLS_AT_ONCE:
        return np.concatenate([_expand(space, half, group) for half in np.array_split(residuals, 2)])
    later = residuals[:, None, count:]
    if space.joint[group]:
        children = project_out_leading(residuals, count)[:, None]
    else:
        children = _without(later, residuals[:, :count])
    if space.optional[group]:
        children = np.concatenate([later, children], axis=1)
    return _expand(space, children.reshape(-1, *children.shape[2:]), group + 1)


def project_out_leading(stacks: Floats, count: int) -> Floats:
    """What the first `count` vectors of each stack leave of the others."""
    for _ in range(count):
        stacks = _without(stacks[:, 1:], stacks[:, 0])
    return stacks


def _without(vectors: Floats, direction: Floats) -> Floats:
    """One step of modified Gram–Schmidt, which gives residuals as accurately as a Householder QR does."""
    length = lengths(direction)
    unit = direction / np.where(length > DEPENDENT, length, np.nan)[..., None]
    along = (vectors @ unit[..., None]) * unit[..., None, :]
    return np.subtract(vectors, along, out=along)


def enumerate_models(space: Space, goal: Goal) -> Found:
    norm = every_residual_norm(space)
    options = [np.array(space.options(group)) for group in range(len(space.joint))]
    level = _combined(np.maximum, [np.append(space.level, 0)[picks] for picks in options])
    bend = _combined(np.add, [np.append(space.nonlinearity, 0)[picks] for picks in options])
    size = _combined(np.add, [(picks >= 0) * width for picks, width in zip(options, space.widths, strict=True)])
    penalty = _combined(np.add, [goal.penalty[picks] for picks in options])
    found = select(goal, norm, size, penalty, level, bend)
    return Found(models_at(options, found), norm[found], nodes=len(norm))


def models_at(options: list[Ints], numbers: Ints) -> Ints:
    """The models with these numbers, when the last group's option changes fastest."""
    picks = np.empty((len(numbers), len(options)), dtype=np.int64)
    for group in reversed(range(len(options))):
        numbers, place = np.divmod(numbers, len(options[group]))
        picks[:, group] = options[group][place]
    return picks


def _combined(operation: np.ufunc, values: list[np.ndarray]) -> np.ndarray:
    """A value for each model, from one for each option of each group."""
    result = np.zeros(1, dtype=np.int64)
    for part in values:
        result = operation.outer(result, part).ravel()
    return result
