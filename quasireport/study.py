"""A study: every option of a review in one place, so that it can be rerun from a TOML file."""

import datetime
import os
import tomllib
import types
import typing
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quasireport.errors import InputError, unknown

if TYPE_CHECKING:
    import pandas as pd

    from quasireport.contest import Contest
    from quasireport.models.model import Model
    from quasireport.report import Report

_READING = ("sheet", "encoding", "separator", "decimal", "header_row", "na")
_FITTING = ("weights", "columns", "covariance", "lags", "robust")
_CONTEST = (
    *("transforms", "max_nonlinearity", "screen", "criterion", "keep", "categorical", "response_transform"),
    *("two_terms", "challengers", "budget", "progress"),
)
_RESAMPLING = ("draws", "folds", "groups", "time", "workers", "progress")
_DOCUMENT = (
    *("lang", "seed", "quick", "title", "purpose", "notes", "override_reason", "author", "reviewer", "date"),
    *("paper", "sections", "templates"),
)
_KINDS = {str: "text in quotes", int: "a whole number", float: "a number", bool: "true or false"}


@dataclass(frozen=True, kw_only=True)
class Study:
    """The keys of a study file. None means the default of the function that takes the option."""

    data: str | None = None
    sheet: str | int | None = None
    encoding: str | None = None
    separator: str | None = None
    decimal: str | None = None
    header_row: int | None = None
    na: list[str | float] | None = None

    response: str | None = None
    predictors: list[str] | None = None
    exclude: list[str] | None = None
    categorical: list[str] | None = None
    weights: str | None = None
    columns: dict[str, dict] = field(default_factory=dict)
    response_transform: str | None = None
    covariance: str | None = None
    lags: int | None = None
    robust: str | None = None

    transforms: list[str] | None = None
    max_nonlinearity: float | None = None
    screen: bool = False
    criterion: str | None = None
    keep: list[str] | None = None
    two_terms: bool | None = None
    challengers: list[str] | None = None
    pick: dict[str, str] | None = None
    budget: int | None = None

    seed: int | None = None
    quick: bool | None = None
    draws: int | None = None
    folds: int | None = None
    groups: str | None = None
    time: str | None = None
    workers: int | None = None
    progress: bool | None = None

    output: list[str] | None = None
    lang: str | None = None
    title: str | None = None
    purpose: str | None = None
    notes: str | None = None
    override_reason: str | None = None
    author: str | None = None
    reviewer: str | None = None
    date: str | datetime.date | None = None
    paper: str | None = None
    sections: list[str] | None = None
    templates: str | None = None

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Study":
        """Read a TOML study file. Paths in it are taken from the file's own folder."""
        file = Path(path).expanduser()
        try:
            record = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"Cannot read the study '{path}': {error.strerror}. Check its name.") from error
        except ValueError as error:
            raise InputError(
                f"The study '{path}' is not valid TOML: {error}. Correct it, and save as UTF-8."
            ) from error
        hints = typing.get_type_hints(cls)
        values: dict[str, Any] = {}
        for given, value in record.items():
            key = given.replace("-", "_").lower()
            if key not in hints:
                raise unknown(f"key in '{file.name}' called", given, hints)
            if key in values:
                raise InputError(f"The study '{path}' gives '{key}' twice. Keep one.")
            values[key] = _checked(given, value, hints[key])

        def beside(name: str) -> str:
            return name if name == "-" else str(file.parent / Path(name).expanduser())

        values |= {key: beside(values[key]) for key in ("data", "templates") if key in values}
        if "output" in values:
            values["output"] = [beside(name) for name in values["output"]]
        return cls(**values)

    def overridden(self, **options: Any) -> "Study":
        """With these options in place of its own, where they are not None. Column options are merged."""
        columns = {name: dict(column) for name, column in self.columns.items()}
        for given, changes in (options.pop("columns", None) or {}).items():
            name = next((name for name in columns if name.casefold() == given.casefold()), given)
            replaced = {"transform", "transforms"} if changes.keys() & {"transform", "transforms"} else set()
            columns[name] = {k: v for k, v in columns.get(name, {}).items() if k not in replaced} | changes
        for key in options.keys() - {entry.name for entry in fields(self)}:
            raise unknown("study option", key, [entry.name for entry in fields(self)])
        return replace(self, columns=columns, **{key: value for key, value in options.items() if value is not None})

    def given(self, *keys: str) -> dict[str, Any]:
        """Those of these options that are set."""
        return {key: getattr(self, key) for key in keys if getattr(self, key) is not None}

    def read(self, **more: Any) -> "pd.DataFrame":
        from quasireport.tables import read_table

        if self.data is None:
            raise InputError("No table was given. Name a file, or put data = 'FILE' in the study.")
        factors = more.pop("text_columns", self.categorical or [])
        frame = read_table(self.data, text_columns=factors, **self.given(*_READING), **more)
        for name in set(factors) & set(frame):
            frame[name] = _as_numbers_if_harmless(frame[name])
        return frame

    def compete(self, data: Any = None) -> "Contest":
        """The contest, on the study's own file unless a data frame is given."""
        if self.response is None:
            raise InputError("No response was given. Name its column with -y, or put response = 'COL' in the study.")
        if self.screen and self.max_nonlinearity is None:
            raise InputError("Screening needs a ceiling. Pass --max-nonlinearity too, such as 0.1.")
        data = self.read() if data is None else data
        from quasireport.contest import compete

        # The columns that shape the folds are predictors only when the analyst names them as such.
        folding = [] if self.predictors else list(self.given("groups", "time").values())
        exclude = [*(self.exclude or []), *folding]
        return compete(data, self.response, self.predictors, exclude=exclude, **self.given(*_CONTEST, *_FITTING))

    def choose(self, contest: "Contest") -> "Model":
        return contest.pick(self.pick) if self.pick else contest.choose()

    def fit(self, formula: str, data: Any = None) -> "Model":
        from quasireport.formulas.fitting import fit

        return fit(formula, self.read() if data is None else data, namespace={}, **self.given(*_FITTING))

    def report(self, subject: "Contest | Model | None" = None, *, command: list[str] | None = None) -> "Report":
        """The document for a contest or a formula's model. The default is the study's own contest."""
        from quasireport.contest import Contest
        from quasireport.evidence import Resampling
        from quasireport.report import Report

        subject = self.compete() if subject is None else subject
        model = self.choose(subject) if isinstance(subject, Contest) else None
        resampling = Resampling(**self.given(*_RESAMPLING))
        return Report(subject, model, resampling=resampling, command=command, **self.given(*_DOCUMENT))


def _as_numbers_if_harmless(levels: "pd.Series") -> "pd.Series":
    """Levels 4, 6 and 8 become numbers, as any other reader would give them. 01, or 1.1 beside 1.10, stay text."""
    import pandas as pd

    if levels.dtype.kind != "O" or levels.dtype == "category":
        return levels
    written = levels.dropna().drop_duplicates()
    numbers = pd.to_numeric(written, errors="coerce")
    if numbers.isna().any() or written.astype(str).str.match(r"0\d").any():
        return levels
    return pd.to_numeric(levels) if numbers.is_unique or (numbers % 1 == 0).all() else levels


def _checked(key: str, value: Any, hint: Any) -> Any:
    """The value if it has the key's type. One item stands for a list of one."""
    kinds = typing.get_args(hint) if isinstance(hint, types.UnionType) else (hint,)
    for kind in kinds:
        if typing.get_origin(kind) is list:
            items = value if isinstance(value, list) else [value]
            return [_checked(key, item, typing.get_args(kind)[0]) for item in items]
        if typing.get_origin(kind) is dict and isinstance(value, Mapping):
            return {name: _checked(f"{key}.{name}", item, typing.get_args(kind)[1]) for name, item in value.items()}
        if type(value) is kind or (kind is float and type(value) is int):
            return value
    raise InputError(f"In the study, '{key}' must be {_KINDS.get(kinds[0], 'a [table]')}, not {value!r}.")
