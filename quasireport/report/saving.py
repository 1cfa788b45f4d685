"""What every kind of report does: show itself, and write files."""

import os
from abc import ABC, abstractmethod
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

from quasireport.files import check_destination, write_atomically
from quasireport.report.formats import check_format, write_document
from quasireport.report.options import DocumentSettings
from quasireport.threads import one_blas_thread

if TYPE_CHECKING:
    from quasireport.report.content.blocks import Callout
    from quasireport.report.content.tree import Document


class Writable(ABC):
    options: DocumentSettings

    @abstractmethod
    def summary(self) -> list["Callout"]:
        """The verdict and then every finding, each as a tone, a title and a text."""

    @property
    @abstractmethod
    def _document(self) -> "Document": ...

    @property
    @abstractmethod
    def _inputs(self) -> list[str]:
        """The files that must not be written over."""

    @abstractmethod
    def json(self) -> str:
        """What a .json file holds."""

    def _repr_html_(self) -> str:
        # In a frame, so that the notebook's styles and the document's leave each other alone.
        title = escape(str(self._document.title))
        style = "width:100%;height:48rem;border:1px solid #dde2e7;background:#fff"
        # A frame's links resolve against the notebook's address unless it is given its own.
        page = self.html().replace("<head>", '<head><base href="about:srcdoc">', 1)
        return f'<iframe title="{title}" style="{style}" sandbox="allow-scripts" srcdoc="{escape(page)}"></iframe>'

    @one_blas_thread()
    def html(self) -> str:
        return write_document(self._document, "html").decode()

    @one_blas_thread()
    def save(self, path: str | os.PathLike[str]) -> Path:
        """Write the format that the extension names: .html, .pdf, .docx, .xlsx or .json."""
        kind = check_format(path)
        check_destination(path, self._inputs)
        content = self.json().encode() if kind == "json" else write_document(self._document, kind)
        return write_atomically(path, content, self._inputs)
