"""A picture as an SVG, PNG or PDF file: black on white, for any viewer."""

import io
import math
import unicodedata
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from dtree_lab.views.markup import FONT, PAPER, Picture
from dtree_lab.views.theme import rect

OWN_FONTS = ("DejaVuSans.ttf", "DejaVuSans-Bold.ttf")
SUFFIXES = (".svg", ".png", ".pdf")
ZOOM = {".png": 2, ".pdf": 4}  # pixels to a unit of the picture
QUICK_PIXELS, MOST_PIXELS, LONGEST_SIDE = 12_000_000, 60_000_000, 30_000
# Only the fonts that a picture needs are loaded, so a Chinese one is used only for Chinese.
_FAMILIES = "'Noto Sans CJK SC','Microsoft YaHei','PingFang SC','DejaVu Sans'"


def export(picture: Picture, suffix: str) -> bytes:
    """The contents of the file. PNG and PDF carry their letters, so they need fonts for them."""
    suffix = suffix.lower()
    if suffix not in SUFFIXES:
        raise ValueError(f"A picture saves as .svg, .png or .pdf, not as {suffix!r}.")
    if suffix == ".svg":
        return _on_white(picture, FONT).encode()
    import resvg_py

    zoom = _zoom(picture, ZOOM[suffix])
    fonts = fonts_for(picture.body)
    svg = _on_white(picture, _FAMILIES)
    png = resvg_py.svg_to_bytes(svg_string=svg, zoom=zoom, skip_system_fonts=True, font_files=fonts)
    return bytes(png) if suffix == ".png" else _as_pdf(bytes(png), 96 * zoom)


def _zoom(picture: Picture, wanted: float) -> float:
    """A large picture gives up sharpness for speed, and is shrunk only to fit in a bitmap."""
    area, side = picture.width * picture.height, max(picture.width, picture.height)
    quick = max(math.sqrt(QUICK_PIXELS / area), 1)
    return min(wanted, quick, math.sqrt(MOST_PIXELS / area), LONGEST_SIDE / side)


def _on_white(picture: Picture, font: str) -> str:
    """With fixed colours in place of the notebook's, which Word and Inkscape cannot look up."""
    paper = rect(0, 0, picture.width, picture.height, PAPER)
    svg = picture.svg(paper, picture.body, style=None, color="#222", font_family=font)
    return str(svg).replace(PAPER, "#fff")


def _as_pdf(png: bytes, dots_per_inch: float) -> bytes:
    from PIL import Image

    page = Image.open(io.BytesIO(png)).convert("RGB")
    # Readers refuse a page past 200 inches.
    dots_per_inch = max(dots_per_inch, max(page.size) / 200)
    page.save(out := io.BytesIO(), "PDF", resolution=dots_per_inch, quality=90)
    return out.getvalue()


def fonts_for(text: str) -> list[str]:
    """The files of matplotlib's own fonts, then of as few installed ones as this text needs."""
    return _fonts_for(frozenset(c for c in set(text) if unicodedata.category(c)[0] not in "CZM"))


@lru_cache(maxsize=8)
def _fonts_for(letters: frozenset[str]) -> list[str]:
    from matplotlib import font_manager, get_data_path

    own = Path(get_data_path(), "fonts", "ttf")
    chosen = [str(own / name) for name in OWN_FONTS]
    lacking = letters - _letters_in(chosen[0], letters)
    installed = sorted(font_manager.findSystemFonts()) if lacking else []
    has = {path: _letters_in(path, lacking) for path in installed}
    if unknown := lacking.difference(*has.values()):
        raise ValueError(
            f"No font on this computer can draw {''.join(sorted(unknown)[:8])!r}. Install one, "
            "such as Noto Sans CJK for Chinese, or save as .svg, which uses its viewer's fonts."
        )
    while lacking:
        chosen.append(max(has, key=lambda path: (len(has[path] & lacking), _plainness(path))))
        lacking -= has[chosen[-1]]
    return chosen


def _letters_in(path: str, letters: frozenset[str]) -> frozenset[str]:
    from matplotlib.ft2font import FT2Font

    with suppress(RuntimeError, OSError):  # a file that FreeType cannot read draws nothing
        font = FT2Font(path)
        return frozenset(letter for letter in letters if font.get_char_index(ord(letter)))
    return frozenset()


def _plainness(path: str) -> tuple[bool, bool]:
    """Sans-serif faces of ordinary weight come first."""
    name = Path(path).stem.lower()
    return "sans" in name or name == "msyh", "bold" not in name
