import json
import re
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

import quasireport as qr
from quasireport.report.options import check_format


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"lang": "de"}, "no choice of lang called 'de'"),
        ({"paper": "leter"}, "Did you mean 'letter'"),
        ({"sections": "decision,efects"}, "Did you mean 'effects'"),
        ({"sections": []}, "list of sections is empty"),
        ({"date": "31.01.2030"}, "not a date"),
        ({"templates": "no-such-folder"}, "does not exist"),
        ({"title": 5}, "'title' must be text"),
        ({"notes": ["a", 5]}, "'notes' must be text"),
    ],
)
def test_bad_options_are_refused_at_once(steam_contest, option, message):
    with pytest.raises(qr.InputError, match=message):
        qr.Report(steam_contest, **option)


def test_the_format_follows_the_extension_in_any_case(steam_report, tmp_path):
    assert steam_report().save(tmp_path / "a.HTML").read_bytes().startswith(b"<!DOCTYPE html>")
    saved = json.loads(steam_report().save(tmp_path / "a.Json").read_text(encoding="utf-8"))
    assert (saved["format"], saved["models"]) == (3, 81)
    with pytest.raises(qr.InputError, match=r"\.html, \.pdf"):
        check_format("a.odt")


def test_the_input_is_never_overwritten(review, tmp_path):
    path = tmp_path / "steam.xlsx"
    qr.datasets.steam().to_excel(path, index=False)
    before = path.read_bytes()
    with pytest.raises(qr.InputError, match="is an input"):
        review(qr.compete(qr.read_table(path), "steam")).save(path)
    assert path.read_bytes() == before


def test_another_process_writes_the_same_bytes(tmp_path, monkeypatch):
    script = (
        "import sys, quasireport as qr\n"
        "report = qr.Report(qr.compete(qr.datasets.steam(), 'steam'))\n"
        "for kind in ('html', 'pdf', 'docx', 'xlsx', 'json'): report.save(f'{sys.argv[1]}.{kind}')\n"
    )
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "1896048000")
    monkeypatch.setenv("PYTHONHASHSEED", "1")
    subprocess.run([sys.executable, "-c", script, tmp_path / "there"], check=True)
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "here")])
    with matplotlib.rc_context({"font.size": 30, "axes.grid": True}):
        exec(script, {})
        assert matplotlib.rcParams["font.size"] == 30
    for kind in ("html", "pdf", "docx", "xlsx", "json"):
        assert (tmp_path / f"here.{kind}").read_bytes() == (tmp_path / f"there.{kind}").read_bytes(), kind
    assert "31 January 2030" in (tmp_path / "here.html").read_text(encoding="utf-8")


def test_users_text_stays_text_in_html(awkward_report, awkward_names, words):
    text = words(awkward_report, "data")
    assert [name for name in awkward_names if name not in text] == []
    page = awkward_report.html()
    assert page.count("<script") == page.count("</script") == 2  # the calculator has the second
    assert "<b>" not in page and "<i>" not in page


@pytest.mark.parametrize("half", [slice(0, 6), slice(6, -1)])
def test_names_are_drawn_as_written(review, awkward_report, awkward_names, half):
    table, names = awkward_report.evidence.model.sample.table.frame, awkward_names[half]
    figures = review(qr.compete(table, awkward_names[-1], names, transforms="x", criterion="r2"), quick=True).figures
    assert [figures[f"effect:{name}"].axes[0].get_xlabel() for name in names] == names


def test_ids_are_unique_and_every_plot_has_a_text_alternative(steam_report):
    page = steam_report().html()
    ids = re.findall(r' id="([^"]*)"', page)
    assert len(ids) == len(set(ids))
    assert set(re.findall(r'href="#([^"]*)"', page)) <= set(ids)
    assert len(re.findall(r'role="img" aria-label="[^"]{20,}"><svg', page)) == page.count("<svg") == 7


def test_changing_a_figure_leaves_the_document_alone(review, steam_contest):
    report = review(steam_contest, quick=True, sections="comparison")
    assert isinstance(report.figures["pareto"], Figure)
    report.figures["pareto"].axes[0].set_xlabel("Scribble")
    assert "Scribble" not in report.html()


def test_the_size_does_not_grow_with_the_rows(review):
    def size(rows):
        x = np.random.default_rng(0).uniform(1, 9, (rows, 2))
        data = pd.DataFrame({"x": x[:, 0], "y": np.log(x[:, 0]) + x[:, 1] / 9})
        return len(review(qr.compete(data, "y"), quick=True).html())

    assert size(60_000) < 1.3 * size(6_000) < 1_000_000


def test_diamonds_stay_under_three_megabytes(review, reference_data):
    contest = qr.compete(qr.read_table(reference_data / "tables" / "diamonds.csv"), "price")
    assert len(review(contest).html().encode()) < 3_000_000


def test_notebooks_show_contests_models_and_reports(steam_contest, steam_report, words, trial):
    assert "The shortlist" in words(steam_contest._repr_html_())
    assert "Intercept 10.17" in words(steam_contest.choose(max_nonlinearity=0.1)._repr_html_())
    assert steam_report()._repr_html_().startswith("<iframe")
    assert len(qr.compare_degrees(trial, "y", "x").figure().get_axes()) == 2


def test_the_saved_shortlist_has_held_out_errors(steam_contest):
    report = qr.Report(steam_contest, resampling=qr.Resampling(draws=40, folds=3))
    chosen = next(entry for entry in json.loads(report.json())["shortlist"] if "chosen" in entry["roles"])
    assert chosen["held_out"] == pytest.approx(report.evidence.validation.chosen.mae)
