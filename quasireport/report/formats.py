"""The formats that a report can be saved in."""

import os
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from quasireport.errors import InputError

if TYPE_CHECKING:
    from quasireport.report.content.tree import Document

FORMATS = ("html", "pdf", "docx", "xlsx", "json")
"""All but JSON, which holds results and not a document, are modules of `writers/`."""


def check_format(path: str | os.PathLike[str]) -> str:
    """The format that the path's extension asks for."""
    name = Path(path).suffix.lower().removeprefix(".")
    if name not in FORMATS:
        endings = f".{', .'.join(FORMATS[:-1])} or .{FORMATS[-1]}"
        raise InputError(f"Cannot tell what to write to '{path}'. End its name in {endings}.")
    return name


def write_document(document: "Document", extension: str) -> bytes:
    return import_module(f"quasireport.report.writers.{extension}").write(document)
