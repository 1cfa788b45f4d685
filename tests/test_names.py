import ast
from collections import defaultdict
from pathlib import Path

import quasireport


def test_no_two_classes_share_a_name():
    package, homes = Path(quasireport.__file__).parent, defaultdict(list)
    for path in package.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                homes[node.name].append(path.relative_to(package).as_posix())
    assert homes["Model"] == ["models/model.py"]
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}
