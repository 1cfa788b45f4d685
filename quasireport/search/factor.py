"""The triangular factor of a tall matrix, accumulated a block of rows at a time."""

from collections.abc import Iterable

import numpy as np

from quasireport.arrays import Floats
from quasireport.threads import one_blas_thread

_WIDE = 256


def block_rows(width: int) -> int:
    """Enough rows to hide the cost of making a block in Python, and few enough to stay in the processor's cache.

    A wide matrix outgrows the cache anyway, and comes whole if it has a few thousand rows.
    """
    return max(1024, min(16384, 2 ** (19 if width < _WIDE else 22) // width))


def triangular_factor(blocks: Iterable[Floats]) -> Floats:
    """The square R of the QR decomposition of the blocks stacked. The blocks may be overwritten."""
    from scipy.linalg import qr
    from scipy.linalg.lapack import dtpqrt

    factor = None
    with one_blas_thread():
        for block in blocks:
            width = block.shape[1]
            if factor is None and _WIDE <= width <= len(block):  # as quick, and it lets other threads run
                factor = np.asfortranarray(qr(block, overwrite_a=True, mode="raw", check_finite=False)[1])
                continue
            if factor is None:
                factor = np.zeros((width, width), order="F")
            panel = min(width, 8 if width < 64 else 16 if width < 512 else 32)
            factor = dtpqrt(0, panel, factor, block, overwrite_a=True, overwrite_b=True)[0]
    if factor is None:
        raise ValueError("There are no rows to factor.")
    return factor
