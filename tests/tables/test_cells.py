from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from quasireport.tables import missing_cells, parse_numbers

NUMBERS = {
    " 1.5 ": 1.5, "+2": 2, "3.": 3, ".5": 0.5, "1e-3": 0.001, "-Inf": -np.inf, "1.234": 1.234, "1,5": 1.5,
    "0,125": 0.125, "−2.5": -2.5, "１２．５": 12.5, "1,234.5": 1234.5, "1.234,5": 1234.5, "1 234,5": 1234.5,
    "1\u202f234": 1234, "1'234.5": 1234.5, "1,234,567": 1234567, "12,34,567": 1234567, "$5": 5, "-$5.50": -5.5,
    "5,50 €": 5.5, "($12.50)": -12.5, "12.5-": -12.5, "12.3%": 0.123, "1,5E+3": 1500, "1.5e−3": 0.0015,
}  # fmt: skip
STRAYS = ["oops", "<5", "5 kg", "1-2", "1/2", "10²", "½", "(1)", "2-", "--5", "(15", "15)", "1,2,3", "1 2", "1,234",
          "2024-01-31", "10.03.2004", "18.00.00", "0x1F", "1_000", "-", "None", "1,", "٣"]  # fmt: skip


@pytest.mark.parametrize("word", NUMBERS)
def test_numbers_as_people_write_them(word):
    values, strays = parse_numbers(pd.Series([word]))
    assert (values.tolist(), strays.tolist()) == ([NUMBERS[word]], [False])


@pytest.mark.parametrize("word", STRAYS)
def test_other_text_is_stray(word):
    values, strays = parse_numbers(pd.Series(["7", word]))
    assert np.array_equal(values, [7, np.nan], equal_nan=True)
    assert strays.tolist() == [False, True]


def test_a_dash_after_every_whole_number_makes_bands_and_after_some_a_sign():
    assert parse_numbers(pd.Series(["25-", "30-", "35-"]))[1].all()
    assert parse_numbers(pd.Series(["25-", "30", "35-"]))[0].tolist() == [-25, 30, -35]


@pytest.mark.parametrize("dtype", [object, "string", "string[python]", "category"])
def test_text_of_any_dtype(dtype):
    column = pd.Series(["1", None, " ", "n/a", "#DIV/0!", "?", "x", "None"], dtype=dtype, index=list("hgfedcba"))
    assert missing_cells(column).tolist() == [False, True, True, True, True, True, False, False]
    assert parse_numbers(column)[1].tolist() == [False] * 6 + [True, True]


def test_objects_of_any_type():
    column = pd.Series([1, 2.5, Decimal("0.1"), "4", None, pd.NA, pd.NaT, [1, 2], pd.Timestamp(0)], dtype=object)
    values, strays = parse_numbers(column)
    assert values[:4].tolist() == [1, 2.5, 0.1, 4]
    assert strays.tolist() == [False] * 7 + [True, True]
    assert missing_cells(column).tolist() == [False] * 4 + [True] * 3 + [False] * 2


@pytest.mark.parametrize("dtype", [object, "string", "float64", "Int64", "boolean", "datetime64[ns]", "category"])
@pytest.mark.parametrize("length", [0, 2])
def test_columns_with_nothing_in_them(dtype, length):
    column = pd.Series([None] * length, dtype=dtype)
    values, strays = parse_numbers(column)
    assert missing_cells(column).tolist() == np.isnan(values).tolist() == (~strays).tolist() == [True] * length


@pytest.mark.parametrize(
    ("words", "stray"), [(["$5", "€6", "7"], [1, 1, 0]), (["5%", "6"], [1, 0]), (["5%", "0"], [0, 0])]
)
def test_signs_must_agree(words, stray):
    assert parse_numbers(pd.Series(words))[1].tolist() == stray


def test_any_jumble_is_a_number_missing_or_stray():
    random = np.random.default_rng(1)
    words = pd.Series(
        ["".join(random.choice(list("0112359.,,-+−e ()%$'\xa0１"), random.integers(8))) for _ in range(20_000)]
    )
    values, strays = parse_numbers(words)
    assert (~np.isnan(values) * 1 + strays + missing_cells(words) == 1).all()
