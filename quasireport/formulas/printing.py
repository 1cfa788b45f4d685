"""An analyst's formula as it is printed: as written, unless statsmodels would then fit something else."""

import ast
from collections.abc import Mapping
from typing import Any

import numpy as np

from quasireport.expressions import Expression
from quasireport.formulas.conditioning import Conditioner
from quasireport.formulas.layout import Layout
from quasireport.formulas.parsing import ParsedFormula
from quasireport.sample import Sample, Table
from quasireport.terms.rescaling import MAX_CONDITION, origin_for, rescaled, unit_for
from quasireport.terms.spelling import Speller


def pasteable(
    parsed: ParsedFormula, sample: Sample, layout: Layout, values: Mapping[str, Any], conditioner: Conditioner
) -> str:
    """`values` has each factor on the sample's rows."""
    ranges = {code: (float(x.min()), float(x.max())) for code, x in values.items() if x.shape[1:] == (1,)}
    sizes = {code: max(-low, high) for code, (low, high) in ranges.items()}
    spelled = {code: _without_overflow(parsed.factors[code], size, sample.table) for code, size in sizes.items()}
    # The basis is orthonormal, so the map to the formula's coefficients has the condition of the formula's columns.
    if _is_ill_conditioned(conditioner.to_terms):
        identity = Speller(sample).helper("I")
        units = {code: unit_for(size) for code, size in sizes.items()}
        scales = [np.prod([units.get(part.factor, 1.0) for part in column.parts]) for column in layout.columns]
        centre = _is_ill_conditioned(conditioner.to_terms * np.array(scales)[:, None])
        for code, (low, high) in ranges.items():
            origin = origin_for(low, high) if centre and _has_margins(code, parsed) else 0.0
            unit = unit_for(high - low) if origin else units[code]
            spelled[code] = rescaled(spelled[code], origin, unit, identity=identity)
        for variable, places in conditioner.polynomials if centre else ():
            codes = [layout.columns[place].term[0] for place in places]
            if len(codes) > 1 and not any(code in term for code in codes for term in parsed.terms if len(term) > 1):
                # Over a wide range, high powers are still nearly dependent unless they start from its middle.
                digits = 1 - int(np.floor(np.log10(variable.high - variable.low)))
                origin, unit = round((variable.low + variable.high) / 2, digits), 10.0 ** (1 - digits)
                for power, code in enumerate(codes, 1):
                    spelled[code] = rescaled(codes[0], origin, unit, power, identity)
    # Of two words, statsmodels would model the first.
    recoded = sample.response.outcomes and isinstance(parsed.response.tree, ast.Name)
    left = Speller(sample).response if recoded else parsed.response.text
    if all(code == text for code, text in spelled.items()):
        return parsed.text if left == parsed.response.text else parsed.text.replace(parsed.response.text, left, 1)
    terms = [":".join(spelled.get(code, code) for code in term) for term in parsed.terms if term]
    return f"{left} ~ {' + '.join(['0'] * (() not in parsed.terms) + terms)}"


def _is_ill_conditioned(mapping: Any) -> bool:
    return bool(np.isfinite(mapping).all() and np.linalg.cond(mapping) > MAX_CONDITION)


def _has_margins(code: str, parsed: ParsedFormula) -> bool:
    """Whether other terms take up a constant that is subtracted from this factor."""
    terms = {frozenset(term) for term in parsed.terms}
    return all(term - {code} in terms for term in terms)


def _without_overflow(factor: Expression, size: float, table: Table) -> str:
    """pandas computes the cube of a column of integers in integers, and lets it overflow in silence."""
    text = factor.text.encode()
    names = [node for node in ast.walk(factor.tree) if isinstance(node, ast.Name)]
    for end, name in sorted(((node.end_col_offset, node.id) for node in names), reverse=True):
        dtype = table.series(name).dtype
        if dtype.kind in "iu" and size >= 2.0 ** (8 * dtype.itemsize - (dtype.kind == "i")):
            text = text[:end] + b".astype('float64')" * (not text[end:].startswith(b".astype")) + text[end:]
    return text.decode()
