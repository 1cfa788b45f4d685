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
from quasireport.evidence import Evidence
from quasireport.formulas.design import FormulaDesign
from quasireport.language import printable
from quasireport.models.model import Model
from quasireport.options import (
    AssessOptions,
    CompareOptions,
    ContestOptions,
    FitOptions,
    ResamplingOptions,
    changed,
    declared,
)
from quasireport.ranking import FormulaComparison
from quasireport.sample import Column, Sample
from quasireport.sample.options import parse_column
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
    """The call that gives the data, unless only the analyst has them. `as_read` says that nobody changed them."""
    reading, frame = sample.reading, sample.table.source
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


def refit_script(evidence: Evidence, load: str | None, comparison: FormulaComparison | None = None) -> str:
    """It leaves the refitted model in `model`, and its evidence in `report`."""
    model, contest = evidence.model, evidence.contest
    report, source = "Report", "contest, model" if contest else "model"
    if comparison:  # the other formulas have a say in the rows
        report, source = "ComparisonReport", "comparison"
        options = _bearing_on_figures(CompareOptions, {**comparison.options, "challengers": ()})
        arguments = [[own.text for own in comparison.given.values()], _Verbatim("data"), comparison.criterion]
        steps = [_call("comparison = qr.compare", arguments, options), "model = comparison.best"]
    elif contest:
        variables = {"response": contest.sample.response.name, "predictors": contest.procedures.request.predictors}
        options = _bearing_on_figures(ContestOptions, contest.options)
        steps = [_call("contest = qr.compete", [_Verbatim("data")], variables | options), _choose(model, contest)]
    else:
        options = _bearing_on_figures(FitOptions, model.options or _as_fitted(model))
        # A printed formula may carry a scale, which would change the units of the coefficients.
        formula = model.design.written if isinstance(model.design, FormulaDesign) else model.formula
        steps = [_call("model = qr.fit", [formula, _Verbatim("data")], options)]
    resampling = _bearing_on_figures(ResamplingOptions, vars(evidence.resampling))
    resampling = {name: value for name, value in resampling.items() if options.get(name) != value}
    written = _call("qr.Resampling", [], resampling | {"budget": evidence.resampling.budget}, width=None)
    assessing = _bearing_on_figures(AssessOptions, {name: getattr(evidence, name) for name in declared(AssessOptions)})
    assessing["resampling"] = None if written.endswith("()") else _Verbatim(written)
    steps.append(_call(f"report = qr.{report}", [_Verbatim(source)], assessing))
    imports = ["import numpy as np"] * any("np." in step for step in steps if contest) + ["import quasireport as qr"]
    return "\n".join([*imports, "", *filter(None, [load]), *steps, "print(model.coefficients)"])


def _bearing_on_figures(group: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """The options that differ from their defaults, but for those that change no result."""
    columns = {name: _set_fields(parse_column(name, column)) for name, column in (options.get("columns") or {}).items()}
    options = {**options, "columns": {name: fields for name, fields in columns.items() if fields} or None}
    return {name: value for name, value in changed(group, options).items() if name not in ("progress", "workers")}


def _as_fitted(model: Model) -> dict[str, Any]:
    """The options of a model that `fit` did not make, such as a contest's model that is reviewed alone."""
    sample, ties = model.sample, model.sample.dependence
    columns = {"weights": sample.weights_name, **{role: column.name for role, column in sample.companions.items()}}
    errors: dict[str, Any] = {"covariance": model.covariance.kind, "lags": model.covariance.lags}
    errors |= {"covariance": None} if model.covariance.kind == "survey" else {}  # which the weights imply
    errors |= {"groups": ties.groups_name, "time": ties.time_name}
    if terms := sorted((level.term for level in ties.random), key=lambda term: not term.slopes):
        errors |= {"groups": errors["groups"] if model.covariance.kind == "cluster" else None}
        errors |= {"random": [term.name for term in terms], "random_slope": [*terms[0].slopes]}
    return {**model.estimator.options, **columns, **errors, **sample.table.preparation.options}


def _set_fields(column: Column) -> dict[str, Any]:
    """What differs from the default and bears on the fit."""
    fields = {key: value for key, value in vars(column).items() if key not in ("label", "unit")}
    return {key: value for key, value in fields.items() if value is not None and (key != "shift" or value)}


def _choose(model: Model, contest: Contest) -> str:
    if model.choice is None:
        for name in ("challengers", "front_models"):
            if model in getattr(contest, name):
                return f"model = contest.{name}[{getattr(contest, name).index(model)}]"
        if model is contest.linear:
            return "model = contest.linear"
    if model.choice is None or model.choice.rule.name == "analyst":
        picks: dict[str, str | None] = {c.name: model.transforms.get(c.name) for c in contest.sample.numeric}
        picks |= {factor.name: None for factor in contest.sample.factors if factor not in model.design.factors}
        return _call("model = contest.pick", [picks], {})
    asked = {name: getattr(model.choice.rule, name) for name in ("max_nonlinearity", "criterion", "max_terms", "terms")}
    own = {name: value for name, value in asked.items() if value != contest.options.get(name)}
    return _call("model = contest.choose", [], own)


class _Verbatim(str):
    """Python that is written as it stands."""


def _literal(value: object) -> str:
    match value:
        case _Verbatim():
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


def _call(function: str, arguments: Sequence[object], options: Mapping[str, object], width: int | None = _WIDTH) -> str:
    parts = [*map(_literal, arguments)]
    parts += [f"{name}={_literal(value)}" for name, value in options.items() if value is not None]
    line = f"{function}({', '.join(parts)})"
    fits = width is None or len(line) <= width
    return line if fits else f"{function}(\n" + "".join(f"    {part},\n" for part in parts) + ")"
