"""The schedule of the local search, which fills the archive before any tree is grown."""

import numpy as np

from quasireport.arrays import Floats, Ints
from quasireport.search.kernel.archive import Archive, Design
from quasireport.search.kernel.descent import climb, empty_tableau
from quasireport.search.kernel.tree import WORK_PER_NODE

# In nodes. The local search may take a quarter of the budget over again, and this much however small the budget is.
_LEAST_ALLOWANCE = 20_000
_FEWEST_STEPS = 4
_MOST_STEPS_PER_CALL = 32


def search_locally(design: Design, archive: Archive, start: Ints | None, *, front: bool, budget: int) -> Floats:
    """Returns each group's merit under each ceiling, as `Tableau.merit` defines it."""
    size, top = len(design.scratch), len(design.height) - 1
    step_work = size * len(design.columns) * (size + 32)
    affordable = max(_FEWEST_STEPS, max(budget // 4, _LEAST_ALLOWANCE) * WORK_PER_NODE // (2 * step_work))

    # The ceiling rises, and each column is tried as it comes within reach.
    rising = _thinned(_options_by_level(design), affordable)
    kicks, ceilings = rising, design.level[rising]
    if front:
        # It falls again, so that what was learnt above can improve the levels below.
        falling = _thinned(np.arange(top, -1, -1), affordable)
        kicks, ceilings = np.append(kicks, np.full(len(falling), -1)), np.append(ceilings, falling)
    else:
        kicks, ceilings = np.append(kicks, rising), np.append(ceilings, np.full(len(rising), top))

    tableau = empty_tableau(design)
    if start is not None:
        tableau.picks[0] = start
        kicks, ceilings = np.array([-1]), np.array([top])
    stride = int(np.clip(_LEAST_ALLOWANCE * WORK_PER_NODE // step_work, 1, _MOST_STEPS_PER_CALL))
    for first in range(0, len(kicks), stride):
        climb(design, archive, tableau, kicks[first : first + stride], ceilings[first : first + stride])
    visited = np.zeros(top + 1, dtype=np.int64)
    visited[ceilings] = ceilings
    return tableau.merit[np.maximum.accumulate(visited)]


def _options_by_level(design: Design) -> Ints:
    is_option = np.repeat(~design.joint, np.diff(design.starts))
    is_option[design.starts[:-1]] = True
    options = np.flatnonzero(is_option)
    return options[np.argsort(design.level[options], kind="stable")]


def _thinned(steps: Ints, count: int) -> Ints:
    return steps if len(steps) <= count else steps[np.linspace(0, len(steps) - 1, count).astype(np.int64)]
