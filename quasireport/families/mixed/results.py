"""statsmodels' least squares on whitened rows. Its own GLS would need the covariance of every pair of rows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from statsmodels.regression.linear_model import OLS

from quasireport.arrays import Floats


class GLS(OLS):
    def __init__(self, y: Floats, basis: Floats, whitening: Callable[[Floats], Floats], has_constant: bool) -> None:
        self.whitening = whitening
        super().__init__(y, basis, hasconst=has_constant)

    def whiten(self, x: Any) -> Floats:
        return self.whitening(np.reshape(np.asarray(x), (len(x), -1))).reshape(np.shape(x))
