"""Small tables that ship with the package."""

from importlib.resources import files

import pandas as pd

_STEAM_WORDS = {
    "en": (("steam use", "lb"), ("temperature", "°F"), ("working days", "day")),
    "ru": (("расход пара", "фунт"), ("температура", "°F"), ("рабочие дни", "сут")),
    "ja": (("蒸気使用量", "ポンド"), ("気温", "°F"), ("稼働日数", "日")),
}


def steam() -> pd.DataFrame:
    """Monthly steam use (pounds), mean air temperature (°F) and working days of a plant, 25 months.

    Table 1 of Bazilevsky and Karaulova (2021, CC BY), after Draper and Smith.
    """
    with files(__name__).joinpath("steam.csv").open("rb") as stream:
        return pd.read_csv(stream)


def steam_columns(lang: str = "en") -> dict[str, dict[str, str]]:
    """Labels and units of the steam data, for the `columns` option."""
    words = _STEAM_WORDS.get(lang.lower(), _STEAM_WORDS["en"])
    names = ("steam", "temperature", "working_days")
    return {name: {"label": label, "unit": unit} for name, (label, unit) in zip(names, words, strict=True)}
