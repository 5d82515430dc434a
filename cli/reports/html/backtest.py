"""A backtest's page."""

from collections.abc import Iterator

from gayau.api.backtesting import Backtest
from gayau.cli.reports import backtest as report
from gayau.cli.reports.html import betting, charts
from gayau.cli.reports.html.page import Notes, Page, Section
from gayau.research import details


def page(result: Backtest) -> Page:
    words = report.heading(result), report.sentence(result), report.setup(result), report.asked(result)
    return betting.page(result, *words, _sections(result), result.run.seed, result.run.bankroll)


def _sections(result: Backtest) -> Iterator[Section]:
    run, has_bets = result.run, not result.no_bets
    if has_bets:
        curves = [(run.strategy, result.summary.curve), ("favourite", details.scaled_favourite(result))]
        note = "The favourite is a flat Win bet in every race, scaled here to stake as much in all."
        yield betting.bankroll(curves, result.closed, result.source, run.bankroll, note)
    yield Section("Figures", "", [report.totals(result), Notes(report.notes(result))])
    if has_bets:
        yield from betting.breakdowns(
            [result.seasons, details.odds_bands(result), *result.breakdowns.values()], result.source
        )
    yield Section(
        "Pools",
        report.pools_note(result),
        [report.pools(result)],
    )
    yield Section("Calibration", charts.CALIBRATION, [charts.calibration(details.calibrations(result))])
    if has_bets:
        yield betting.bets(details.with_names(result), "Every bet.", result.source)
