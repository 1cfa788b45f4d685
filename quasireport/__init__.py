"""Exact model selection over elementary transforms, written up as a document that a reviewer can sign."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

# Names load on first use, so that `quasireport --help` does not wait for pandas.
_HOMES = {
    "Column": "sample",
    "Contest": "contest",
    "InputError": "errors",
    "Model": "models.model",
    "QuasilinearRegressor": "estimator",
    "Report": "report",
    "Resampling": "evidence",
    "Study": "study",
    "assess": "evidence",
    "compare_degrees": "formulas.degrees",
    "compete": "contest",
    "fit": "formulas.fitting",
    "load": "saved",
    "read_table": "tables",
}

if TYPE_CHECKING:
    from quasireport import datasets as datasets
    from quasireport.contest import Contest as Contest
    from quasireport.contest import compete as compete
    from quasireport.errors import InputError as InputError
    from quasireport.estimator import QuasilinearRegressor as QuasilinearRegressor
    from quasireport.evidence import Resampling as Resampling
    from quasireport.evidence import assess as assess
    from quasireport.formulas.degrees import compare_degrees as compare_degrees
    from quasireport.formulas.fitting import fit as fit
    from quasireport.models.model import Model as Model
    from quasireport.report import Report as Report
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
