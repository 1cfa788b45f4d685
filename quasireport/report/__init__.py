"""The review document. This layer words, draws and writes results, and computes no statistics."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from quasireport.report.document import Report

__all__ = ["Report"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that checking a file name or an option does not wait for pandas.
    if name != "Report":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from quasireport.report.document import Report

    return Report
