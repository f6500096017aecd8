"""Pages to print: text that wraps and stays text, in blocks that flow from page to page.

Lengths are in inches, from the top left corner of the printed area.
"""

import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import IO, Any, NamedTuple

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import TextToPath

from slidedb.analysis.figures import NotebookFigure

_PAGE = 210 / 25.4, 11.0  # as wide as A4 and as high as US Letter, so that it fits both
_MARGIN = 0.65
WIDTH, HEIGHT = _PAGE[0] - 2 * _MARGIN, _PAGE[1] - 2 * _MARGIN - 0.15
_FAMILY = "DejaVu Sans"  # which comes with matplotlib


class Block(NamedTuple):
    """What stays on one page. `draw` is given the page and the block's top."""

    height: float
    draw: Callable[[Axes, float], object]


@dataclass(frozen=True)
class Type:
    """A size in points, and a weight."""

    size: float
    weight: str = "normal"

    @property
    def line_height(self) -> float:
        return 1.35 * self.size / 72

    def width(self, text: str) -> float:
        return sum(_advance(character, self.weight) for character in text) * self.size / 72

    def wrapped(self, text: str, width: float = WIDTH) -> list[str]:
        """Lines that fit. Only a word that is longer than a line is divided."""
        lines, line = [], ""
        for word in text.split():
            if line and self.width(f"{line} {word}") <= width:
                line += f" {word}"
                continue
            lines += [line] if line else []
            line = ""
            for character in word:
                if self.width(line + character) > width:
                    lines.append(line)
                    line = ""
                line += character
        return [*lines, line]

    def write(self, page: Axes, x: float, y: float, text: str, **how: Any) -> None:
        """One line, whose middle is at `y`."""
        baseline = y + 0.36 * self.size / 72
        page.text(x, baseline, text, size=self.size, weight=self.weight, parse_math=False, **how)

    def block(self, line: str, left: float = 0) -> Block:
        height = self.line_height
        return Block(height, lambda page, top: self.write(page, left, top + height / 2, line))

    def paragraph(self, text: str, left: float = 0) -> list[Block]:
        return [self.block(line, left) for line in self.wrapped(text, WIDTH - left)]


def gap(height: float) -> Block:
    return Block(height, lambda page, top: None)


def together(blocks: Sequence[Block]) -> Block:
    """One below the other, on one page."""

    def draw(page: Axes, top: float) -> None:
        for block in blocks:
            block.draw(page, top)
            top += block.height

    return Block(sum(block.height for block in blocks), draw)


def paginated(blocks: Iterable[Block]) -> list[Block]:
    """A block for each page."""
    pages: list[list[Block]] = [[]]
    used = 0.0
    for block in blocks:
        if used + block.height > HEIGHT:
            pages.append([])
            used = 0.0
        pages[-1].append(block)
        used += block.height
    return list(map(together, pages))


def printable(text: str, weight: str) -> tuple[str, list[str]]:
    """The text with `<U+4E2D>` for each character that the font lacks, and those characters."""
    whole = " ".join(unicodedata.normalize("NFC", text).split())
    font = get_font(findfont(_font(weight)))
    lacking = [
        character
        for character in dict.fromkeys(whole)
        if not character.isprintable() or not font.get_char_index(ord(character))
    ]
    return whole.translate({ord(each): f"<U+{ord(each):04X}>" for each in lacking}), lacking


@contextmanager
def plain_style() -> Iterator[None]:
    """The user's own style might ask for TeX, colour or cropping. Type 42 text can be searched."""
    with matplotlib.style.context(["default", {"pdf.fonttype": 42, "font.family": _FAMILY}]):
        yield


def page_figure(content: Block, footer: str) -> Figure:
    figure = NotebookFigure(_PAGE, dpi=100, facecolor="white")
    across, down = (-_MARGIN, _PAGE[0] - _MARGIN), (_PAGE[1] - _MARGIN, -_MARGIN)
    page = figure.add_axes((0, 0, 1, 1), xlim=across, ylim=down)
    page.set_axis_off()
    content.draw(page, 0)
    Type(8).write(page, WIDTH, HEIGHT + 0.2, footer, ha="right")
    return figure


def write_pdf(figures: Iterable[Figure], file: IO[bytes]) -> None:
    """With no date, so that the same boards give the same file."""
    with PdfPages(file, metadata={"CreationDate": None}) as pdf:
        for figure in figures:
            pdf.savefig(figure)


def _font(weight: str) -> FontProperties:
    return FontProperties(family=_FAMILY, style="normal", weight=weight, size=100)


@cache
def _advance(character: str, weight: str) -> float:
    """As a share of the type's size. A letter alone would be measured by its ink."""

    def width(text: str) -> float:
        return TextToPath().get_text_width_height_descent(text, _font(weight), ismath=False)[0]

    return (width(f"|{character}|") - width("||")) / 100
