"""The files that `--export` and `--html` ask for."""

import shlex
import sys
from pathlib import Path

import pandas as pd

from gayau.data.output import check_destination, write_table
from gayau.data.progress import say


class Files:
    """Make this before any long work, so that a bad destination is refused at once."""

    def __init__(self, export: Path | None = None, html: Path | None = None) -> None:
        self.export = check_destination(export) if export else None
        self.html = check_destination(html, (".html",)) if html else None

    def write(self, result: object, table: pd.DataFrame | None = None) -> None:
        if self.export and table is not None:
            write_table(table, self.export)
            say(f"Wrote {len(table):,} {'row' if len(table) == 1 else 'rows'} to {self.export}")
        if self.html:
            from gayau.cli.reports.html import write_page

            write_page(result, self.html, command=shlex.join(["gayau", *sys.argv[1:]]))
            say(f"Wrote the page to {self.html}")
