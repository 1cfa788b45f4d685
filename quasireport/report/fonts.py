"""Finding fonts for the characters that the bundled font lacks, such as Japanese."""

import re
import unicodedata
from functools import cache
from pathlib import Path
from typing import NamedTuple

import matplotlib

from quasireport.errors import InputError

BUNDLED_FOLDER = Path(matplotlib.get_data_path(), "fonts", "ttf")
BUNDLED_FAMILY = "DejaVu Sans"

# Parts of file names, best first. Japanese forms come before Chinese ones of the same characters.
_PREFERRED = (
    "notoserifcjk-regular", "notosanscjk-regular", "notosansjp", "notosanscjk", "sourcehansans", "ipaex",
    "ヒラギノ", "hiragino", "yugothr", "meiryo", "msgothic", "regular",
)  # fmt: skip


class Font(NamedTuple):
    family: str
    path: Path


class Coverage(NamedTuple):
    fonts: tuple[Font, ...]
    """Installed fonts to fall back on, in order."""
    missing: str
    """The characters that no installed font has."""


def coverage(text: str) -> Coverage:
    # Spaces, joiners and variation selectors need no glyph.
    wanted = {c for c in set(text) if not c.isascii() and unicodedata.category(c) not in ("Zs", "Cf")}
    wanted = {c for c in wanted if not unicodedata.name(c, "").startswith("VARIATION SELECTOR")}
    wanted -= _glyphs(BUNDLED_FOLDER / "DejaVuSans.ttf", wanted)[1]
    fonts = []
    for path in installed_fonts() if wanted else ():
        family, found = _glyphs(path, wanted)
        if found:
            fonts.append(Font(family, path))
            wanted -= found
        if not wanted:
            break
    return Coverage(tuple(fonts), "".join(sorted(wanted)))


def require(text: str, where: str) -> Coverage:
    """The fonts for text that is drawn here, and not by the reader's program."""
    found = coverage(text)
    if not found.missing:
        return found
    examples = ", ".join(f"'{character}' (U+{ord(character):04X})" for character in found.missing[:3])
    cjk = re.search("[\u3000-\u9fff\uac00-\ud7af\uff00-\uffef]", found.missing)
    remedy = "Noto Sans CJK (Debian and Ubuntu: fonts-noto-cjk)" if cjk else "the Noto font for that script"
    raise InputError(
        f"No installed font has the characters {examples}, so {where} would show boxes. "
        f"Install {remedy}, or write HTML instead."
    )


@cache
def installed_fonts() -> tuple[Path, ...]:
    """Listed afresh, because matplotlib's own cache does not see a font that has just been installed."""
    from matplotlib.font_manager import findSystemFonts

    def rank(path: Path) -> tuple[int, str]:
        lower = path.name.lower()
        return next((i for i, part in enumerate(_PREFERRED) if part in lower), len(_PREFERRED)), str(path)

    # A last-resort font claims every character and draws boxes.
    return tuple(sorted((Path(path) for path in findSystemFonts() if "lastresort" not in path.lower()), key=rank))


def _glyphs(path: Path, characters: set[str]) -> tuple[str, set[str]]:
    from matplotlib.ft2font import FT2Font

    try:
        font = FT2Font(str(path))
    except (OSError, RuntimeError):
        return "", set()
    return font.family_name, {c for c in characters if font.get_char_index(ord(c))}
