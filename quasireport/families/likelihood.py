"""The former place of these, until their last importers have moved."""

from quasireport.arrays import Floats
from quasireport.families.solution import Solution


def left_out(found: Solution, basis: Floats) -> Floats:
    return found.family.left_out(found, basis)
