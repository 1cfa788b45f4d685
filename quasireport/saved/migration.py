"""Older formats, rewritten as the current one when a file is opened. Nothing else knows of them."""

import math
import os
import warnings
from typing import Any


def migrated(record: dict[str, Any], path: str | os.PathLike[str]) -> dict[str, Any]:
    """The record in the current format, changed in place. It keeps the number of the format that it came in."""
    if record["format"] == 1:
        _from_format_1(record, path)
    if record["format"] <= 2:
        # Format 2 bounded its predictions, which its printed equation did not show. They now follow the equation.
        prediction = record["prediction"]
        prediction["mean"]["floor"] = None
        link, robust = prediction.get("link") or {"family": "gaussian"}, record.get("robust") or {}
        prediction["family"] = {"name": link["family"], "theta": link.get("theta"), "method": robust.get("method")}
    return record


def _from_format_1(record: dict[str, Any], path: str | os.PathLike[str]) -> None:
    prediction = record["prediction"]
    prediction["mean"] = {"factor": 1.0, "offset": 0.0}
    if transformed := prediction["response"]["power"] != 1:
        warnings.warn(f"'{path}' has format 1, so it predicts the median of the response, not its mean.", stacklevel=4)
    # Its held-out error is the mean loss, whose root is the RMSE only under plain least squares.
    rmse, rows = None, record["rows_used"]
    if not (transformed or prediction["weights"] or "robust" in record):
        rmse = math.sqrt(prediction["variance"] * prediction["df_resid"] / max(rows, 1))
        for score in record.get("evidence", {}).get("validation", {}).get("scores", ()):
            score.setdefault("rmse", score["error"] and math.sqrt(score["error"]))
    # It has no summary of its rows. Their errors are taken as normal and independent, and the rest is unknown.
    errors = {"mean": 0, "mean_std_error": 0, "variance_ratio": 1, "kurtosis": 3, "units": rows}
    record["training"] = {
        "rmse": rmse,
        "errors": errors | {"fit_variance": None, "expected": None},
        "response": [None, None],
        "numeric": {term["variable"]: [None, None] for term in prediction["terms"]},
        "shares": {factor["name"]: [None] * len(factor["levels"]) for factor in prediction["factors"]},
        "groups": None,
        "time": None,
        "labels": {},
        "units": {},
    }
