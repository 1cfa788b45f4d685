"""The Word file around the text: its styles, pages and properties, and bytes that are the same on a rerun."""

import datetime
import io
import zipfile
from importlib.resources import files
from pathlib import Path
from typing import Any

import docx
from docx.enum.text import WD_ALIGN_PARAGRAPH
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.opc.exceptions import OpcError
from docx.oxml import OxmlElement, parse_xml
from docx.oxml.ns import nsdecls, qn
from docx.shared import Mm

from quasireport.errors import InputError
from quasireport.language import printable
from quasireport.report.layout.tree import Document

_PAPERS = {"a4": (210, 297), "letter": (215.9, 279.4)}
_MARGIN = 18
_LANGUAGES = {"en": "en-GB", "ru": "ru-RU", "ja": "ja-JP"}
# All else in a reference, such as its pictures, comments and footnotes, is another document's content.
_KEPT_PARTS = ("styles", "settings", "theme", "fontTable", "numbering", "header", "footer")
_BULLET = (
    '<w:abstractNum {} w:abstractNumId="{}"><w:lvl w:ilvl="0"><w:numFmt w:val="bullet"/><w:lvlText w:val="•"/>'
    '<w:pPr><w:ind w:left="284" w:hanging="284"/></w:pPr></w:lvl></w:abstractNum>'
)


def empty_file(document: Document) -> tuple[Any, dict[str, str]]:
    """A file with no text, and the id that each of the built-in styles has in it."""
    reference = document.templates and document.templates / "reference.docx"
    file = _from_reference(reference) if reference and reference.is_file() else _plain(document)
    _remove(file.element.body, "*[not(self::w:sectPr)]")
    _remove(file.settings.element, "w:footnotePr | w:endnotePr | w:attachedTemplate | w:mailMerge | w:docVars")
    for owner, kept in ((file.part, _KEPT_PARTS), (file.part.package, ("officeDocument",))):
        used = file.element.xpath("//@r:id") if owner is file.part else ()
        for key, relation in list(owner.rels.items()):
            kind = relation.reltype.rpartition("/")[2]
            if kind not in kept or (kind in ("header", "footer") and key not in used):
                del owner.rels[key]
    section = file.sections[-1]
    if section.page_width is None:
        section.page_width, section.page_height = map(Mm, _PAPERS[document.paper])
    for side in ("left_margin", "right_margin", "top_margin", "bottom_margin"):
        if getattr(section, side) is None:
            setattr(section, side, Mm(_MARGIN))
    ids = _add_missing_styles(file)
    _describe(file, document, ids["Normal"])
    return file, ids


def to_bytes(file: Any) -> bytes:
    """python-docx stamps each member with the time of day, so the archive is made again without it."""
    stamped, out = io.BytesIO(), io.BytesIO()
    file.save(stamped)
    with zipfile.ZipFile(stamped) as source, zipfile.ZipFile(out, "w") as archive:
        for name in source.namelist():
            archive.writestr(zipfile.ZipInfo(name), source.read(name), zipfile.ZIP_DEFLATED)
    return out.getvalue()


def element(tag: str, **attributes: object) -> Any:
    """An element of WordprocessingML, for what python-docx has no call for."""
    return OxmlElement(f"w:{tag}", {qn(f"w:{name}"): str(value) for name, value in attributes.items()})


def add_field(paragraph: Any, instruction: str, shown: str) -> None:
    """Text that Word keeps up to date, such as the number of a page or a table."""
    field = element("fldSimple", instr=instruction)
    field.append(paragraph.add_run(shown)._r)
    paragraph._p.append(field)


def _from_reference(path: Path) -> Any:
    try:
        file = docx.Document(str(path))
    except (OpcError, KeyError, ValueError, SyntaxError, zipfile.BadZipFile) as error:
        raise InputError(f"'{path}' is not a Word document. Save it from Word as .docx, or remove it.") from error
    file.element.body.get_or_add_sectPr()
    return file


def _plain(document: Document) -> Any:
    """python-docx's own file, without its styles, and with page numbers."""
    file = docx.Document()
    _remove(file.styles.element, "w:style")
    _remove(file.part.numbering_part.element, "*")
    file.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']")[0].set(qn("w:val"), "15")
    section = file.sections[0]
    section.page_width, section.page_height = map(Mm, _PAPERS[document.paper])
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(_MARGIN)
    section.footer_distance = Mm(_MARGIN / 2)
    footer = section.footer.paragraphs[0]
    footer.alignment = WD_ALIGN_PARAGRAPH.RIGHT
    add_field(footer, "PAGE", "1")
    footer.add_run(" / ")
    add_field(footer, "NUMPAGES", "1")
    return file


def _add_missing_styles(file: Any) -> dict[str, str]:
    """Styles are matched by name, because Word in another language gives them other ids."""
    present = {(style.name_val or "").lower(): style.styleId for style in file.styles.element.style_lst}
    ids: dict[str, str] = {}
    for style in parse_xml(files("quasireport.templates").joinpath("word-styles.xml").read_bytes()).style_lst:
        own_id = style.styleId
        if style.name_val.lower() in present:
            ids[own_id] = present[style.name_val.lower()]
            continue
        ids[own_id] = style.styleId = own_id + "Report" * (own_id in present.values())
        for other in style.xpath("w:basedOn | w:next"):
            other.val = ids[other.val]
        for number in style.xpath(".//w:numId"):
            number.val = _add_bullet(file)
        file.styles.element.append(style)
    return ids


def _add_bullet(file: Any) -> int:
    if not any(relation.reltype == RELATIONSHIP_TYPE.NUMBERING for relation in file.part.rels.values()):
        borrowed = docx.Document().part.numbering_part  # python-docx cannot make a new one
        _remove(borrowed.element, "*")
        file.part.relate_to(borrowed, RELATIONSHIP_TYPE.NUMBERING)
    numbering = file.part.numbering_part.element
    free = 1 + max(map(int, numbering.xpath("w:abstractNum/@w:abstractNumId")), default=0)
    numbering.insert_element_before(parse_xml(_BULLET.format(nsdecls("w"), free)), "w:num", "w:numIdMacAtCleanup")
    return numbering.add_num(free).numId


def _describe(file: Any, document: Document, normal: str) -> None:
    properties = file.core_properties
    properties.title, properties.author = str(document.title)[:255], printable(document.author)[:255]
    properties.language, properties.last_modified_by = _LANGUAGES[document.t.lang], ""
    properties.created = properties.modified = datetime.datetime.combine(document.date, datetime.time())
    text = file.styles.element.get_by_id(normal).get_or_add_rPr()
    _remove(text, "w:lang")
    spelling = {"eastAsia" if document.t.lang == "ja" else "val": properties.language}
    text.insert_element_before(element("lang", **spelling), "w:eastAsianLayout", "w:specVanish", "w:oMath")


def _remove(parent: Any, path: str) -> None:
    for child in parent.xpath(path):
        parent.remove(child)
