"""patsy's helpers as listed functions: C(), the contrasts and the splines, each with a bound on its size."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import patsy
import patsy.builtins

from quasireport.arrays import Floats
from quasireport.expressions import Expression
from quasireport.expressions.functions import FUNCTIONS, Function, Pins, whole
from quasireport.expressions.values import numbers
from quasireport.limits import MAX_COEFFICIENTS
from quasireport.sample import Table

_MAX_SPLINE_DEGREE = 10


class Categories(NamedTuple):
    """What C() gives: a column to be taken as categories, and how to code them."""

    data: Any
    contrast: Any = None
    levels: Any = None


def _categories(data: Any, contrast: Any = None, levels: Any = None) -> Categories:
    inner = data if isinstance(data, Categories) else Categories(data)
    return Categories(
        inner.data, inner.contrast if contrast is None else contrast, inner.levels if levels is None else levels
    )


def _memorised(helper: Any, *columns: Any, **options: Any) -> Any:
    """patsy's stateful transform, once it has seen these rows. patsy has no public way to ask what it chose."""
    transform = helper.__patsy_stateful_transform__()
    transform.memorize_chunk(*columns, **options)
    transform.memorize_finish()
    return transform


def _finite(x: Any, df: Any, knots: Any) -> Floats:
    x = numbers(x)
    # More columns than rows cannot be fitted, and would take long to build.
    whole(np.size(knots) if df is None else df, 0, min(MAX_COEFFICIENTS, len(x)))
    return x[np.isfinite(x)]


def _on_rows(spline: Callable[[Floats], Floats], x: Floats, defined: Any, harmless: float) -> Floats:
    """patsy refuses a whole column for one value that it cannot take. Here only that row is undefined."""
    return np.where(defined[:, None], spline(np.where(defined, x, harmless)), np.nan)


def _learn_b_spline(
    x: Any, df: Any = None, knots: Any = None, degree: int = 3, include_intercept: bool = False,
    lower_bound: Any = None, upper_bound: Any = None,
) -> Pins:  # fmt: skip
    order = whole(degree, 0, _MAX_SPLINE_DEGREE) + 1
    options = {"degree": order - 1, "include_intercept": include_intercept}
    bounds = {"lower_bound": lower_bound, "upper_bound": upper_bound}
    chosen = _memorised(patsy.bs, _finite(x, df, knots), df=df, knots=knots, **options, **bounds)._all_knots
    return {"knots": chosen[order:-order], "lower_bound": chosen[0], "upper_bound": chosen[-1], **options}


def _b_spline(x: Any, *, knots: Any, degree: int, lower_bound: float, upper_bound: float, **options: Any) -> Floats:
    whole(np.size(knots), 0, MAX_COEFFICIENTS)
    degree, x = whole(degree, 0, _MAX_SPLINE_DEGREE), numbers(x)
    spline = partial(patsy.bs, knots=knots, degree=degree, lower_bound=lower_bound, upper_bound=upper_bound, **options)
    return _on_rows(spline, x, (x >= lower_bound) & (x <= upper_bound), lower_bound)


def _learn_cubic(
    helper: Any, x: Any, df: Any = None, knots: Any = None, lower_bound: Any = None, upper_bound: Any = None,
    constraints: Any = None,
) -> Pins:  # fmt: skip
    options = {"lower_bound": lower_bound, "upper_bound": upper_bound, "constraints": constraints}
    spline = _memorised(helper, _finite(x, df, knots), df=df, knots=knots, **options)
    first, *inner, last = spline._all_knots
    return {"knots": inner, "lower_bound": first, "upper_bound": last, "constraints": spline._constraints}


def _cubic(helper: Any, x: Any, *, knots: Any, lower_bound: float, **options: Any) -> Floats:
    whole(np.size(knots), 0, MAX_COEFFICIENTS)
    x = numbers(x)
    return _on_rows(partial(helper, knots=knots, lower_bound=lower_bound, **options), x, np.isfinite(x), lower_bound)


def _margins(splines: tuple[Any, ...]) -> list[Floats]:
    margins = [spline if np.ndim(spline) == 2 else numbers(spline)[:, None] for spline in splines]
    whole(np.prod([float(margin.shape[1]) for margin in margins]), 1, MAX_COEFFICIENTS)
    return margins


def _learn_tensor(*splines: Any, constraints: Any = None) -> Pins:
    return {"constraints": _memorised(patsy.te, *_margins(splines), constraints=constraints)._constraints}


def _tensor(*splines: Any, constraints: Any) -> Floats:
    return patsy.te(*_margins(splines), constraints=constraints)


_HELPERS = {
    "C": Function(_categories),
    **{
        name: Function(getattr(patsy.builtins, name), "option")
        for name in ("Treatment", "Sum", "Helmert", "Diff", "Poly")
    },
    "ContrastMatrix": Function(patsy.ContrastMatrix),
    "bs": Function(_b_spline, learn=_learn_b_spline),
    "cr": Function(partial(_cubic, patsy.cr), learn=partial(_learn_cubic, patsy.cr)),
    "cc": Function(partial(_cubic, patsy.cc), learn=partial(_learn_cubic, patsy.cc)),
    "te": Function(_tensor, learn=_learn_tensor, learns_from=None),
}


@dataclass(frozen=True, eq=False)
class FactorExpression(Expression):
    """What stands between a formula's own operators. patsy calls it a factor, numeric or not."""

    parts: dict[str, Expression] = field(default_factory=dict, repr=False)
    """What is computed on the whole table, as --derive would. In the tree each is a column, named by its text."""

    listed = FUNCTIONS | _HELPERS

    def with_parts(self, table: Table, whole: Any = None) -> Self:
        """With each lag, date or test for gaps moved to `parts`. If the node `whole` holds any, all of it is moved."""
        parts: dict[str, Expression] = {}

        def visit(node: Any) -> Any:
            if not any(self.needs_table(part, table) for part in ([node] if node != whole else ast.walk(node))):
                return transformer.generic_visit(node)
            name = ast.get_source_segment(self.text, node) or self.text
            parts[name] = replace(self, tree=node)
            return ast.copy_location(ast.Name(name, ast.Load()), node)

        transformer = ast.NodeTransformer()
        transformer.visit = visit  # type: ignore[method-assign]
        return replace(self, tree=visit(self.tree), parts=parts)
