"""Make the README's pictures from a real run on the store that GAYAU_HOME names.

    python benchmarks/captures.py [OPTIONS OF BACKTEST]     # by default, --strategy ev

The picture of the page needs `chromium` on the PATH.
"""

import io
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

IMAGES = Path(__file__).parents[1] / "docs" / "images"
COLUMNS = 80
INK = (227, 231, 236)
THEME = TerminalTheme((20, 24, 30), INK, [INK, (240, 139, 124), (92, 199, 143), (229, 180, 90), *[INK] * 4])


def backtest(options: list[str], page: Path) -> str:
    """Write the page, and return the report as a terminal gets it."""
    return subprocess.run(
        [sys.executable, "-m", "gayau.cli", "backtest", *options, "--html", page],
        env=os.environ | {"COLUMNS": str(COLUMNS), "FORCE_COLOR": "1", "NO_COLOR": "", "TERM": "xterm"},
        stdout=subprocess.PIPE,
        encoding="utf-8",
        check=True,
    ).stdout


def draw_terminal(report: str, command: str, image: Path) -> None:
    console = Console(record=True, width=COLUMNS, file=io.StringIO())
    console.print(Text.from_ansi(report.rstrip()))
    svg = console.export_svg(title=command, theme=THEME, unique_id="t")
    # Rich links to a web font, which a picture in a README may not load.
    image.write_text(re.sub(r"@font-face \{.*?\}\s*", "", svg, flags=re.DOTALL), encoding="utf-8")


def draw_page(page: Path, chromium: str, image: Path) -> None:
    """Save a picture of the page, down to the end of its first section."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        tab = browser.new_page(viewport={"width": 1000, "height": 1600})
        tab.goto(page.as_uri())
        tab.wait_for_selector(".main-svg")
        bottom = tab.evaluate("document.querySelector('section').getBoundingClientRect().bottom")
        tab.screenshot(path=image, clip={"x": 0, "y": 0, "width": 1000, "height": bottom + 20})


def main(options: list[str]) -> None:
    chromium = shutil.which("chromium") or sys.exit("Install chromium, which draws the page.")
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        page = Path(folder) / "page.html"
        report = backtest(options, page)
        draw_terminal(report, shlex.join(["gayau", "backtest", *options]), IMAGES / "terminal.svg")
        draw_page(page, chromium, IMAGES / "page.png")


if __name__ == "__main__":
    main(sys.argv[1:] or ["--strategy", "ev"])
