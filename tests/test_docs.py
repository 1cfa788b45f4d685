"""The manual's examples run, page by page and in order, and print what it shows. Its links lead somewhere."""

import re
import shlex
import sys
from pathlib import Path

import pytest

import quasireport as qr
from quasireport.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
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


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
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
