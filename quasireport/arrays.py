"""Names for the array types used throughout, and two small pieces of linear algebra."""

from typing import cast

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]


def r_factor(matrix: Floats) -> Floats:
    """R of the QR decomposition, of one small matrix or of a stack of them."""
    return cast(Floats, np.linalg.qr(matrix, mode="r"))


def variances_of(rows: Floats, covariance: Floats) -> Floats:
    """Of each row's product with coefficients that have this covariance."""
    return np.einsum("ij,ij->i", rows @ covariance, rows).clip(min=0)
