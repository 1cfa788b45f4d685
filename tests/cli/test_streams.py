"""The command as a process of its own, with the streams that a shell can give it."""

import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs bash and /dev/full")


@pytest.fixture
def shell(run):
    Path("model.json").write_text(run("fit", "plots.csv", "crop ~ dose", "--json").out, encoding="utf-8")
    pd.DataFrame({"dose": [2, 3] * 10_000}).to_csv("new.csv", index=False)

    def call(line):
        line = f'q() {{ "{sys.executable}" $PYTHON_FLAGS -m quasireport "$@"; }}; set -o pipefail; {line}'
        result = subprocess.run(["bash", "-c", line], capture_output=True, text=True, check=False)
        assert "Traceback" not in result.stderr
        assert "Exception" not in result.stderr
        return result

    return call


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ulimit -f 100; PYTHON_FLAGS=-uB q predict model.json new.csv > out.csv", "File too large"),
        ("q predict model.json new.csv > /dev/full", "No space left"),
        ("q --version > /dev/full", "No space left"),
        ("q --help > /dev/full", "No space left"),
        ("q --version >&-", "Bad file descriptor"),
        ("q predict model.json - -o new.csv < new.csv", "would be overwritten"),
        ("q report - -y dose -o model.json < model.json", "would be overwritten"),
        ("q predict", "Missing argument"),
    ],
)
def test_a_failure_gives_status_2_and_the_cause(shell, line, cause):
    result = shell(line)
    assert result.returncode == 2
    assert cause in result.stderr


def test_a_closed_pipe_is_quiet_and_no_success(shell):
    result = shell("q predict model.json - < new.csv | head -1")
    assert (result.returncode, result.stdout) == (1, "dose,prediction,lower,upper,flag\n")
    assert "Error" not in result.stderr


def test_an_input_named_with_a_tilde_is_safe(run, monkeypatch):
    monkeypatch.setenv("HOME", os.fspath(Path.cwd()))
    result = run("predict", "model.json", "~/plots.csv", "-o", "~/plots.csv")
    assert (result.status, "would be overwritten" in result.err) == (2, True)
