"""The documents. This layer words, draws and writes results, and computes no statistics."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quasireport.report.comparison import ComparisonReport
    from quasireport.report.document import Report
    from quasireport.report.monitoring import ValidationReport

__all__ = ["ComparisonReport", "Report", "ValidationReport"]

_HOMES = {"ComparisonReport": "comparison", "Report": "document", "ValidationReport": "monitoring"}


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that checking a file name or an option does not wait for pandas.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
