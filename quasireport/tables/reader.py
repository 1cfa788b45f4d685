"""From a file to a data frame."""

import hashlib
import io
import sys
from pathlib import Path
from typing import Any

import pandas as pd

from quasireport.tables.reading import Reading


def read_table(source: Any, **options: Any) -> pd.DataFrame:
    path = None if source == "-" or hasattr(source, "read") else Path(source).resolve()
    data = path.read_bytes() if path else (sys.stdin.buffer if source == "-" else source).read()
    separator = max(",;\t", key=lambda mark: data[:2000].count(mark.encode()))
    frame = pd.read_csv(io.BytesIO(data), sep=separator, na_values=["?"]).rename(columns=str.strip)
    Reading(
        str(path) if path else None,
        path.name if path else "standard input",
        hashlib.sha256(data).hexdigest(),
        "text",
        *frame.shape,
        encoding="utf-8",
        separator=separator,
    ).attach(frame)
    return frame
