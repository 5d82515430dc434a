"""The journal's page."""

from gayau.cli.reports.html import betting
from gayau.cli.reports.html.page import Notes, Page, Section
from gayau.cli.reports.race_day import journal as report
from gayau.raceday.journal.report import JournalReport


def page(result: JournalReport) -> Page:
    tickets, title = result.tickets, report.heading(result)
    waiting = tickets[tickets["returned"].isna()]
    unsettled = [Section("Open tickets", "", [report.ticket_table(waiting, result)])] * (len(waiting) > 0)
    if result.source is None:
        return Page(
            title=title,
            sentences=report.standing(result),
            sections=unsettled,
            data="No settled bets.",
            warnings=result.warnings,
        )
    curves = [("journal", result.summary.curve)]
    sections = [
        Section("Is it working?", "", [Notes(report.answers(result))]),
        betting.bankroll(curves, result.ledger, result.source, None, ""),
        Section("Figures", "", [report.totals(result), Notes(report.notes(result))]),
        *betting.breakdowns(result.breakdowns.values(), result.source),
        *unsettled,
        betting.bets(result.ledger, "Every settled bet.", result.source),
    ]
    words = title, result.summary.verdict.sentence, report.standing(result), report.asked(result)
    return betting.page(result, *words, sections, None)
