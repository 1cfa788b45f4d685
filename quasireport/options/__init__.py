"""Every option, declared once. This package imports nothing heavy, so that help stays quick."""

from quasireport.options.checking import Option, changed, checked, declared, default, only, takes
from quasireport.options.groups import (
    AssessOptions,
    CompareOptions,
    ContestOptions,
    DependenceOptions,
    DocumentOptions,
    FitOptions,
    OutputOptions,
    PreparationOptions,
    ReadingOptions,
    ReportOptions,
    ResamplingOptions,
    SelectionOptions,
    StudyOptions,
    VariableOptions,
)

__all__ = [
    "AssessOptions",
    "CompareOptions",
    "ContestOptions",
    "DependenceOptions",
    "DocumentOptions",
    "FitOptions",
    "Option",
    "OutputOptions",
    "PreparationOptions",
    "ReadingOptions",
    "ReportOptions",
    "ResamplingOptions",
    "SelectionOptions",
    "StudyOptions",
    "VariableOptions",
    "changed",
    "checked",
    "declared",
    "default",
    "only",
    "takes",
]
