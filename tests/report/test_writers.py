"""Every format, from a document that has no model behind it."""

import datetime
import io
import re
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import docx
import matplotlib
import numpy as np
import openpyxl
import pypdf
import pytest

from quasireport.language import Language, join, link, see
from quasireport.report.document import write_document
from quasireport.report.layout import blocks
from quasireport.report.layout.tree import Document, DocumentSection
from quasireport.report.plots.plot import Plot

t = Language("en")


def text(words):
    return join([words])


def plot(key, low=1, high=100):
    def draw(canvas):
        canvas.logarithmic(x=True)
        canvas.scatter(np.geomspace(low, high, 9), np.arange(9.0))
        canvas.finish(f"Dose {key}", "Yield")

    return Plot(key, t, draw, (2.3, 1.7), text("Yield against dose"))


def document(*sections):
    words = {"title": text("Memo"), "byline": text("Today")}
    return Document(**words, t=t, paper="a4", date=datetime.date(2030, 1, 31), sections=sections)


@pytest.fixture(scope="module")
def memo():
    links = [see("table:costs"), see("figure:b"), link("Read on.", "section:more"), see("section:more")]
    absent = [link("Unlinked.", "table:absent"), see("table:absent")]
    opening = [
        blocks.Block("banner", (blocks.Callout("caution", text("Usable with care."), t.sentences(*links, *absent)),)),
        blocks.Block("figure", (blocks.FigureBlock([plot(key) for key in "abcd"], text("Four doses"), in_row=True),)),
    ]
    tables = [blocks.TableBlock(key, text(key), ["Item", "Cost"], [["Tea", 2]]) for key in ("prices", "costs")]
    return document(
        DocumentSection("first", text("Verdict"), opening, "one_page"),
        DocumentSection(
            "more", text("Reference"), [blocks.Block("table", (each, True)) for each in tables], "appendix"
        ),
    )


SAID = "See Table 2. See Figure 1. Read on. See Appendix A. Unlinked."


def test_links_in_html(memo, words):
    page = write_document(memo, "html").decode()
    assert f"Usable with care. {SAID}" in words(page)
    banner = re.search(r'<div class="banner caution">.*?</div>', page, re.DOTALL)[0]
    assert re.findall(r'href="#(.*?)"', banner) == ["table-2", "figure-1", "more", "more"]
    assert re.search(r'id="table-2">\s*<figcaption>Table 2. costs', page) and 'id="figure-1"' in page
    assert re.findall(r'<h2 [^>]*data-number="(.)"', page) == ["1", "A"]


def test_links_in_the_pdf(memo):
    reader = pypdf.PdfReader(io.BytesIO(write_document(memo, "pdf")))
    first, second = (" ".join(page.extract_text().split()) for page in reader.pages)
    assert SAID in first and re.match("A ?Reference", second)
    places = [annotation.get_object()["/Dest"].get_object() for annotation in reader.pages[0]["/Annots"]]
    places = [reader.named_destinations[place].dest_array if isinstance(place, str) else place for place in places]
    assert [reader.get_page_number(place[0].get_object()) for place in places] == [1, 0, 1, 1]


def test_links_and_the_row_of_plots_in_word(memo):
    file = docx.Document(io.BytesIO(write_document(memo, "docx")))
    (banner,) = (paragraph for paragraph in file.paragraphs if paragraph.style.name == "Banner Caution")
    assert SAID in banner.text
    marked = "//w:p[w:bookmarkStart/@w:name='{}']//w:t/text()"
    reached = ["".join(file.element.xpath(marked.format(found.fragment))) for found in banner.hyperlinks]
    assert reached == ["Table 2. costs", "Figure 1. Four doses", *["A\u2002Reference"] * 2]
    assert len(file.element.xpath("//w:p[count(.//w:drawing)=4]")) == 1


def test_a_workbook_marks_what_a_cell_cannot_hold():
    fits, long, wide = "a" * 32_767, "b" * 32_768, "😀" * 20_000
    table = blocks.TableBlock("notes", text("Notes"), ["Note"], [[fits], [long], [wide]], note=text(long))
    data = write_document(document(DocumentSection("s", text("S"), [blocks.Block("table", (table, True))])), "xlsx")
    whole, *cut = [row[0] for row in openpyxl.load_workbook(io.BytesIO(data)).worksheets[1].values if row[0]][2:]
    assert whole == fits
    assert [cell.rpartition("…")[2] for cell in cut] == [
        f" [cut here; characters in all: {count}]" for count in ("32,768", "20,000", "32,768")
    ]
    assert max(len(cell.encode("utf-16-le")) // 2 for cell in cut) == 32_767


@pytest.mark.parametrize(
    ("low", "high", "labels"),
    [
        (1, 100, ["1", "3", "10", "30", "100"]),
        (0.001, 1000, ["0.001", "0.1", "10", "1,000"]),
        (40, 60, ["40", "50", "60"]),
    ],
)
def test_a_logarithmic_axis_is_labelled_with_round_values(low, high, labels):
    (axes,) = plot("a", low, high).new_figure().axes
    assert axes.get_xscale() == "log" and not axes.get_xticklabels(minor=True)
    assert set(labels) <= {label.get_text() for label in axes.get_xticklabels()}
    assert len(axes.get_xticks()) <= 5


def test_threads_draw_the_same_plots_and_leave_the_settings_alone():
    expected, together, interval = plot("a").svg, threading.Barrier(2), sys.getswitchinterval()

    def draw(_):
        together.wait()
        return {plot("a").svg for _ in range(5)}

    with matplotlib.rc_context({"font.size": 30}), ThreadPoolExecutor(2) as pool:
        before = matplotlib.rcParams.copy()
        sys.setswitchinterval(1e-4)
        try:
            assert [*pool.map(draw, range(2))] == [{expected}] * 2
        finally:
            sys.setswitchinterval(interval)
        assert dict.items(matplotlib.rcParams) == dict.items(before)
