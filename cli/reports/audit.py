"""The report of `audit`."""

from dataclasses import asdict

from rich.padding import Padding
from rich.text import Text

from gayau.api.auditing import Audit
from gayau.cli.reports.terminal import console, describe, print_json, title


def show(audit: Audit) -> None:
    title(f"Audit on {audit.source.label}")
    describe(audit.source)
    if audit.cuts:
        console.print(
            f"Whatever was not yet known at {', '.join(audit.cuts)} was scrambled, each in turn. "
            "Nothing decided by then may change."
        )
    console.print()
    for check in audit.checks:
        mark = ("FOUND     ", "bold red") if check.finding else ("clean     ", "green")
        mark = mark if check.tested else ("UNTESTED  ", "bold yellow")
        console.print(Text.assemble(mark, check.subject))
        if check.finding:
            console.print(Padding(check.finding, (0, 0, 0, len(mark[0])), expand=False))
    outcome = "No look-ahead was found."
    if not audit.clean:
        leaks = any(check.finding and check.tested for check in audit.checks)
        outcome = (
            "Do not trust these results until this is put right." if leaks else "The bets were not audited."
        )
    console.print(f"\n{outcome}", style="bold")
    if audit.clean:
        console.print(
            "An audit cannot see how your own files were made, such as a table that a strategy reads."
        )


def show_json(audit: Audit) -> None:
    print_json({"clean": audit.clean, **asdict(audit)})
