"""Names for the array types used throughout, and a typed form of one NumPy call."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def r_factor(matrix: Floats) -> Floats:
    """R of the QR decomposition, of one small matrix or of a stack of them."""
    return cast(Floats, np.linalg.qr(matrix, mode="r"))
