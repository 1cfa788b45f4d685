"""The former place of these, until their last importers have moved."""

from quasireport.families.calibration import Bin, Calibration

__all__ = ["Bin", "Calibration"]
