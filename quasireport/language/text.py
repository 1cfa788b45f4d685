"""Styled text. It holds no markup, so each format escapes it in one place and users' words stay words."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal, NamedTuple

_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")
_BREAKS = re.compile("[\t\n\v\f\r\u2028\u2029]+")
_LONGEST_BAR = 24
_RAISED = str.maketrans("0123456789−-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁻")


class Span(NamedTuple):
    text: str
    style: Literal["plain", "name", "code", "raised", "strong", "bar", "break", "see"] = "plain"
    target: str = ""
    """Where it links to: 'section:KEY', 'table:KEY' or 'figure:KEY'."""


@dataclass(frozen=True)
class Text:
    spans: tuple[Span, ...] = ()

    def __str__(self) -> str:
        return "".join(superscript(text) if style == "raised" else text for text, style, _ in self.spans)

    def quoted(self) -> str:
        """For a terminal or an error, where only quotes can set names and code apart."""
        marked = (Span(f"'{span.text}'") if span.style in ("name", "code") else span for span in self.spans)
        return str(Text(tuple(marked)))

    def clause(self) -> str:
        """The same, as a part of a longer sentence."""
        text = self.quoted().removesuffix(".").removesuffix("。")
        return text[:1].lower() + text[1:]

    def __bool__(self) -> bool:
        return any(span.text or span.target for span in self.spans)


def printable(text: str) -> str:
    """One line, without the control characters that XML forbids and fonts lack."""
    return text if text.isprintable() else _UNPRINTABLE.sub("\ufffd", _BREAKS.sub(" ", text))


def superscript(text: str) -> str:
    """An exponent where only plain text will do."""
    if re.fullmatch(r"[−-]?[0-9]+", text):
        return text.translate(_RAISED)
    return f"^{text}" if re.fullmatch(r"[−0-9.,]+", text) else f"^({text})"


def name(text: str) -> Text:
    """A column's name or label, set apart from the sentence around it."""
    return Text((Span(printable(text), "name"),))


def code(text: str) -> Text:
    return Text((Span(printable(text), "code"),))


def strong(text: Text) -> Text:
    return Text(tuple(span._replace(style="strong") if span.style == "plain" else span for span in text.spans))


def bar(length: float) -> Text:
    """A bar of a chart, from 0 to 1, as spaces that each format fills with colour."""
    return Text((Span("\xa0" * max(round(_LONGEST_BAR * length), 1), "bar"),))


def link(words: Text | str, target: str) -> Text:
    """Words that lead to a section, table or figure, or plain words in a document without it."""
    return Text(tuple(span._replace(target=target) for span in join([words]).spans))


def see(target: str) -> Text:
    """A linked sentence such as 'See Table 4.', or nothing in a document without the target, and in a terminal."""
    return Text((Span("", "see", target),))


def lines(parts: Iterable[Text], separator: str) -> Text:
    """Each part on a line of its own, or after the separator where there can be only one line."""
    return Text(tuple(span for part in parts for span in (Span(separator, "break"), *part.spans))[1:])


def join(parts: Iterable[Text | str], separator: str = "") -> Text:
    """The parts that are not empty, one after another."""
    spans: list[Span] = []
    for part in filter(None, parts):
        if spans and separator:
            spans.append(Span(separator))
        spans += part.spans if isinstance(part, Text) else [Span(printable(part))]
    return Text(tuple(spans))
