"""Small tables that ship with the package."""

from importlib.resources import files

import pandas as pd


def steam() -> pd.DataFrame:
    """Monthly steam use (pounds), mean air temperature (°F) and working days of a plant, 25 months.

    Table 1 of Bazilevsky and Karaulova (2021, CC BY), after Draper and Smith.
    """
    with files(__name__).joinpath("steam.csv").open("rb") as stream:
        return pd.read_csv(stream)
