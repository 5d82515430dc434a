"""Money through time, drawn in Braille dots so that a few lines of text show its shape."""

from dataclasses import dataclass
from itertools import groupby

import numpy as np
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, RenderResult
from rich.text import Text

from gayau.cli.reports.figures import Money

_LINES = 7
_WIDEST = 120
_BLANK = 0x2800
_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])
"""What each dot of a Braille character adds to the blank one."""


@dataclass(frozen=True, eq=False)
class Sketch:
    """A terminal chart of amounts on ascending days. A dotted line marks the first amount."""

    name: str
    days: np.ndarray
    amounts: np.ndarray
    money: Money

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        start, low, high = self.amounts[0], self.amounts.min(), self.amounts.max()
        heights = np.rint((high - self.amounts) / (high - low or 1) * (_LINES * 4 - 1)).astype(int)
        start_line = heights[0] // 4
        labels = {_LINES - 1: low, 0: high, start_line: start}
        margin = max(cell_len(self.money(round(amount))) for amount in labels.values())
        width = max(min(options.max_width, _WIDEST) - margin - 2, 1)
        axis, rule = ("|", ".") if options.ascii_only else ("│", "┈")

        for line, cells in enumerate(self._cells(heights, width)):
            label = self.money(round(labels[line])) if line in labels else ""
            text = Text.assemble((f"{' ' * (margin - cell_len(label))}{label} {axis}", "dim"), no_wrap=True)
            colour = "green" if line < start_line else "red" if line > start_line else ""
            for drawn, run in groupby(cells, bool):
                dots = ["*" if options.ascii_only else chr(_BLANK + cell) for cell in run]
                gap = (rule if line == start_line else " ") * len(dots)
                text.append("".join(dots) if drawn else gap, colour if drawn else "dim")
            text.rstrip()
            yield text
        first, last = map(str, self.days[[0, -1]])
        name = self.name.center(width - len(first) - len(last))
        yield Text(f"{'':{margin + 2}}{first}{name}{last}", "dim", no_wrap=True)

    def _cells(self, heights: np.ndarray, width: int) -> list[list[int]]:
        """Return each character's dots. A column spans every height in its days, so that no dip is lost."""
        elapsed = (self.days - self.days[0]).astype(int)
        columns = elapsed * (2 * width - 1) // max(elapsed[-1], 1)
        ends = np.searchsorted(columns, np.arange(2 * width), side="right")
        dots = np.zeros((_LINES * 4, 2 * width), int)
        for column, (begin, end) in enumerate(zip([1, *ends[:-1]], ends, strict=True)):
            spanned = heights[begin - 1 : end]
            dots[spanned.min() : spanned.max() + 1, column] = 1
        return np.einsum("lrcd,rd->lc", dots.reshape(_LINES, 4, width, 2), _DOTS).tolist()
