"""The later layers ask a family for what they need, and not which family it is."""

import ast
from pathlib import Path

import pytest

import quasireport
from quasireport.families.registry import FAMILIES

PACKAGE = Path(quasireport.__file__).parent
NAMES = {family.name for family in FAMILIES}
CLASSES = {cls.__name__ for family in FAMILIES for cls in type(family).__mro__} - {"Family", "ABC", "object"}

MAY_NAME_A_FAMILY = {
    "options/groups.py": "the choices of --family",
    "estimator.py": "the regressor and the classifier each ask for theirs",
    "kinds/kind.py": "it names the family that denies a kind",
    "kinds/responses.py": "it names the family that accepts a kind",
    "kinds/detection.py": "a family that was asked for settles the kind",
    "kinds/adoption.py": "a kind has the ordinal family's name",
    "tables/typed.py": "SPSS's ordinal measure is no family",
    "symbols.py": "SciPy's gamma distribution is no family",
    "evidence/effects/confounding.py": "a propensity score is a logistic regression",
    "saved/migration.py": "older formats left it out",
    "comparison/degrees.py": "degrees are compared by least squares",
    "selection/procedure.py": "every search is by least squares",
    "selection/working.py": "every search is by least squares",
    "selection/stages/two_terms.py": "every search is by least squares",
}
MAY_ASK_IF_ROBUST = {
    "kinds/adoption.py": "whoever asks for a robust fit has least squares in mind",
    "saved/writing.py": "it lists the down-weighted rows",
    "report/sections/effects.py": "it lists the down-weighted rows",
    "cli/terminal.py": "it lists the down-weighted rows",
    "monitoring/validation.py": "a robust fit's intervals claim nothing of outliers",
    "report/sections/monitoring.py": "it says so",
    "evidence/checks/decisive.py": "rows that a robust fit has already ignored are no finding",
}


def names_a_family(node):
    if isinstance(node, ast.ImportFrom):
        return "families" in node.module and any(alias.name in CLASSES for alias in node.names)
    return isinstance(node, ast.Constant) and node.value in NAMES


def asks_if_robust(node):
    if isinstance(node, ast.Subscript):
        return ast.unparse(node).endswith("options['robust']")
    return isinstance(node, ast.Attribute) and node.attr in ("resists_outliers", "robust")


@pytest.mark.parametrize(
    ("asks", "allowed"), [(names_a_family, MAY_NAME_A_FAMILY), (asks_if_robust, MAY_ASK_IF_ROBUST)]
)
def test_only_the_listed_files_ask(asks, allowed):
    files = {path.relative_to(PACKAGE).as_posix(): path for path in PACKAGE.rglob("*.py")}
    asking = {name for name, path in files.items() if any(map(asks, ast.walk(ast.parse(path.read_bytes()))))}
    assert "families/choosing.py" in asking
    assert {name for name in asking - set(allowed) if not name.startswith("families/")} == set()
