import contextlib
import random

import numpy as np
import pandas as pd
import pytest

from quasireport import InputError
from quasireport.expressions import Expression
from quasireport.expressions.functions import FUNCTIONS
from quasireport.sample import Table

NAN = np.nan
TABLE = Table(
    {
        "area": [1000, 5000, NAN, 2000],
        "sale": ["Normal", "Normal", "Family", None],
        "fuel (t)": np.array([100, 2, 4, 8], dtype=np.int8),
        "firm": ["a", "b", "a", "b"],
        "day": pd.to_datetime(["1970-01-11", "1970-01-03", "1970-01-02", None]),
        "written": ["2024-03-01", "2023-12-31", "2024-01-01", "2024-02-29"],
        "sold": [True, False, True, False],
        "log.Te": [1.0, 2.0, 3.0, 4.0],
        "np": [4.0, 3.0, 2.0, 1.0],
    }
)


def evaluate(text, table=TABLE):
    return Expression.parse(text, table).evaluate(table)


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("area < 4000 and sale == 'Normal'", [0]),
        ("area < 4000 or sale == 'Family'", [0, 2, 3]),
        ("not area < 4000", [1]),
        ("area != 1000", [1, 3]),
        ("sale != 'Normal'", [2]),
        ("(area > 1500) & ~sold", [1, 3]),
        ("1000 < area <= 2000", [3]),
        ("sale in ['Family', 'Other']", [2]),
        ("sale not in ('Family',)", [0, 1]),
        ("`fuel (t)` in [2, 8]", [1, 3]),
        ("area.isna() or isna(sale)", [2, 3]),
        ("day > '1970-01-02'", [0, 1]),
        ("written >= '2024-01-01'", [0, 2, 3]),
        ("year(written) == 2023", [1]),
        ("sold", [0, 2]),
        ("AREA > area.median()", [1]),
    ],
)
def test_a_condition_holds_only_where_it_is_known_to(text, rows):
    assert list(np.flatnonzero(Expression.parse(text, TABLE).truth(TABLE) == 1)) == rows


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("area / Q('fuel (t)')", [10, 2500, NAN, 250]),
        ("1 / `fuel (t)`**2", [1e-4, 1 / 4, 1 / 16, 1 / 64]),
        ("-log.Te**2 + np.log(np.e) * np", [3, -1, -7, -15]),
        ("1.0 * (area > 1500)", [0, 1, NAN, 1]),
        ("np.where(area > 1500, log.Te, 0)", [0, 2, NAN, 4]),
        ("np.maximum(area - 1500, 0)", [0, 3500, NAN, 500]),
        ("lag(log.Te)", [NAN, 1, 2, 3]),
        ("lag(log.Te, by=firm)", [NAN, NAN, 1, 2]),
        ("lag(log.Te, order=written)", [4, NAN, 2, 3]),
        ("diff(log.Te, by=firm, order=day)", [-2, NAN, NAN, NAN]),
        ("days(day)", [10, 2, 1, NAN]),
        ("day - '1970-01-02'", [9, 1, 0, NAN]),
        ("round(years(written), 2)", [2024.16, 2024, 2024, 2024.16]),
        ("2", [2, 2, 2, 2]),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(evaluate(text), expected)


def test_it_names_its_columns_and_keeps_its_statistics():
    expression = Expression.parse("(Area - area.mean()) / `fuel (t)`.max() + center(log.Te) * (-1)**2", TABLE)
    assert expression.columns == ("area", "fuel (t)", "log.Te")
    new = Table({"area": [8000 / 3 + 100], "fuel (t)": [1], "log.Te": [4.5]})
    fitted = expression.fitted_to(TABLE)
    assert fitted.evaluate(new).item() == Expression.restored(fitted.code, new).evaluate(new).item() == pytest.approx(3)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("area + open('marker.txt', 'w')", r"at character 8 \('open'\).*no function 'open'"),
        ("'é' == sale or aera > 1", r"at character 16 \('aera'\).*Did you mean 'area'"),
        ("area.__class__", "no column"),
        ("np.load('x')", "no function"),
        ("area.to_csv('x')", "no function"),
        ("area.map(print)", "no function"),
        ("__import__('os').getcwd()", "no function"),
        ("__import__('numpy').save('x', area)", "no function"),
        ("np.log(area, area)", "wrong arguments"),
        ("[x for x in area]", "only columns"),
        ("(lambda: 1)()", "no function"),
        ("area[0]", "only columns"),
        ("f'{area}'", "only columns"),
        ("1 << 10**10", "only columns"),
        ("area + 9**9**9", r"at character 8 .*too large"),
        ("area.round(0x" + "f" * 9000 + ")", "too large"),
        ("'a' * 10**10", "not text"),
        ("[1] * 10**10", "a number or one column"),
        ("'%999999999d' % 1", "not text"),
        ("sale + sale", "'Family' is text"),
        ("-" * 500 + "area", "too deeply"),
        ("(" * 500 + "area" + ")" * 500, "cannot be read"),
        ("area < " * 1000 + "1", "too many operations"),
        ("area + " * 10000 + "1", "longer than"),
        ("area = 1", "at character 6.*compare with =="),
        ("area > 1 & log.Te < 2", "in brackets"),
        ("sold + (area > 1)", "two ways"),
        ("sale < 'Z'", "not a number or a date"),
        ("area\0", "cannot be read"),
        ("[1, 2]", "one value for each row"),
    ],
    ids=lambda text: ascii(text[:30]),
)
def test_what_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        evaluate(text)


def test_a_filter_must_be_a_condition():
    with pytest.raises(InputError, match="a condition is needed"):
        Expression.parse("area / 2", TABLE).truth(TABLE)


def test_random_arithmetic_and_logic_equal_pandas():
    rng, frame = random.Random(0), pd.DataFrame(np.random.default_rng(0).normal(size=(9, 3)), columns=[*"abc"])

    def number(depth):
        if depth == 0:
            return rng.choice("abc")
        other = rng.choice([number(depth - 1), "2", "-0.5"])
        return rng.choice(["({} + {})", "{1} - {0}", "{} * {}", "{} / ({})", "abs({})**{}"]).format(
            number(depth - 1), other
        )

    for _ in range(100):
        conditions = [f"{number(1)} {rng.choice(['<', '>=', '!='])} {number(1)}" for _ in range(3)]
        for text in (number(3), "{} and not {} or {}".format(*conditions)):
            np.testing.assert_allclose(evaluate(text, Table(frame)).astype(float), frame.eval(text), rtol=1e-9)


def test_random_text_gives_a_column_or_an_explanation():
    rng = random.Random(1)
    atoms = [
        *(f"`{name}`" for name in TABLE.names),
        "0",
        "2",
        "1e308",
        "9" * 400,
        "'a'",
        "None",
        "[1, 2]",
        "[]",
        "True",
    ]
    operators = ["+", "-", "*", "/", "**", "%", "<", "==", "in", "not in", "and", "or", "&", ","]

    def piece(depth):
        if depth == 0 or rng.random() < 0.2:
            return rng.choice(atoms)
        if rng.random() < 0.5:
            return f"({piece(depth - 1)} {rng.choice(operators)} {rng.choice(['', '', '-', '~'])}{piece(depth - 1)})"
        return f"{rng.choice([*FUNCTIONS])}({', '.join(piece(depth - 1) for _ in range(rng.choice([1, 1, 2, 3])))})"

    evaluated = 0
    for _ in range(4000):
        text = piece(rng.choice([1, 2]))
        if rng.random() < 0.2:
            place = rng.randrange(len(text))
            text = text[:place] + rng.choice("()[].'`\\\n#:=@é") + text[place + 1 :]
        with contextlib.suppress(InputError):
            assert len(evaluate(text)) == len(TABLE)
            evaluated += 1
    assert evaluated > 500
