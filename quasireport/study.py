"""A study: every option of a review in one place, so that it can be rerun from a TOML file."""

import functools
import os
import tomllib
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from quasireport.errors import InputError, unknown
from quasireport.files import expanded
from quasireport.options import (
    CompareOptions,
    ContestOptions,
    FitOptions,
    ReadingOptions,
    ReportOptions,
    ResamplingOptions,
    StudyOptions,
    checked,
    declared,
    only,
    takes,
)

if TYPE_CHECKING:
    import pandas as pd

    from quasireport.contest import Contest
    from quasireport.models.model import Model
    from quasireport.ranking import FormulaComparison
    from quasireport.report.document import Report


class Study:
    """The keys of a study file, or a command's flags. `options` holds them all, with the defaults filled in."""

    @takes(StudyOptions)
    def __init__(self, **options: Unpack[StudyOptions]) -> None:
        # The document draws the whole front, so a ceiling screens only on request.
        self.options = checked(StudyOptions, {"screen": False, **options})
        self.folder: Path | None = None
        """That of the study file, if that file names the outputs."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Study":
        """Read a TOML study file. Paths in it are taken from the file's own folder."""
        file = expanded(path)
        try:
            record = tomllib.loads(file.read_text(encoding="utf-8-sig"))
        except OSError as error:
            raise InputError(f"Cannot read the study '{path}': {error.strerror}. Check its name.") from error
        except ValueError as error:
            raise InputError(
                f"The study '{path}' is not valid TOML: {error}. Correct it, and save as UTF-8."
            ) from error
        keys = declared(StudyOptions)

        def beside(name: str) -> str:
            return name if name == "-" else str(file.parent / expanded(name))

        values: dict[str, Any] = {}
        for given, written in record.items():
            key = given.replace("-", "_").lower()
            if key not in keys:
                raise unknown(f"key in '{file.name}' called", given, keys)
            if key in values:
                raise InputError(f"The study '{path}' gives '{key}' twice. Keep one.")
            values[key] = value = keys[key].check(given, written)
            if keys[key].metavar in ("FILE", "DIR"):
                values[key] = beside(value) if isinstance(value, str) else [*map(beside, value)]
        study = cls(**values)
        study.folder = file.parent
        return study

    def overridden(self, **options: Any) -> "Study":
        """With these options in place of its own, where they are not None. Column options are merged."""
        columns = dict(self.options["columns"] or {})
        for given, changes in (options.pop("columns", None) or {}).items():
            name = next((name for name in columns if name.casefold() == given.casefold()), given)
            replaced = {"transform", "transforms"} if changes.keys() & {"transform", "transforms"} else set()
            own = columns.get(name, {})
            if not isinstance(own, dict):
                raise InputError(f"The options for '{name}' must be names with values, such as unit = 'kg'.")
            columns[name] = {key: value for key, value in own.items() if key not in replaced} | changes
        merged: dict[str, Any] = {**self.options, "columns": columns or None}
        study = Study(**merged | {key: value for key, value in options.items() if value is not None})
        study.folder = self.folder
        return study

    def read(self) -> "pd.DataFrame":
        """Exactly what one call of `read_table` gives, so that the reproduction script can repeat it."""
        from quasireport.sample import Table
        from quasireport.tables import read_table, reading_of
        from quasireport.tables.source import load

        if self.options["data"] is None:
            raise InputError("No table was given. Name a file, or put data = 'FILE' in the study.")
        read = functools.partial(read_table, load(self.options["data"]), **only(ReadingOptions, self.options))
        factors = [*self.options["categorical"]]
        frame = read(text_columns=factors)
        table = Table(frame)
        if (spelled := [table.label(table.find(name)) for name in factors if table.has(name)]) != factors:
            factors, frame = spelled, read(text_columns=spelled)
        point = getattr(reading_of(frame), "decimal", None) != ","
        words = [name for name in factors if not _are_plain_numbers(frame[name], point)]
        return frame if words == factors else read(text_columns=words)

    def compete(self, data: Any = None) -> "Contest":
        """The contest, on the study's own file unless a data frame is given."""
        options = self.options
        if options["response"] is None:
            raise InputError("No response was given. Name its column with -y, or put response = 'COL' in the study.")
        if options["screen"] and options["max_nonlinearity"] is None:
            raise InputError("Screening needs a ceiling. Pass --max-nonlinearity too, such as 0.1.")
        data = self.read() if data is None else data
        from quasireport.api import compete

        keywords = only(ContestOptions, options)
        if options["max_nonlinearity"] is None:
            del keywords["screen"]  # it means nothing, so the reproduction script need not show it
        keywords["challengers"] = self._challengers
        return compete(data, options["response"], options["predictors"], **keywords)

    @property
    def _challengers(self) -> tuple[str, ...]:
        given = (*self.options["formulas"], *self.options["challengers"], self.options["review"])
        return tuple(dict.fromkeys(filter(None, given)))

    def choose(self, contest: "Contest") -> "Model":
        if formula := self.options["review"]:
            if self.options["pick"]:
                raise InputError("Both --review and --pick name the model under review. Give one.")
            return contest.challengers[self._challengers.index(formula)]
        return contest.pick(picks) if (picks := self.options["pick"]) else contest.choose()

    def fit(self, formula: str, data: Any = None) -> "Model":
        from quasireport.api import fit

        return fit(formula, self.read() if data is None else data, namespace={}, **only(FitOptions, self.options))

    def compare(self, data: Any = None) -> "FormulaComparison":
        """The study's formulas and challengers, with the recommendation if it names a response."""
        from quasireport.api import compare

        options = self.options
        keywords: Any = only(FitOptions if options["recommendation"] is False else CompareOptions, options)
        keywords |= {"criterion": options["criterion"], "challengers": ()}
        formulas = [*options["formulas"], *options["challengers"]]
        return compare(formulas, self.read() if data is None else data, namespace={}, **keywords)

    def report(
        self, subject: "Contest | FormulaComparison | Model | None" = None, *, command: list[str] | None = None
    ) -> "Report":
        """The document for a contest, a comparison or a formula's model. The default is the study's own contest."""
        from quasireport.contest import Contest
        from quasireport.evidence import Resampling
        from quasireport.ranking import FormulaComparison
        from quasireport.report.document import ComparisonReport, Report

        subject = self.compete() if subject is None else subject
        model = self.choose(subject) if isinstance(subject, Contest) else None
        resampling = Resampling(progress=self.options["progress"], **only(ResamplingOptions, self.options))
        if isinstance(subject, FormulaComparison):
            return ComparisonReport(
                subject, resampling=resampling, command=command, **only(ReportOptions, self.options)
            )
        return Report(subject, model, resampling=resampling, command=command, **only(ReportOptions, self.options))


def _are_plain_numbers(levels: "pd.Series", point: bool) -> bool:
    """Levels 4, 6 and 8 are read as numbers, as any other reader gives them. 01, or 1.1 beside 1.10, stay text."""
    written = levels.dropna().drop_duplicates().astype(str)
    if not written.str.fullmatch(r"[-+]?(0|[1-9][0-9]{0,14})" + r"(\.[0-9]+)?" * point).all():
        return False
    numbers = written.astype(float)
    return bool(numbers.is_unique or (numbers % 1 == 0).all())
