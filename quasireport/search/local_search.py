"""The schedule of the local search, which finds models for the tree to beat."""

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.descent import descend, new_tableau
from quasireport.search.kernel.incumbents import Incumbents, SearchArrays
from quasireport.search.kernel.tree import WORK_PER_NODE

# In nodes. The local search may take a quarter of the budget over again, and this much however small the budget is.
_LEAST_ALLOWANCE = 1_000
_NODES_PER_CALL = 20_000
_MOST_STEPS_PER_CALL = 32


def descend_once(arrays: SearchArrays, best: Incumbents, gram: Floats, start: Ints) -> None:
    descend(arrays, best, new_tableau(gram, start), np.array([-1]), np.array([len(arrays.height) - 1]))


def search_locally(arrays: SearchArrays, best: Incumbents, gram: Floats, budget: int, *, front: bool) -> None:
    size, top = len(arrays.scratch), len(arrays.height) - 1
    # A step sweeps about the whole model once, and each factor in and out in every pass.
    step_work = size * len(gram) * (size + 32 + 16 * (size - 1 - len(arrays.joint)))
    affordable = max(2 * front, max(budget // 4, _LEAST_ALLOWANCE) * WORK_PER_NODE // (2 * step_work))

    # The ceiling rises, and each column is tried as it comes within reach.
    rising = _thinned(_options_by_level(arrays), affordable)
    kicks, ceilings = rising, arrays.level[rising]
    if front:
        # It falls again, so that what was learnt above can improve the levels below.
        falling = _thinned(np.arange(top, -1, -1), affordable)
        kicks, ceilings = np.append(kicks, np.full(len(falling), -1)), np.append(ceilings, falling)
    else:
        kicks, ceilings = np.append(kicks, rising), np.append(ceilings, np.full(len(rising), top))

    tableau = new_tableau(gram, np.full(len(arrays.joint), -1))
    stride = min(max(_NODES_PER_CALL * WORK_PER_NODE // step_work, 1), _MOST_STEPS_PER_CALL)
    for first in range(0, len(kicks), stride):
        descend(arrays, best, tableau, kicks[first : first + stride], ceilings[first : first + stride])


def _options_by_level(arrays: SearchArrays) -> Ints:
    is_option = np.repeat(~arrays.joint, np.diff(arrays.starts))
    is_option[arrays.starts[:-1]] = True
    options = np.flatnonzero(is_option)
    return options[np.argsort(arrays.level[options], kind="stable")]


def _thinned(steps: Ints, count: int) -> Ints:
    return steps if len(steps) <= count else steps[np.linspace(0, len(steps) - 1, count).astype(np.int64)]
