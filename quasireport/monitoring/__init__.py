"""A signed model on later rows: does it do what its review promised? docs/evidence.md has the method."""

from quasireport.monitoring.validation import ExternalValidation, validate

__all__ = ["ExternalValidation", "validate"]
