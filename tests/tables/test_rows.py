import numpy as np
import pytest

from quasireport.errors import InputError
from quasireport.tables import reading_of

CLEAN = "firm,x,y\nA,1.5,10\nB,2.5,20\nC,4.25,70\nD,3,40\n"


@pytest.mark.parametrize(
    ("below", "skipped"),
    [
        ("Total,11.25,140\n", {"totals_rows": 1}),
        ("TOTAL:,11.3,\n", {"totals_rows": 1}),
        ("\nИтого,11.25,140\n", {"totals_rows": 1, "empty_rows": 1}),
        ("合計,2.81,140\n", {"totals_rows": 1}),
        (",11.25,140\n", {"totals_rows": 1}),
        (",,140\n", {"totals_rows": 1}),
        ("Mean,2.81,35\nSD,1.14,26.46\n", {"totals_rows": 2}),
        ("Sum,11.25,140\nAverage,2.8125,35\nSource: logs\n", {"totals_rows": 2, "note_rows": 1}),
        ("Source: plant logs, 2024\n", {"note_rows": 1}),
        ("* provisional,,\n", {"note_rows": 1}),
        (",,\nProvisional,,\n", {"note_rows": 1, "empty_rows": 1}),
        ("All values were measured at noon,,\n", {"note_rows": 1}),
        ("# end, of, the, file\n", {"note_rows": 1}),
        ("firm,x,y\n", {"repeated_headers": 1}),
    ],
)
def test_rows_that_are_not_data_are_skipped_and_counted(read, values, below, skipped):
    frame = read(CLEAN + below)
    assert values(frame) == values(read(CLEAN))
    assert reading_of(frame).skipped == skipped


@pytest.mark.parametrize(
    "row", ["Total,2,30", "Max,2,70", "Average,1,35", "E,,", "E,NA,NA", "#7,1,2", "*E,1,2", ",2,30"]
)
@pytest.mark.parametrize("after", ["", "F,5,6\n"])
def test_data_that_resembles_them_is_kept(read, row, after):
    frame = read(f"{CLEAN}{row}\n{after}")
    assert len(frame) == 5 + bool(after)
    assert reading_of(frame).skipped == {}


@pytest.mark.parametrize("row", ["Total,99,999", "Mean,2,"])
def test_a_summary_that_does_not_add_up_is_refused(read, row):
    with pytest.raises(InputError, match=r"Row 5 .* looks like a summary"):
        read(f"{CLEAN}{row}\n")


def test_a_label_may_sit_in_a_numeric_column(read):
    frame = read("year,y\n2020,1.5\n2021,2\n2022,4\nTotal,7.5\n")
    assert frame.to_dict("list") == {"year": [2020, 2021, 2022], "y": [1.5, 2, 4]}


@pytest.mark.parametrize(
    "content",
    [
        "g,y\nN,1\nN,2\nN Total,3\nS,4\nS,8\nS Total,12\nGrand Total,15\n",
        "g,y\nTotal,15\nN,1\nN,2\nS,4\nS,8\n",
        "g,y\nN,1\n# recalibrated\nN,2\ng,y\nS,4\nS,8\n",
    ],
)
def test_rows_among_the_data(read, content):
    assert read(content)["y"].tolist() == [1, 2, 4, 8]


def test_a_level_may_be_called_average_or_total(read):
    assert len(read("loss,y\nTotal,5\nPart,1\nPart,2\nTotal,3\nPart,7\nTotal,4\nTotal,9\n")) == 7
    assert len(read("grade,y\nAverage,5\nGood,1\nPoor,3\nAverage,2\n")) == 4


def test_random_tables_lose_no_row_and_keep_no_total(read):
    random = np.random.default_rng(0)
    for _ in range(60):
        numbers = random.integers(-2, 9, (random.integers(8, 14), 3)) + random.integers(0, 2) * 0.25
        content = "g,a,b,c\n" + "".join(f"r,{a},{b},{c}\n" for a, b, c in numbers)
        assert len(read(content)) == len(numbers)
        assert len(read(content + "Total,{},{},{}\n".format(*numbers.sum(axis=0)))) == len(numbers)


def as_csv(rows):
    return "place,a,b,c\n" + "".join(f"p{index},{a},{b},{c}\n" for index, (a, b, c) in enumerate(rows))


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("layout", ["first", "middle", "above blocks", "below blocks", "one block"])
def test_sums_are_found_under_any_label(read, seed, layout):
    random = np.random.default_rng(seed)
    exact = random.lognormal(7, 0.7, (24, 3))
    blocks, whole = np.split(exact, [3, 9, 13, 20]), exact.sum(axis=0, keepdims=True)
    parts = {
        "first": [whole, exact],
        "middle": [exact[:7], whole, exact[7:]],
        "above blocks": [whole, *(part for block in blocks for part in (block.sum(axis=0), block))],
        "below blocks": [*(part for block in blocks for part in (block, block.sum(axis=0))), whole],
        "one block": [exact[:7], exact[7:12].sum(axis=0), exact[7:]],
    }[layout]
    frame = read(as_csv(np.vstack(parts).round().astype(int)))
    assert frame[["a", "b", "c"]].to_numpy().tolist() == exact.round().tolist()


@pytest.mark.parametrize("rows", [12, 200, 5000])
def test_chance_makes_no_sums(read, rows):
    random = np.random.default_rng(rows)
    skewed = random.lognormal(5, 1.5, (rows, 3)).round()
    for table in (
        skewed,
        skewed[:, :1] * [1, 2, 12],
        random.poisson(2, (rows, 3)),
        random.choice([250, 500, 750, 1000], (rows, 3)),
        np.repeat(skewed[: rows // 2], 2, axis=0) * (random.random((rows, 1)) < 0.5),
    ):
        assert len(read(as_csv(table))) == rows


def test_portions_of_one_dish_are_not_its_totals(read):
    portions = np.array([[4], [6], [10], [20], [40]]) * [44.3, 24.1, 84.2]
    table = np.vstack([np.random.default_rng(0).lognormal(6, 1, (20, 3)), portions]).round()
    assert len(read(as_csv(table))) == 25


def test_a_total_of_columns_that_are_nearly_proportional(read):
    random = np.random.default_rng(0)
    people = (random.lognormal(14, 1, (47, 1)) * random.normal(0.5, 0.005, (47, 2))).round()
    people = np.c_[people, people.sum(axis=1)]
    assert len(read(as_csv(np.vstack([people.sum(axis=0), people])))) == 47


def test_a_row_that_repeats_its_neighbour_is_no_total_of_it(read):
    rows = "".join(f"Overall,{age},1\nDetail,{age},1\n" for age in (41, 39, 38, 50))
    assert len(read("kind,age,y\n" + rows)) == 8
