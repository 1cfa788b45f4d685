"""Opening a saved result of any format. Nothing in a file runs as code."""

import json
import math
import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from quasireport.curves.nonlinearity import Curve
from quasireport.errors import InputError
from quasireport.models.prediction import Predictor
from quasireport.saved.migration import migrated
from quasireport.saved.predictors import predictor_from_record
from quasireport.saved.writing import FORMAT


def load(path: str | os.PathLike[str], *, functions: Mapping[str, Curve] | None = None) -> Predictor:
    """The chosen model of a saved result, ready to predict.

    A file holds only the name of an analyst's own transform, so pass that in `functions`.
    """
    try:
        record = json.loads(Path(path).expanduser().read_bytes(), parse_float=_finite, parse_constant=_finite)
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Check the name and the folder.") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"'{path}' is not JSON ({error}). Give a result saved with -o FILE.json.") from error
    if not isinstance(record, dict) or not isinstance(record.get("format"), int):
        raise InputError(f"'{path}' is not a quasireport result. Save one with -o FILE.json.")
    if not 1 <= record["format"] <= FORMAT:
        raise InputError(
            f"'{path}' has format {record['format']!r}, and this release reads 1 to {FORMAT}. Upgrade quasireport."
        )
    if record.get("prediction", {}) is None:
        raise InputError(
            f"'{path}' has no model to predict from: its formula holds Python or depends on other rows, or an older "
            "release saved it. Fit it again, with any such term as a column of the table."
        )
    try:
        record = migrated(record, path)
        predictor = predictor_from_record(record["prediction"], str(record["chosen"]["formula"]), functions or {})
    except InputError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        raise InputError(f"'{path}' is damaged ({type(error).__name__}: {error}). Save the result again.") from error
    return replace(predictor, record=record)


def _finite(text: str) -> float:
    if not math.isfinite(number := float(text)):
        raise ValueError(f"{text} is not a finite number")
    return number
