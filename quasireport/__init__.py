"""Exact model selection over elementary transforms, written up as a document that a reviewer can sign."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from quasireport.version import __version__ as __version__

# Names load on first use, so that `quasireport --help` does not wait for pandas.
_HOMES = {
    "Column": "sample",
    "ComparisonReport": "report.document",
    "Contest": "api",
    "InputError": "errors",
    "Model": "api",
    "QuasilinearClassifier": "estimator",
    "QuasilinearRegressor": "estimator",
    "Report": "report.document",
    "Resampling": "evidence",
    "Study": "study",
    "ValidationReport": "report.document",
    "assess": "evidence",
    "compare": "api",
    "compare_degrees": "api",
    "compete": "api",
    "fit": "api",
    "load": "saved",
    "read_table": "tables",
    "validate": "monitoring",
}

if TYPE_CHECKING:
    from quasireport import datasets as datasets
    from quasireport.api import Contest as Contest
    from quasireport.api import Model as Model
    from quasireport.api import compare as compare
    from quasireport.api import compare_degrees as compare_degrees
    from quasireport.api import compete as compete
    from quasireport.api import fit as fit
    from quasireport.errors import InputError as InputError
    from quasireport.estimator import QuasilinearClassifier as QuasilinearClassifier
    from quasireport.estimator import QuasilinearRegressor as QuasilinearRegressor
    from quasireport.evidence import Resampling as Resampling
    from quasireport.evidence import assess as assess
    from quasireport.monitoring import validate as validate
    from quasireport.report.document import ComparisonReport as ComparisonReport
    from quasireport.report.document import Report as Report
    from quasireport.report.document import ValidationReport as ValidationReport
    from quasireport.sample import Column as Column
    from quasireport.saved import load as load
    from quasireport.study import Study as Study
    from quasireport.tables import read_table as read_table
else:

    def __getattr__(name: str) -> Any:
        if name == "datasets":
            return import_module(".datasets", __name__)
        if name not in _HOMES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f".{_HOMES[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*_HOMES, "datasets", "__version__"]
