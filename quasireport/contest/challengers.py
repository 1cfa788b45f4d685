"""An analyst's own formulas, fitted on the contest's rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from quasireport.errors import InputError
from quasireport.families.covariance import Covariance
from quasireport.families.family import Family
from quasireport.formulas.design import FormulaDesign
from quasireport.formulas.fitting import formula_sample
from quasireport.formulas.parsing import ParsedFormula, parse
from quasireport.models.model import Model
from quasireport.sample import Sample, Table
from quasireport.terms.spelling import Speller


def read_challengers(formulas: Sequence[str], table: Table, namespace: Mapping[str, Any]) -> list[ParsedFormula]:
    return [parse(formula, table, namespace) for formula in dict.fromkeys(formulas)]


def fit_challenger(parsed: ParsedFormula, sample: Sample, covariance: Covariance, family: Family) -> Model:
    """It may put the response on another scale than the contest does."""
    outcomes = sample.response.outcomes
    reading = {"family": family.name, "event": outcomes and outcomes.event, "exposure": sample.exposure_name}
    own = formula_sample(
        parsed, sample.table, weights=sample.weights_name, columns=sample.options, within=sample.rows, **reading
    )
    if np.allclose(own.y, sample.y, rtol=1e-12, atol=0):
        own = replace(own, response=sample.response, observed=sample.observed)
    elif family.likelihood or not np.array_equal(own.observed, sample.observed):
        raise InputError(
            f"The challenger '{parsed.text}' explains another response than the contest, so the two "
            f"cannot be compared. Start it with '{Speller(sample).response} ~'."
        )
    own = replace(own, dependence=sample.dependence, weights=sample.weights)
    return Model.fitted_to(own, FormulaDesign(parsed, own), covariance, family)
