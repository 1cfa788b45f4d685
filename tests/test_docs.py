"""The manual's examples run, page by page and in order, and print what it shows. Its links lead somewhere."""

import json
import re
import shlex
import sys
from dataclasses import asdict
from pathlib import Path

import pytest

import quasireport as qr
from quasireport.cli import main
from quasireport.evidence import thresholds
from quasireport.families.common import checks
from quasireport.selection.policy import POLICY

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
RECIPES = ROOT / "docs" / "which-analysis.md"
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|/\*|\{#-?) *([\w./-]+\.\w+)")


def examples(page):
    blocks = BLOCK.findall(page.read_text(encoding="utf-8"))
    return [
        (kind, code)
        for kind, code in blocks
        if kind in ("python", "output") or (kind == "sh" and commands(code)) or FILE_NAME.match(code)
    ]


def commands(code):
    return [
        shlex.split(line, comments=True)
        for line in code.replace("\\\n", "").splitlines()
        if line.startswith(("quasireport ", "python -c "))
    ]


def run(arguments, monkeypatch):
    if arguments[0] == "python":
        exec(arguments[2], {})
        return
    monkeypatch.setattr(sys, "argv", arguments)
    with pytest.raises(SystemExit) as stop:
        main()
    assert stop.value.code == 0, arguments


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page) and page != RECIPES], ids=lambda p: p.name)
def test_examples_run(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "120")
    monkeypatch.setattr("webbrowser.open", lambda address: True)
    qr.datasets.steam().to_csv("steam.csv", index=False)
    namespace, printed = {"__name__": "__main__"}, ""
    for kind, code in examples(page):
        if kind == "python":
            exec(compile(code, page.name, "exec"), namespace)
        elif kind == "sh":
            for arguments in commands(code):
                run(arguments, monkeypatch)
        elif kind == "output":  # of the block before it, apart from spacing, and with … for what is left out
            for passage in code.split("…"):
                assert " ".join(passage.split()) in printed
        else:  # a file, named in its first line
            path = Path(FILE_NAME.match(code)[1])
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("a" if code.splitlines()[0].endswith("continued") else "w", encoding="utf-8") as file:
                file.write(code)
        out, err = capsys.readouterr()
        printed = " ".join((err + out).split())


def test_each_recipe_gives_a_usable_model_of_its_kind(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (_, download), *recipes = examples(RECIPES)
    exec(download, {})
    results = {}
    for _, code in recipes:
        (arguments,) = commands(code)
        run([*arguments, "--quick", "-o", "result.json"], monkeypatch)
        result = json.loads(Path("result.json").read_text(encoding="utf-8"))
        assert result["verdict"] != "do_not_use", arguments
        assert all(kind["adopted"] for kind in result["data"]["kinds"]), arguments
        results.setdefault(Path(arguments[2]).stem, result)
    assert {table: result["chosen"]["family"] for table, result in results.items()} == {
        "trees": "gaussian",
        "birthwt": "binomial",
        "Insurance": "poisson",
        "esoph": "binomial",
        "GasolineYield": "fractional",
        "mroz": "tweedie",
        "housing": "ordinal",
        "gbsg": "cox",
        "sleepstudy": "gaussian",
        "infert": "conditional-logistic",
        "drinks": "gaussian",
        "nhefs_complete": "gaussian",
    }
    assert [part["term"] for part in results["sleepstudy"]["chosen"]["variance_components"]][1] == "Days"
    assert "trend" in results["drinks"]["chosen"]["formula"]
    assert results["nhefs_complete"]["effect"]["variable"] == "qsmk"


def numbers_in(named, prefix=""):
    for name, value in named.items():
        if isinstance(value, dict):
            yield from numbers_in(value, f"{prefix}{name}.")
        elif not isinstance(value, bool):
            yield prefix + name, value


def test_the_table_of_thresholds_is_the_code():
    constants = {name: value for name, value in vars(thresholds).items() if name.isupper()}
    in_code = dict(numbers_in(asdict(POLICY) | constants | checks.THRESHOLDS | {"LEVEL": checks.LEVEL}))
    page = (ROOT / "docs" / "thresholds.md").read_text(encoding="utf-8")
    documented = {
        name.strip("`"): float(value.replace(",", "")) / (100 if percent else 1)
        for rule, names in re.findall(r"^\| (.+) \| (`.+`) \|$", page, re.MULTILINE)
        for name, (value, percent) in zip(names.split(", "), re.findall(r"\*\*(-?[\d.,]+)(%?)\*\*", rule), strict=True)
    }
    assert documented == pytest.approx(in_code, rel=1e-3)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(
        r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text(encoding="utf-8"))
    ):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_every_study_key_is_documented():
    text = (ROOT / "docs" / "commands.md").read_text(encoding="utf-8").replace("-", "_")
    assert [key for key in qr.Study().options if not re.search(rf"(`|__|\[|^){key}\b", text, re.MULTILINE)] == []
