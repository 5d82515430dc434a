"""The report on any result of betting, with the sections that its commands share."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from rich.console import Group
from rich.table import Table
from rich.text import Text

from gayau.api.results import BEST_PAYOUTS, Liquidity, Result, local_name, settled_tickets
from gayau.cli.reports import charts
from gayau.cli.reports.figures import (
    Money,
    count,
    data_of,
    figure,
    interval,
    percent,
    period,
    profit_cell,
    roi_cell,
)
from gayau.cli.reports.report import Answer, Chart, Facts, Ledger, Report, Section, Tile
from gayau.cli.reports.sketch import Sketch
from gayau.cli.reports.terminal import console, table
from gayau.support.messages import plural

if TYPE_CHECKING:
    from gayau.api.backtesting import Run

_WIDE_TERMINAL = 100
"""The columns that a breakdown needs to show its predicted ROI too."""
_MOST_TICKETS = 500_000
"""A page grows by about 7 MB for each 100,000 tickets, so one with more would be too large to open."""
_MOST_BARS = 30
_MOST_SEASONS_IN_FULL = 8
_SEASON_WIDTH = 40

_GLOSSARY = {
    "ROI": "Return on investment: the profit over all that was staked.",
    "95% interval": "Where the true ROI probably lies. Ranges made in this way hold it 19 times in 20.",
    "Ticket": "What you place: one stake on each of its combinations, each of which is a bet.",
    "Card": "What is published of a race before the off, other than odds.",
    "Board": "The odds on show at some moment before the off.",
    "Final odds": "The odds once betting has closed. Choosing bets by them is hindsight.",
    "Favourite": "A flat Win bet in every race on the shortest final odds, as a yardstick.",
    "Top pick": "The runner that the forecast gives most chance, bet on or not.",
}


def betting_report(
    result: Result,
    title: str,
    setup: Iterable[str],
    sections: Iterable[Section],
    answers: Iterable[Answer],
    details: Iterable[Section] = (),
    seed: int | None = None,
    sentence: str | None = None,
) -> Report:
    """Frame a command's sections with what every result has: its period, tiles, ledger and verdict."""
    assert result.source
    verdict = result.summary.verdict
    return Report(
        title=title,
        setup=[period(result.source), *setup],
        sections=list(sections),
        details=chain(details, _last_sections(result)),
        answers=list(answers),
        tiles=[] if result.no_bets else _tiles(result),
        warnings=result.warnings,
        sentences=[f"No bets. {result.no_bets}" if result.no_bets else sentence or verdict.sentence],
        word=verdict.word,
        data=data_of(result.source),
        seed=seed,
    )


def money_of(result: Result) -> Money:
    """Return the formatter for sums in the result's currency."""
    assert result.source
    return Money(result.source.currency)


def staking_terms(run: "Run") -> Iterator[str]:
    """Yield the phrases of a report's setup that describe its tickets and commission."""
    if run.tickets != "all":
        yield f"Tickets: at most {run.tickets} a pool"
    if run.flexi:
        yield "Flexi stakes"
    if run.commission:
        yield f"Commission: {run.commission * 100:g}% of net winnings"


def totals_section(results: Mapping[str, Mapping[str, Any]], money: Money) -> Section:
    """Tabulate named results, each given by the keys of its JSON."""
    rows: list[list[str | Text]] = [
        [
            name,
            count(figures["bets"]),
            money(figures["staked"]),
            profit_cell(figures["profit"], money),
            roi_cell(figures["roi"]),
            interval(figures["roi_low"], figures["roi_high"]) if "roi_low" in figures else "",
            money(figures["max_drawdown"]),
        ]
        for name, figures in results.items()
    ]
    headings = ["", "bets", "staked", "profit", "ROI", "95% interval", "worst fall"]
    return Section("Figures", "", [table(headings, rows)])


def profit_section(
    result: Result, curves: Mapping[str, pd.DataFrame], note: str = "", sketched: bool = True
) -> Section:
    """Chart the result's curve and then any rival's, by name. If `sketched`, the terminal draws the first."""
    assert result.source
    title = "Bankroll" if result.bankroll else "Running profit"
    name, curve = next(iter(curves.items()))
    caption = f"If the final odds were right, these bets would stay in the grey band 19 times in 20. {note}"
    blocks = [
        Chart(partial(_running_chart, result, curves), caption),
        Chart(partial(charts.drawdown, name, curve, result.source)),
    ]
    sketch = None
    if sketched and len(curve) > 1:
        sketch = Sketch(title.lower(), *_running_balance(result, curve), money_of(result))
    return Section(title, "", blocks, compact=sketch)


def _running_chart(result: Result, curves: Mapping[str, pd.DataFrame]) -> "charts.Figure":
    assert result.source
    luck = result.luck_band()
    days = np.append(result.ledger["date"].to_numpy()[0], luck["date"]).astype("datetime64[D]")
    low, high = (np.append(0, luck[edge]) + (result.bankroll or 0) for edge in ("low", "high"))
    lines = {name: _running_balance(result, curve) for name, curve in curves.items()}
    # A rival that only loses would otherwise leave no room on the axis for the rest.
    floor = 0 if result.bankroll else -np.inf
    return charts.running_profit(lines, (days, low, high), floor, result.source)


def _running_balance(result: Result, curve: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Return a curve's days and money, extended to the whole period and starting from any bankroll."""
    assert result.source
    ends = np.array([result.source.first, result.source.last], "datetime64[D]")
    days = np.concatenate([ends[:1], curve["date"].to_numpy("datetime64[D]"), ends[1:]])
    return days, np.pad(np.append(0, curve["total"]), (0, 1), "edge") + (result.bankroll or 0)


def breakdown_section(groups: pd.DataFrame, money: Money, compact: Table | None = None) -> Section:
    """Tabulate and chart a breakdown. A narrow terminal leaves out the predicted ROI."""
    by, rows = groups.columns[0], len(groups)
    note = "Expected is how many would have won had the final odds been right."
    # Nobody can choose a season to bet in, so seasons are not tries.
    if rows > 1 and by not in ("season", "month"):
        # An interval lies wholly above the true ROI one time in forty.
        note += (
            f" {rows:,} rows are {rows:,} tries: if all only broke even, luck would still put some row's "
            f"interval above zero {min(1 - 0.975**rows, 0.99):.0%} of the time."
        )

    headings = [by, "bets", "won", "expected", "profit", "ROI", "95% interval", "predicted"]
    cells = [
        [
            row[0],
            count(row.bets),
            count(row.winners),
            figure(row.expected, ",.1f" if row.expected < 100 else ",.0f"),
            profit_cell(round(row.profit), money),
            roi_cell(row.roi),
            interval(row.roi_low, row.roi_high),
            percent(row.predicted, signed=True),
        ]
        for row in groups.itertuples(index=False)
    ]
    chart = [Chart(partial(charts.returns, groups))] if 1 < rows <= _MOST_BARS else []
    narrow = None
    if console.width < _WIDE_TERMINAL:
        narrow = Group(table(headings[:-1], (row[:-1] for row in cells)), Text(note, "dim"))
    blocks: list[Chart | Table] = [*chart, table(headings, cells)]
    return Section(f"By {by}", note, blocks, abreast=True, compact=compact or narrow)


def seasons_section(seasons: pd.DataFrame, money: Money) -> Section:
    """Break a result down by season. The terminal sets many seasons side by side, with fewer figures."""
    if len(seasons) <= _MOST_SEASONS_IN_FULL:
        return breakdown_section(seasons, money)
    rows = [
        (row.season, count(row.bets), profit_cell(round(row.profit), money), roi_cell(row.roi))
        for row in seasons.itertuples()
    ]
    depth = math.ceil(len(rows) / min(max(console.width // _SEASON_WIDTH, 1), 3))
    headings = ["season", "bets", "profit", "ROI"]
    abreast = Table.grid(padding=(0, 4))
    abreast.add_row(*(table(headings, rows[at : at + depth]) for at in range(0, len(rows), depth)))
    return breakdown_section(seasons, money, abreast)


def breakdown_sections(result: Result) -> list[Section]:
    """Return a section for each breakdown that was asked for."""
    return [breakdown_section(groups, money_of(result)) for groups in result.breakdowns.values()]


def notes_section(notes: Iterable[tuple[str, str]]) -> Section:
    return Section("Notes", "", [Facts(list(notes))])


def summary_notes(result: Result) -> Iterator[tuple[str, str]]:
    """Yield labelled notes on what the result owes to thin markets and luck, and on its risk."""
    summary, money = result.summary, money_of(result)
    totals, best, risk = summary.totals, summary.best_payouts, summary.risk
    if summary.unpaid:
        yield "Floor", summary.unpaid.sentence(result.history.rules)
    if (volume := summary.liquidity) and volume.near_limit:
        yield "Volume", _describe_volume(volume)
    if drift := summary.drift:
        fell = f"The payout fell for {drift.shortened:.0%} of {plural(drift.bets, 'bet')} on a board"
        yield "Late odds", f"{fell}; on average it moved {percent(drift.change, signed=True)}."
    if totals.winners > BEST_PAYOUTS:
        made = f"{best.share:.0%} of the profit" if totals.profit > 0 else money(round(best.profit))
        yield "Best 3", f"They made {made}; the other bets' ROI is {percent(best.roi_without, signed=True)}."
    if not np.isnan(summary.luck):
        often = _chance(summary.luck)
        text = f"If the final odds were right, these bets would do this well {often} of the time."
        if summary.verdict.only_beats_odds:
            text += " But a profit must also beat the market's margin."
        yield "Market", text
    if not np.isnan(risk.likely_drawdown):
        falls = f"{money(risk.likely_drawdown)}, or {money(risk.bad_drawdown)} one time in 20"
        bankroll = f"A bankroll of {money(risk.bankroll_needed)} would last 19 times in 20."
        if risk.ruin is not None:
            bankroll = f"The chance of losing all or most of the bankroll is {_chance(risk.ruin)}."
        yield "Ahead", f"In as long again, expect a fall of {falls}. {bankroll}"
    if result.tried:
        logged = f" This is run {result.run_id}." if result.run_id else ""
        yield "Tried", result.tried.sentence + logged


def _chance(chance: float) -> str:
    """Format a simulated chance. A few thousand reruns cannot tell a rare event from an impossible one."""
    return "under 0.1%" if chance < 0.001 else "over 99.9%" if chance > 0.999 else percent(chance)


def _describe_volume(volume: Liquidity) -> str:
    middle = f"{volume.median_share:.2%}" if volume.median_share <= 1 else "more than all"
    largest = f"{volume.largest_share:.2%} at most" if volume.largest_share <= 1 else "in some exceeded it"
    text = f"Stakes were {middle} of the others' money in the middle bet's market, and {largest}."
    limit = f"{volume.limit * 100:g}%"
    if volume.within < 0.995:
        roi = percent(volume.roi_within, signed=True)
        return f"{text} With stakes held to {limit}, {volume.within:.0%} of the money is still bet, at {roi}."
    return (
        f"{text} A market is taken to bear {limit}. In a pool, the built-in strategies are scaled down "
        "to that, whatever --stake says."
    )


def _tiles(result: Result) -> Sequence[Tile]:
    totals, verdict, money = result.summary.totals, result.summary.verdict, money_of(result)
    last = Tile("Worst fall", money(totals.max_drawdown), "from a peak")
    if start := result.bankroll:
        last = Tile("Final bankroll", money(start + totals.profit), f"from {money(start)}")
    span = f"95% interval: {interval(verdict.roi_low, verdict.roi_high)}"
    return [
        Tile("ROI", percent(totals.roi, signed=True), span),
        Tile("Profit", money(totals.profit, signed=True), f"on {money(totals.staked)} staked"),
        Tile(
            "Tickets",
            count(result.summary.workload.tickets),
            f"{plural(totals.bets, 'bet')}, of which {count(totals.winners)} won",
        ),
        last,
    ]


def _last_sections(result: Result) -> Iterator[Section]:
    """Yield the tickets, with the jockeys of their first picks, and the glossary."""
    if not result.no_bets:
        every = settled_tickets(
            result.ledger.join(result.history.starters["jockey"], on="runner"), "horses", "jockey"
        )
        tickets = every.head(_MOST_TICKETS)
        names = {pool: local_name(pool, result.history.rules) for pool in tickets["pool"].unique()}
        tickets = tickets.assign(pool=tickets["pool"].map(names))
        note = (
            "Odds are what 1 on the ticket was expected to return if it won, and paid is what it did return. "
            "Forecast and market are its chance. The jockeys are those of each bet's first runner."
        )
        if len(tickets) < len(every):
            note += f" Only the first {count(len(tickets))} tickets are here."
        yield Section("Ledger", note, [Ledger(tickets, money_of(result).currency)])
    yield Section("Words", "", [Facts(list(_GLOSSARY.items()))])
