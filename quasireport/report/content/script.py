"""The Python and the command that repeat a study. Neither names a folder of the author's machine."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from quasireport import datasets
from quasireport.contest import Contest
from quasireport.curves.transforms import Custom, Transform
from quasireport.errors import InputError
from quasireport.models.model import Model
from quasireport.report.language import printable
from quasireport.sample import Column, Sample
from quasireport.search import DEFAULT_BUDGET
from quasireport.tables import Reading, read_table

_WIDTH = 96


def command_line(command: str | Sequence[str]) -> str:
    try:
        words = shlex.split(command) if isinstance(command, str) else command
    except ValueError:  # an unclosed quote
        words = str(command).split()
    return shlex.join(printable(_without_folders(str(word))) for word in words)


def _without_folders(word: str) -> str:
    option, value = re.fullmatch(r"(--[\w-]+=|-[a-z])?(.*)", word, re.DOTALL).groups("")  # type: ignore[union-attr]
    path = Path(value)
    return option + path.name if path.is_absolute() and len(path.parts) > 2 else word


def loading(sample: Sample, *, as_read: bool) -> str | None:
    """The call that gives the data, unless only the analyst has them. `as_read` vouches that nobody changed them."""
    reading, frame = sample.reading, sample.table.frame
    if reading and reading.path and (as_read or _reads_the_same(reading, frame)):
        return _call("data = qr.read_table", [reading.name], reading.options)
    return "data = qr.datasets.steam()" if frame.shape == (25, 3) and frame.equals(datasets.steam()) else None


def _reads_the_same(reading: Reading, frame: pd.DataFrame) -> bool:
    """The record of a file stays with a data frame through filters and edits, so only reading it again can tell."""
    if not (reading.path and Path(reading.path).is_file() and (reading.rows, reading.columns) == frame.shape):
        return False
    try:
        return frame.equals(read_table(reading.path, **reading.options))
    except InputError:  # the file has changed since
        return False


def refit_script(model: Model, contest: Contest | None, load: str | None) -> str:
    """It leaves the refitted model in `model`."""
    if contest and model.choice:
        steps = [_compete(contest), _choose(model, contest)]
    else:
        options = {"weights": model.sample.weights_name, **_errors(model)}
        steps = [_call("model = qr.fit", [model.formula, _Code("data")], options)]
    imports = ["import numpy as np"] * any("np." in step for step in steps if contest) + ["import quasireport as qr"]
    return "\n".join([*imports, "", *filter(None, [load]), *steps, "print(model.coefficients)"])


def _errors(model: Model) -> dict[str, Any]:
    kind = model.covariance.kind
    return {
        "covariance": None if kind == "nonrobust" else kind,
        "lags": model.covariance.lags,
        "robust": model.robust and model.robust.method,
    }


def _compete(contest: Contest) -> str:
    settings, request, sample = contest.settings, contest.settings.request, contest.sample
    transforms = settings.catalogue.transforms
    catalogue: object = settings.catalogue.name
    if custom := {transform.name: transform for transform in transforms if isinstance(transform, Custom)}:
        catalogue = [custom.get(name, name) for name in settings.catalogue.name.split(",")]
    columns = {name: _set_fields(column) for name, column in sample.options.items()}
    options = {
        "response": sample.response.name,
        "predictors": None if request.predictors is None else sample.predictors,
        "transforms": None if catalogue == "standard" else catalogue,
        "max_nonlinearity": settings.max_nonlinearity,
        "screen": False if settings.max_nonlinearity is not None and not settings.screen else None,
        "criterion": settings.criterion,
        "keep": [*settings.keep] or None,
        "exclude": [*request.exclude] or None,
        "categorical": [*request.categorical] or None,
        "weights": sample.weights_name,
        "columns": {name: fields for name, fields in columns.items() if fields} or None,
        "response_transform": request.response_transform,
        **_errors(contest.linear),
        "robust": settings.robust,
        "two_terms": settings.two_terms or None,
        "challengers": [rival.formula for rival in contest.challengers] or None,
        "budget": None if settings.budget == DEFAULT_BUDGET else settings.budget,
    }
    return _call("contest = qr.compete", [_Code("data")], options)


def _set_fields(column: Column) -> dict[str, Any]:
    """What differs from the default and bears on the fit."""
    fields = {key: value for key, value in vars(column).items() if key not in ("label", "unit")}
    return {key: value for key, value in fields.items() if value is not None and (key != "shift" or value)}


def _choose(model: Model, contest: Contest) -> str:
    assert model.choice is not None
    if model.choice.rule == "analyst":
        picks: dict[str, str | None] = {c.name: model.transforms.get(c.name) for c in contest.sample.numeric}
        picks |= {factor.name: None for factor in contest.sample.factors if factor not in model.design.factors}
        return _call("model = contest.pick", [picks], {})
    asked = {name: getattr(model.choice, name) for name in ("max_nonlinearity", "criterion")}
    own = {name: value for name, value in asked.items() if value != getattr(contest.settings, name)}
    return _call("model = contest.choose", [], own)


class _Code(str):
    """Python that is written as it stands."""


def _literal(value: object) -> str:
    match value:
        case _Code():
            return value
        case Custom():
            return f"{{{_literal(value.name)}: {_literal(value.function)}}}"
        case Transform():
            return _literal(value.name)
        case str():
            text = repr(str(value))
            return f'"{text[1:-1]}"' if "'" not in value and '"' not in value else text
        case Mapping():
            return "{" + ", ".join(f"{_literal(key)}: {_literal(item)}" for key, item in value.items()) + "}"
        case list() | tuple() | set():
            return "[" + ", ".join(map(_literal, sorted(value, key=str) if isinstance(value, set) else value)) + "]"
        case np.generic():
            return _literal(value.item())
    if callable(value):
        name = getattr(value, "__name__", "")
        return f"np.{name}" if getattr(np, name, None) is value else name if name.isidentifier() else "your_function"
    return repr(value)


def _call(function: str, arguments: Sequence[object], options: Mapping[str, object]) -> str:
    parts = [*map(_literal, arguments)]
    parts += [f"{name}={_literal(value)}" for name, value in options.items() if value is not None]
    line = f"{function}({', '.join(parts)})"
    return line if len(line) <= _WIDTH else f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
