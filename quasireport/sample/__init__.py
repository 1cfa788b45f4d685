"""From a table to the rows and columns that every model is fitted on."""

from quasireport.sample.account import LeftOut, Notice, RemovedRows
from quasireport.sample.building import build_sample
from quasireport.sample.options import Column, ColumnsLike, SampleRequest
from quasireport.sample.preparing import prepare
from quasireport.sample.sample import Factor, Numeric, Response, Sample
from quasireport.sample.table import Table

__all__ = [
    "Column",
    "ColumnsLike",
    "Factor",
    "LeftOut",
    "Notice",
    "Numeric",
    "RemovedRows",
    "Response",
    "Sample",
    "SampleRequest",
    "Table",
    "build_sample",
    "prepare",
]
