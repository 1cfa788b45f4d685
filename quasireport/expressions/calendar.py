"""Dates that are written as text."""

import warnings

import pandas as pd


def date_readings(texts: pd.Series) -> list[pd.DatetimeIndex]:
    """Each way to read all of these as dates: two if day and month could change places. Never by a guess."""
    # pandas infers no format from a Japanese date or a two-digit year. Years from 69 are in the 1900s, as in POSIX.
    plain = texts.str.replace("[年月]", "-", regex=True).str.replace("日", "").str.removesuffix("-")
    for century, years in (("19", r"69|[7-9]\d"), ("20", r"\d\d")):
        plain = plain.str.replace(rf"^(\d\d?[-/.]\d\d?[-/.])({years})\b", rf"\g<1>{century}\2", regex=True)
    attempts: list[dict[str, object]] = [{"format": "ISO8601"}, {"dayfirst": True}, {"dayfirst": False}]
    readings = []
    for attempt in attempts:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # pandas remarks on every format that it has to infer
            dates = pd.DatetimeIndex(pd.to_datetime(plain, errors="coerce", utc=True, **attempt))
        if not dates.hasnans:
            readings.append(dates.tz_localize(None))
            if "format" in attempt:
                break
    if not readings:
        raise ValueError(
            f"'{texts[dates.isna()].iloc[0]}' is not a number or a date in the form of the others. "
            "Write dates as 2024-01-31"
        )
    return readings
