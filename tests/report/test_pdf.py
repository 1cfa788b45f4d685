import shutil
import subprocess
from xml.etree import ElementTree

import pandas as pd
import pypdf
import pytest

import quasireport as qr
from quasireport.report import fonts


def squeezed(text):
    return "".join(text.split())


def pages(path):
    return [squeezed(page.extract_text()) for page in pypdf.PdfReader(path).pages]


@pytest.mark.parametrize(
    ("lang", "first_page", "second_section"),
    [
        ("en", ["steam use = 10.17 − 1.041", "0.0740 lb lower", "Rows 7 and 19", "What matters"], "2 How the model"),
        (
            "ru",
            ["расход пара = 10,17 − 1,041", "ниже на 0,0740", "строках 7 и 19", "Что важно"],
            "2 Как получена",
        ),
        ("ja", ["蒸気使用量 = 10.17 − 1.041", "0.0740ポンド低い", "行7、19", "何がどれだけ効くか"], "2 モデルに"),
    ],
)
def test_the_text_reads_back_and_the_decision_is_one_page(steam_report, tmp_path, lang, first_page, second_section):
    if lang == "ja" and fonts.coverage("結論").missing:
        pytest.skip("needs a Japanese font")
    path = steam_report(lang).save(tmp_path / "steam.pdf")
    text = pages(path)
    assert [said for said in first_page if squeezed(said) not in text[0]] == []
    assert text[1].startswith(squeezed(second_section))
    assert all(page.endswith(f"{number}/{len(text)}") for number, page in enumerate(text, 1))
    assert "SHA-256" in text[-1]  # the signatures are not on a page of their own
    assert "\0" not in "".join(text)  # how a box for a missing glyph reads back
    reader = pypdf.PdfReader(path)
    assert sum(not isinstance(entry, list) for entry in reader.outline) == 8
    assert not any(page.images for page in reader.pages)


def test_without_a_font_it_stops_and_says_which_to_install(review, steam_contest, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "installed_fonts", tuple)
    report = review(steam_contest, lang="ja", quick=True, sections="decision")
    with pytest.raises(qr.InputError, match="Install Noto Sans CJK"):
        report.save(tmp_path / "a.pdf")
    assert not (tmp_path / "a.pdf").exists()
    assert "何がどれだけ効くか" in report.html()


@pytest.mark.parametrize(("paper", "size"), [("a4", (595, 842)), ("Letter", (612, 792))])
def test_paper(review, steam_contest, tmp_path, paper, size):
    path = review(steam_contest, quick=True, paper=paper, sections="data").save(tmp_path / "a.pdf")
    box = pypdf.PdfReader(path).pages[0].mediabox
    assert (round(box.width), round(box.height)) == size


def test_long_notes_run_on_and_keep_the_signatures(review, steam_contest, tmp_path):
    notes = "\n\n".join(f"Remark {number}." for number in range(90))
    text = pages(review(steam_contest, quick=True, notes=notes, sections="reproduction").save(tmp_path / "a.pdf"))
    assert len(text) > 1 and "Remark0." in text[0] and "Reviewer" in text[-1]


def test_many_findings_keep_the_decision_to_one_page(crowded_report, tmp_path):
    assert pages(crowded_report.save(tmp_path / "a.pdf"))[1].startswith("2Howthemodel")


def test_users_text_stays_text(awkward_report, awkward_names, tmp_path):
    text = pages(awkward_report.save(tmp_path / "a.pdf"))
    assert [name for name in awkward_names if squeezed(name) not in "".join(text)] == []
    assert text[0].startswith('<i>"A"#title</i>')


@pytest.fixture(scope="module")
def wide_pdf(wide_report, tmp_path_factory):
    return wide_report.save(tmp_path_factory.mktemp("pdf") / "wide.pdf")


def test_twenty_long_names_keep_the_decision_to_one_page(wide_report, wide_pdf):
    text = pages(wide_pdf)
    assert text[1].startswith("2Howthemodel")
    assert all(name in "".join(text) for name in wide_report.evidence.model.sample.predictors)


def test_a_long_table_repeats_its_header(review, trial, tmp_path):
    model = qr.fit("y ~ g", trial.assign(g=[f"level{row % 70:02}" for row in range(80)]))
    text = pages(review(model, quick=True, sections="reference").save(tmp_path / "a.pdf"))
    listing = [page for page in text if "g=level" in page]
    assert len(listing) > 1 and all("TermEstimate" in page for page in listing)


@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs poppler")
def test_no_word_leaves_the_margins(wide_pdf):
    boxes = subprocess.run(["pdftotext", "-bbox", wide_pdf, "-"], capture_output=True, check=True).stdout
    words = [*ElementTree.fromstring(boxes).iterfind(".//{*}word")]
    assert len(words) > 1000
    assert [word.text for word in words if float(word.get("xMin")) < 48 or float(word.get("xMax")) > 548] == []


def test_a_page_break_leaves_no_row_alone(review, trial, tmp_path):
    (tmp_path / "sections").mkdir()
    # Each table starts a little lower on its page than the one before.
    placed = "#pagebreak(weak: true) #v({{ (155 + 4 * n)|string|safe }}mm)\n{{ m.table(effects.coefficients) }}"
    (tmp_path / "sections" / "own.j2").write_text(
        "{% for n in [0, 1, 2, 3, 4, 5, 6, 7, 8, 9] %}" + placed + "{% endfor %}"
    )
    model = qr.fit("y ~ 0 + g", trial.assign(g=[f"level{row % 14:02}" for row in range(80)]))
    text = pages(review(model, quick=True, templates=tmp_path, sections="own").save(tmp_path / "a.pdf"))
    counts = {page.count("level") for page in text}
    assert {2, 12} <= counts and not counts & {1, 13}


@pytest.mark.parametrize("control", ["\v", "\x01", "\uffff"])
def test_a_control_character_in_a_level_is_drawn(review, tmp_path, control):
    levels = [f"north{control}east", "south", "west"] * 8
    table = pd.DataFrame({"site": levels, "y": [3 * (row % 3) + row % 5 / 10 for row in range(24)]})
    report = review(qr.compete(table, "y"), quick=True, sections="decision")
    assert "east" in pypdf.PdfReader(report.save(tmp_path / "a.pdf")).pages[0].extract_text()
