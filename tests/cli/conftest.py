import sys
from typing import NamedTuple

import pytest

from quasireport.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def run(capsys, monkeypatch, tmp_path, plots):
    """Run the command in a folder that holds plots.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "80")
    plots.to_csv("plots.csv", index=False)

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["quasireport", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return Outcome(stop.value.code, *capsys.readouterr())

    return call
