"""The report words and draws results, and computes no statistics."""

import ast
from pathlib import Path

import quasireport.report

STATISTICS = {
    *("mean", "average", "median", "quantile", "percentile", "std", "var", "cov", "corrcoef"),
    *("bincount", "histogram", "interp", "polyfit", "linalg", "dot", "params", "residuals", "stats", "special"),
}
# The words for a mean, means and mean functions that are only looked up, and the usual length of a name.
HARMLESS = (
    "found.mean",
    "model.mean",
    "predictor.mean",
    "_comparison.average",
    "len().median",
)


def test_the_report_computes_no_statistics():
    found = [
        f"{path.name}: {ast.unparse(node)}"
        for path in Path(quasireport.report.__file__).parent.rglob("*.py")
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8")))
        if (isinstance(node, ast.Attribute) and node.attr in STATISTICS and not ast.unparse(node).endswith(HARMLESS))
        or isinstance(getattr(node, "op", None), ast.MatMult)
    ]
    assert found == []
