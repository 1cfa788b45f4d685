"""Operations on the entries start..stop of matrix rows.

Rows are named by index because a slice costs more than these short loops do. The unsigned counter spares numba its
check for negative indices, which would stop the loops from being vectorised.
"""

from numba import uint64

from quasireport.arrays import Floats
from quasireport.search.kernel.compiling import vectorised


@vectorised
def dot(a: Floats, i: int, b: Floats, j: int, start: int, stop: int) -> float:
    total = 0.0
    for k in range(uint64(start), uint64(stop)):
        total += a[i, k] * b[j, k]
    return total


@vectorised
def add_multiple(a: Floats, i: int, factor: float, b: Floats, j: int, start: int, stop: int) -> None:
    for k in range(uint64(start), uint64(stop)):
        a[i, k] += factor * b[j, k]


@vectorised
def set_multiple(a: Floats, i: int, factor: float, b: Floats, j: int, start: int, stop: int) -> None:
    for k in range(uint64(start), uint64(stop)):
        a[i, k] = factor * b[j, k]
