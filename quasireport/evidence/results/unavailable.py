"""The former place of these, until their last importers have moved."""

from quasireport.unavailable import Reason, Unavailable

__all__ = ["Reason", "Unavailable"]
