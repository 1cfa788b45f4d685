"""One engine for comparing models of the same rows, and the fitting of the formulas that are handed to it."""

from quasireport.comparison.averaging import AveragedModel
from quasireport.comparison.comparison import CRITERIA, Comparison, akaike_weights, information_criterion

__all__ = ["CRITERIA", "AveragedModel", "Comparison", "akaike_weights", "information_criterion"]
