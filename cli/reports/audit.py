"""The report of `audit`."""

from rich.text import Text

from gayau.api.auditing import Audit
from gayau.cli.reports.figures import period
from gayau.cli.reports.report import Facts, Report, Section

_LIMITS = "An audit cannot see how your own files were made, such as a table that a strategy reads."


def report(audit: Audit) -> Report:
    setup = [period(audit.source)]
    if audit.cuts:
        setup.append(
            f"Whatever was not yet known at {', '.join(audit.cuts)} was scrambled, each in turn. "
            "Nothing decided by then may change."
        )

    lines = []
    for check in audit.checks:
        mark = Text("FOUND", "not dim bold red") if check.finding else Text("clean", "green")
        text = f"{check.subject}\n{check.finding}" if check.finding else check.subject
        lines.append((mark if check.tested else Text("UNTESTED", "not dim bold yellow"), text))

    if audit.clean:
        outcome = "No look-ahead was found."
    elif any(check.finding and check.tested for check in audit.checks):
        outcome = "Do not trust these results until this is put right."
    else:
        outcome = "The bets were not audited."
    checks = Section("Checks", _LIMITS if audit.clean else "", [Facts(lines)])
    return Report(title=f"Audit on {audit.source.label}", setup=setup, sections=[checks], sentences=[outcome])
