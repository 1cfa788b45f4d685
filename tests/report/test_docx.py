import io
import re
import shutil
import subprocess
import zipfile
from pathlib import Path

import docx
import pypdf
import pytest
from docx.enum.style import WD_STYLE_TYPE
from docx.shared import Inches, RGBColor
from PIL import Image

import quasireport as qr
from quasireport.report import fonts


def text(element):
    return "".join(element.xpath(".//*[local-name()='t']/text()"))


def styled(file, style):
    return [text(paragraph._p) for paragraph in file.paragraphs if paragraph.style.name == style]


@pytest.fixture(scope="module")
def steam_file(steam_report, tmp_path_factory):
    return steam_report().save(tmp_path_factory.mktemp("word") / "steam.docx")


def test_headings_and_captions_are_those_of_the_page(steam_report, steam_file):
    file, page = docx.Document(steam_file), steam_report().html()
    assert [heading.split("\u2002")[1] for heading in styled(file, "Heading 1")] == re.findall(
        r"<h2.*?>(.*)</h2>", page
    )
    for kind, style in [("Table", "Table Caption"), ("Figure", "Image Caption")]:
        labels = re.findall(rf"<figcaption>({kind} \d+)\.", page)
        assert [caption.split(".")[0] for caption in styled(file, style)] == labels != []
        assert len(file.element.xpath(f"//w:fldSimple[starts-with(@w:instr, 'SEQ {kind}')]")) == len(labels)


def test_only_the_appendices_start_a_page_so_that_a_long_first_page_leaves_none_blank(steam_file):
    breaks = [p.text for p in docx.Document(steam_file).paragraphs if p.paragraph_format.page_break_before]
    assert [heading.split("\u2002")[0] for heading in breaks] == ["A"]


def test_tables_repeat_their_headers(steam_file):
    tables = [table for table in docx.Document(steam_file).tables if table.style.name == "Table"]
    assert all(table._tbl.xpath("w:tr[1]/w:trPr/w:tblHeader") for table in tables)
    assert "Intercept" in [table.cell(1, 0).text for table in tables]


def test_the_equation_is_native(review, trial, tmp_path):
    contest = qr.compete(trial, "y", predictors=["x", "w"])
    report = review(contest, contest.pick({"x": "sqrt", "w": "x^2"}), quick=True, sections="decision")
    body = docx.Document(report.save(tmp_path / "a.docx")).element
    assert body.xpath("//m:oMath//m:rad/m:e//m:t/text()") == ["x"]
    assert body.xpath("//m:oMath//m:sSup//m:t/text()") == ["w", "2"]


def test_plots_are_sharp_and_described(steam_file):
    file = docx.Document(steam_file)
    assert len(file.inline_shapes) > 5
    for shape in file.inline_shapes:
        picture = file.part.related_parts[shape._inline.xpath(".//a:blip/@r:embed")[0]]
        assert Image.open(io.BytesIO(picture.blob)).width / shape.width.inches > 280
        assert len(shape._inline.docPr.get("descr")) > 20


def test_users_text_stays_text(awkward_report, awkward_names, tmp_path):
    words = text(docx.Document(awkward_report.save(tmp_path / "a.docx")).element)
    assert [name for name in awkward_names if name not in words] == []
    assert words.startswith('<i>"A" #title</i>')


def test_a_reference_gives_its_look_and_none_of_its_content(review, steam_contest, tmp_path):
    house = docx.Document()
    heading = house.styles["Heading 1"]
    heading.font.color.rgb, heading.style_id = RGBColor(1, 2, 3), "1"  # the id that Word gives it in Russian
    house.styles.add_style("Table Text", WD_STYLE_TYPE.PARAGRAPH).font.name = "House Narrow"
    house.styles["List Bullet"].delete()
    house.sections[0].header.paragraphs[0].text = "Plant No. 4"
    house.sections[0].page_width = Inches(7)
    house.add_comment(house.add_paragraph("Confidential").runs, "Confidential remark")
    picture = io.BytesIO()
    Image.new("RGB", (4, 4)).save(picture, "PNG")
    house.add_picture(picture)
    house.save(tmp_path / "reference.docx")
    (tmp_path / "sections").mkdir()
    (tmp_path / "sections" / "own.j2").write_text("{{ m.bullets(['One']) }}{{ m.facts([('a', 'b')]) }}")

    path = review(steam_contest, quick=True, templates=tmp_path, sections="own").save(tmp_path / "a.docx")
    file = docx.Document(path)
    assert [p.style.font.color.rgb for p in file.paragraphs if p.text.endswith("Own")] == [RGBColor(1, 2, 3)]
    assert file.tables[0].cell(0, 1).paragraphs[0].style.font.name == "House Narrow"
    assert (file.sections[0].header.paragraphs[0].text, file.sections[0].page_width) == ("Plant No. 4", Inches(7))
    (bullet,) = file.styles["List Bullet"].element.xpath(".//w:numId/@w:val")
    definition = f"w:abstractNum[@w:abstractNumId=../w:num[@w:numId={bullet}]/w:abstractNumId/@w:val]"
    assert file.part.numbering_part.element.xpath(f"{definition}//w:lvlText/@w:val") == ["•"]
    with zipfile.ZipFile(path) as archive:
        assert [name for name in archive.namelist() if "media" in name or b"Confidential" in archive.read(name)] == []


@pytest.mark.parametrize("content", [b"", b"Not a Word file", b"PK\x05\x06" + bytes(18)])
def test_a_broken_reference_is_named(review, steam_contest, tmp_path, content):
    (tmp_path / "reference.docx").write_bytes(content)
    with pytest.raises(qr.InputError, match=r"reference\.docx' is not a Word document"):
        review(steam_contest, quick=True, templates=tmp_path, sections="data").save(tmp_path / "a.docx")


def test_plots_never_show_boxes_for_characters(review, steam_contest, tmp_path, monkeypatch):
    monkeypatch.setattr(fonts, "installed_fonts", tuple)
    with pytest.raises(qr.InputError, match="Install Noto Sans CJK"):
        review(steam_contest, lang="ja", quick=True, sections="diagnostics").save(tmp_path / "a.docx")


def libreoffice_has_math():
    program = shutil.which("soffice")
    return program and any(
        any(Path(program).resolve().parents[1].glob(f"*/{name}")) for name in ("libsmlo.*", "smlo.dll")
    )


@pytest.mark.skipif(not libreoffice_has_math(), reason="needs LibreOffice with Math")
@pytest.mark.skipif(bool(fonts.coverage("結論").missing), reason="needs a Japanese font")
def test_libreoffice_shows_the_equation_in_each_language(steam_report, tmp_path):
    equations = {"en": "steamuse=10.17−1.041", "ru": "расходпара=10,17−1,041", "ja": "蒸気使用量=10.17−1.041"}
    paths = [steam_report(lang).save(tmp_path / f"{lang}.docx") for lang in equations]
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    subprocess.run(["soffice", profile, "--headless", "--convert-to", "pdf", "--outdir", tmp_path, *paths], check=True)
    for lang, equation in equations.items():
        assert equation in "".join(pypdf.PdfReader(tmp_path / f"{lang}.pdf").pages[0].extract_text().split())
