"""Writing the files that `--export` and `--html` ask for."""

import shlex
import sys
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from gayau.support.errors import GayauError
from gayau.support.files.output import check_destination, write_table
from gayau.support.messages import plural, say


class Files:
    """The output files of a command. Create this before any long work, so that a bad path fails at once."""

    def __init__(
        self, export: Path | None = None, html: Path | None = None, reading: Iterable[str | Path | None] = ()
    ) -> None:
        self.export = check_destination(export) if export else None
        self.html = check_destination(html, (".html",)) if html else None
        inputs = {Path(path).expanduser().resolve() for path in reading if path}
        for path in (self.export, self.html):
            if path and path.resolve() in inputs:
                raise GayauError(
                    f"This command reads {path}, so it will not write over it. Name another file.",
                    "conflicting_arguments",
                )

    def write(self, result: object, table: pd.DataFrame | None = None, quietly: bool = False) -> None:
        if self.export and table is not None:
            write_table(table, self.export)
            if not quietly:
                say(f"Wrote {plural(len(table), 'row')} to {self.export}")
        if self.html:
            from gayau.cli.reports.html import write_page

            write_page(result, self.html, command=shlex.join(["gayau", *sys.argv[1:]]))
            say(f"Wrote the page to {self.html}")
