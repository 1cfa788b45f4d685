"""The former place of this, until its last importers have moved."""

from typing import Any


def calibrate(sample: Any, family: Any, eta: Any, dispersion: float = 1.0) -> Any:
    return family.calibration(sample, eta, dispersion)
