"""What is needed to repeat the study, and the place to sign it."""

import hashlib
import platform
from functools import cached_property

import numpy as np
import pandas as pd
import patsy
import scipy
import statsmodels

from quasireport.language import Text, code
from quasireport.ranking import FormulaComparison
from quasireport.report.layout.blocks import Fact
from quasireport.report.mathematics.nodes import as_text
from quasireport.report.wording.script import command_line, loading, refit_script
from quasireport.report.wording.study import Section, StudyResults
from quasireport.version import __version__


class ReproductionSection(Section):
    def __init__(self, study: StudyResults, title: Text, comparison: FormulaComparison | None) -> None:
        super().__init__(study)
        self._title, self._comparison = title, comparison

    @property
    def facts(self) -> list[Fact]:
        t, sample = self.t, self.study.sample
        versions = [f"quasireport {__version__}", f"Python {platform.python_version()}"]
        versions += [f"{module.__name__} {module.__version__}" for module in (np, scipy, pd, statsmodels, patsy)]
        return [
            *([Fact(t("reproduction.file_hash"), code(sample.reading.sha256))] if sample.reading else []),
            Fact(t("reproduction.values_hash"), code(self._fingerprint)),
            Fact(t("reproduction.versions"), ", ".join(versions)),
            Fact(t("reproduction.seed"), str(self.evidence.seed)),
            Fact(t("reproduction.formula"), code(self.model.formula)),
        ]

    @property
    def command(self) -> str | None:
        command = self.study.options.command
        return command_line(command) if command else None

    @cached_property
    def _loading(self) -> str | None:
        return loading(self.study.sample, as_read=self.study.options.command is not None)

    @property
    def script_introduction(self) -> Text:
        return self.t("reproduction.python" if self._loading else "reproduction.python_own_data")

    @property
    def script(self) -> str:
        return refit_script(self.evidence, self._loading, self._comparison)

    @property
    def method(self) -> list[Text]:
        return [self.t(f"method.{key}") for key in (self.study.source, "nonlinearity", "source")]

    @property
    def signed(self) -> Text:
        study, model = self.study, as_text(self.study.typeset.equation(self.model).whole)
        document = {"title": self._title, "date": study.options.date, "hash": code(self._fingerprint[:12])}
        return self.t("sign.statement", **document, model=model, rows=study.sample.size)

    @cached_property
    def _fingerprint(self) -> str:
        """Of the values that were fitted, so it is the same for every file format that holds them."""
        digest, sample = hashlib.sha256(), self.study.sample
        weights = [] if sample.weights is None else [sample.weights]
        for values in (sample.observed, *(sample.columns[name] for name in sample.predictors), *weights):
            digest.update(np.ascontiguousarray(values, dtype="<f8").data)
        return digest.hexdigest()
