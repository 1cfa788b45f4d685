"""The formats that a report can be saved in."""

import os
from pathlib import Path

from quasireport.errors import InputError

FORMATS = ("html", "pdf", "xlsx", "json")


def check_format(path: str | os.PathLike[str]) -> str:
    """The format that the path's extension asks for."""
    name = Path(path).suffix.lower().removeprefix(".")
    if name not in FORMATS:
        raise InputError(f"Cannot tell what to write to '{path}'. End its name in .html, .pdf, .xlsx or .json.")
    return name
