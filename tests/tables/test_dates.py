import pandas as pd
import pytest

from quasireport.tables.dates import read_dates

TIMES = pd.date_range("1997-03-05 00:20", periods=300, freq="173h")
DAYS = ["%Y-%m-%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y", "%d/%m/%y", "%m-%d-%y", "%d-%b-%y", "%B %d, %Y", "%d%b%Y"]


@pytest.mark.parametrize(
    ("form", "unit"),
    [
        *((form, "D") for form in [*DAYS, "%Y年%m月%d日", "%y/%m/%d", "%A, %d %B %Y"]),
        *((form, "M") for form in ["%b-%y", "%m/%y", "%Y-%m", "%m/%Y", "%B %Y", "%Y年%m月"]),
        *((form, "min") for form in ["%m/%d/%Y %I:%M %p", "%Y%m%dT%H%M%S", "%a %b %d %H:%M:%S %Y", "%d%b%Y:%H:%M:%S"]),
        *[("%Y-%m-%dT%H:%M:%S.%fZ", "min"), ("%Y", "Y")],
    ],
)
def test_dates_come_back_from_any_form(form, unit):
    assert list(read_dates(list(TIMES.strftime(form))).clock) == list(TIMES.to_period(unit).to_timestamp())


@pytest.mark.parametrize(
    ("texts", "order", "expected"),
    [
        (["31/12/68", "13/01/69"], None, ["1968-12-31", "1969-01-13"]),
        (["Dec-49", "Jan-50"], None, ["1949-12-01", "1950-01-01"]),
        (["01-Jan-19", "01-Feb-23"], None, ["2019-01-01", "2023-02-01"]),
        (["2024Q3", "Q1 2023"], None, ["2024-07-01", "2023-01-01"]),
        (["01/02/03"], "dmy", ["2003-02-01"]),
        (["01/02/03"], "mdy", ["2003-01-02"]),
        (["01/02/03"], "ymd", ["2001-02-03"]),
        (["2024-01-02", "5 Mar 2024"], "mdy", ["2024-01-02", "2024-03-05"]),
        (["Jan-19", "Jan-20"], "mdy", ["2019-01-01", "2020-01-01"]),
        (["8:30", "12:05 AM"], None, ["1970-01-01 08:30", "1970-01-01 00:05"]),
        ([], None, []),
    ],
)
def test_single_dates(texts, order, expected):
    assert list(read_dates(texts, order).clock) == [*map(pd.Timestamp, expected)]


def test_the_clock_is_as_written_and_the_instants_are_in_utc():
    dates = read_dates(["2023-10-29T02:30:00+02:00", "2023-10-29T02:10:00+01:00", "2023-10-29 02:00 -0330"])
    assert list(dates.clock.strftime("%H:%M")) == ["02:30", "02:10", "02:00"]
    assert list(dates.instants.strftime("%H:%M")) == ["00:30", "01:10", "05:30"]


@pytest.mark.parametrize(
    ("texts", "order", "message"),
    [
        (["01/01/2024", "01/02/2024"], None, "'01/02/2024'.*--date-order dmy"),
        (["24/01/13", "24/01/30"], None, "--date-order"),
        (["01/13/2024"], "dmy", "order dmy"),
        (["13/01/2024", "01/13/2024"], None, "form of the others"),
        (["2023-02-29"], None, "2023-02-29"),
        (["01/30", "01/31", "02/01"], None, "no year"),
        (["2024-01-01", "08:30"], None, "08:30"),
        (["2024-01-01 08:30Z", "2024-01-01 09:30"], None, "time zone"),
        (["today"], None, "today"),
    ],
)
def test_what_is_unclear_is_refused(texts, order, message):
    with pytest.raises(ValueError, match=message):
        read_dates(texts, order)
