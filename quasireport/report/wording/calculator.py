"""The calculator's labels, and its arithmetic in the notations of a page and of a workbook."""

import datetime
import json
from collections.abc import Callable
from typing import Any, NamedTuple

from quasireport.calculation import MOST_COEFFICIENTS, Calculation, Input
from quasireport.language import Language, Text, code, join, span
from quasireport.report.wording.study import StudyResults
from quasireport.symbols import Symbol, in_order

# Each group of a mixed model has about ten figures, and one for each coefficient. More would be most of the page.
_MOST_GROUP_FIGURES = 60_000


class Operation(NamedTuple):
    javascript: str
    spreadsheet: str


# A spreadsheet has an error where NumPy has NaN, and 1E+300 stands for its infinity. A condition is 1 or 0.
_RELATIONS = {"less": "<", "less_equal": "<=", "greater": ">", "greater_equal": ">=", "equal": "=", "not_equal": "<>"}
_ARITHMETIC = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/"}
_FUNCTIONS = {"maximum": "max", "minimum": "min", "absolute": "abs"}
_FUNCTIONS |= {name: name for name in ("sqrt", "sign", "sin", "cos", "tan", "tanh")}
OPERATIONS = {
    **{name: Operation(f"{{0}} {sign} {{1}}", f"{{0}}{sign}{{1}}") for name, sign in _ARITHMETIC.items()},
    **{name: Operation(f"Math.{f}({{all}})", f"{f.upper()}({{all}})") for name, f in _FUNCTIONS.items()},
    **{
        name: Operation(
            f"+({{0}} { {'=': '==', '<>': '!='}.get(sign, sign) } {{1}})", f"IFERROR(IF({{0}}{sign}{{1}},1,0),0)"
        )
        for name, sign in _RELATIONS.items()
    },
    "positive": Operation("{0}", "{0}"),
    "negative": Operation("-{0}", "-{0}"),
    "power": Operation("{0} ** {1}", "IF(AND({0}=0,{1}<0),1E+300,{0}^{1})"),
    "exp": Operation("Math.exp({0})", "IF({0}<-700,0,EXP(MIN({0},690)))"),
    "expm1": Operation("Math.expm1({0})", "IF(ABS({0})<1E-8,{0},EXP(MAX(MIN({0},690),-700))-1)"),
    "log": Operation("Math.log({0})", "IF({0}=0,-1E+300,LN({0}))"),
    "log1p": Operation("Math.log1p({0})", "IF(ABS({0})<1E-8,{0},LN(1+{0}))"),
    "floor": Operation("Math.floor({0})", "INT({0})"),
    "ceil": Operation("Math.ceil({0})", "-INT(-{0})"),
    "isfinite": Operation("+isFinite({0})", "IFERROR(IF(ABS({0})<1E+299,1,0),0)"),
    "isnan": Operation("+isNaN({0})", "IF(ISERROR({0}),1,0)"),
    "bitwise_and": Operation("{0} & {1}", "MIN({0},{1})"),
    "bitwise_or": Operation("{0} | {1}", "MAX({0},{1})"),
    "invert": Operation("1 - {0}", "1-{0}"),
    "where": Operation("{0} ? {1} : {2}", "IF({0}=1,{1},{2})"),
    "take": Operation("{0}[{1}]", "INDEX({0},1,{1}+1)"),
    "weighted_sum": Operation("{pairs}", "{pairs}"),
    "betainc": Operation("betainc({0}, {1}, {2})", "BETADIST({2},{0},{1})"),
    "gammaincinv": Operation("gammaincinv({0}, {1})", "GAMMAINV({1},{0},1)"),
}


def written(symbol: Symbol, notation: str, operand: Callable[[Any], str]) -> str:
    """One operation, in one of the notations of `Operation`."""
    parts = [*map(operand, symbol.operands)]
    pairs = "+".join(map("{}*{}".format, parts[::2], parts[1::2])) or "0"
    return getattr(OPERATIONS[symbol.operation], notation).format(*parts, all=",".join(parts), pairs=pairs)


def _range(entry: Input, t: Language) -> Any:
    if not (entry.dated and entry.fitted_range):
        return entry.fitted_range and span(*entry.fitted_range)
    low, high = (datetime.date(1970, 1, 1) + datetime.timedelta(days) for days in entry.fitted_range)
    return t("common.interval", low=low, high=high)


class Calculator:
    def __init__(self, study: StudyResults, found: Calculation) -> None:
        t, names, response = study.t, study.names, study.sample.response.name
        self.fields = [
            (names.with_unit(name, names(name)), each, _range(each, t)) for name, each in found.inputs.items()
        ]
        self.results, self.probability = found.results, study.model.estimator.probability
        keys = {name: f"calculator.result.{name}" for name in found.results}
        about = study.model.estimator.figures(study.model.solution) | {"response": names(response)}
        self.labels = {name: t(key, **about) if key in t else join([name]) for name, key in keys.items()}
        self.shares = [name for name in found.results if self.probability or name.startswith("P(")]
        """The results that are shown in per cent."""
        for_the_mean = self.probability or study.sample.response.outcomes
        if not for_the_mean:
            self.labels["prediction"] = names.with_unit(response, self.labels["prediction"])
        self.interval = t("calculator.interval.confidence" if for_the_mean else "calculator.interval.prediction")
        self.introduction = t.sentences(
            t("calculator.introduction"),
            t("calculator.date") if any(each.dated for each in found.inputs.values()) else None,
            t("calculator.weight") if study.sample.weights_name else None,
        )
        self.flags = []
        for rows, flag in found.flags:
            reason, _, column = flag.partition(": ")
            key = "calculator.flag." + reason.replace("'", "").replace(" ", "_")
            self.flags.append((rows, flag, t(key, name=names(column)) if key in t else join([flag])))
        inputs = [each.symbol for each in found.inputs.values()]
        self.steps = in_order([*inputs, *(rows for rows, _ in found.flags), *found.results.values()])
        """The inputs come first."""

    @property
    def javascript(self) -> str:
        """A function from the inputs to the results and the flags. It holds numbers, and none of the user's text."""
        places = {id(step): f"s{place}" for place, step in enumerate(self.steps)}

        def operand(x: Any) -> str:
            return places[id(x)] if isinstance(x, Symbol) else f"({json.dumps(x)})"

        count = len(self.fields)
        lines = [f"const {operand(step)} = {written(step, 'javascript', operand)};" for step in self.steps[count:]]
        groups = self.steps[:count], self.results.values(), (rows for rows, _, _ in self.flags)
        inputs, results, flags = (", ".join(map(operand, group)) for group in groups)
        body = "\n".join([*lines, f"return [[{results}], [{flags}]];"])
        return f"([{inputs}], {{ betainc, gammaincinv }}) => {{\n{body}\n}}"


def calculator_of(study: StudyResults) -> Calculator | Text | None:
    """The calculator, or why there is none. A model with no predictor needs neither."""
    t, design = study.t, study.model.design
    if not (design.numeric or design.factors):
        return None
    groups = study.model.predictor.family.group_table
    size = len(design.coefficients)
    if size > MOST_COEFFICIENTS or (groups and (size + 10) * len(groups.effects) > _MOST_GROUP_FIGURES):
        return t("calculator.too_large")
    try:
        found = Calculator(study, Calculation.of(study.model))
    except NotImplementedError as error:
        return t("calculator.no_arithmetic", term=code(str(error)))
    unknown = [step.operation for step in found.steps[len(found.fields) :] if step.operation not in OPERATIONS]
    return t("calculator.no_arithmetic", term=code(unknown[0])) if unknown else found
