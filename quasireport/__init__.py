"""Exact model selection over elementary transforms, written up as a document that a reviewer can sign."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that `quasireport --help` does not wait for pandas.
_HOMES = {
    "InputError": "errors",
    "read_table": "tables",
    "compete": "contest",
    "Contest": "contest",
    "Column": "sample",
    "Model": "models.model",
    "fit": "formulas.fitting",
    "compare_degrees": "formulas.degrees",
    "load": "saved",
    "Report": "report",
}

if TYPE_CHECKING:
    pass


def __getattr__(name: str) -> Any:
    if name == "datasets":
        return import_module(".datasets", __name__)
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOMES[name]}", __name__), name)
