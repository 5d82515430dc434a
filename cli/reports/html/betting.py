"""The parts of a page that backtests and sweeps share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gayau.api.backtesting import Backtest
from gayau.api.vocabulary import Source, Summary
from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.answers import Answer
from gayau.cli.reports.figures import Money, count, percent
from gayau.cli.reports.html import charts
from gayau.cli.reports.html.ledger import MOST_BETS
from gayau.cli.reports.html.page import Notes, Page, Section, Tile, data_of
from gayau.cli.reports.report import Ledger
from gayau.cli.reports.terminal import period
from gayau.raceday.journal.report import JournalReport
from gayau.research import details
from gayau.research.sweeps.result import Sweep

_MOST_BARS = 30
_WORDS = {
    "ROI": "Return on investment: the profit over all that was staked.",
    "95% interval": "Where the true ROI probably lies. Ranges made in this way hold it 19 times in 20.",
    "Card": "What is published of a race before the off, other than odds.",
    "Board": "The odds on show at some moment before the off.",
    "Final odds": "The odds once betting has closed. Choosing bets by them is hindsight.",
    "Favourite": "A flat Win bet in every race on the shortest final odds, as a yardstick.",
    "Top pick": "The runner that the forecast gives most chance, bet on or not.",
}


def page(
    result: Backtest | Sweep | JournalReport,
    title: str,
    sentence: str,
    setup: list[str],
    answers: Iterable[Answer],
    sections: Iterable[Section],
    seed: int | None,
    start: float | None = None,
) -> Page:
    assert result.source
    return Page(
        title=title,
        word=result.summary.verdict.word,
        sentences=[sentence],
        setup=[period(result.source), *setup],
        warnings=result.warnings,
        answers=list(answers),
        tiles=_tiles(result.summary, Money(result.source.currency), start),
        sections=[*sections, Section("Words", "", [Notes(_WORDS.items())])],
        data=data_of(result.source),
        seed=seed,
    )


def _tiles(summary: Summary, money: Money, start: float | None) -> list[Tile]:
    sums, verdict = summary.totals, summary.verdict
    if not sums.bets:
        return []
    span = f"95% interval: {parts.interval(verdict.roi_low, verdict.roi_high)}"
    last = Tile("Worst fall", money(sums.max_drawdown), "from a peak")
    if start:
        last = Tile("Final bankroll", money(start + sums.profit), f"from {money(start)}")
    return [
        Tile("ROI", percent(sums.roi, signed=True), span),
        Tile("Profit", money(sums.profit, signed=True), f"on {money(sums.staked)} staked"),
        Tile("Bets", count(sums.bets), f"{count(sums.winners)} won"),
        last,
    ]


def bankroll(
    curves: list[tuple[str, pd.DataFrame]],
    ledger: pd.DataFrame,
    source: Source,
    start: float | None,
    note: str,
) -> Section:
    """The ledger's named curve and then its rival's, over the band that the final odds would give it.

    Nothing is drawn below an empty bankroll, or a rival that only loses would leave no room for the rest.
    """
    luck, floor = details.luck_band(ledger), 0 if start else -np.inf
    days = np.append(ledger["date"].to_numpy()[0], luck["date"]).astype("datetime64[D]")
    low, high = (np.maximum(np.append(0, luck[edge]) + (start or 0), floor) for edge in ("low", "high"))
    totals = [charts.band("if the odds were right", days, low, high)]
    for (name, curve), colour, width in reversed(
        [*zip(curves, (charts.BLUE, charts.GREY), (2, 1.3), strict=False)]
    ):
        dates, amounts = parts.running(curve, source, start)
        totals.append(charts.line(name, dates, np.maximum(amounts, floor), colour, width=width))
    name, curve = curves[0]
    falls = charts.line(
        name, curve["date"].to_numpy("datetime64[D]"), -curve["drawdown"], charts.BLUE, width=1.3
    )
    aligned: dict[str, Any] = {"margin_l": 88, "xaxis_range": [source.first, source.last]}
    aligned["meta"] = {"currency": charts.label(source.currency)}
    title = {"text": "Fall from the last peak", "x": 0, "font_size": 13}
    below: dict[str, Any] = {"title": title, "margin_t": 28, "yaxis_rangemode": "tozero"}
    return Section(
        "Bankroll" if start else "Running profit",
        f"If the final odds were right, these bets would stay in the grey band 19 times in 20. {note}",
        [
            charts.through_time(totals, height=360, legend_traceorder="reversed", **aligned),
            charts.through_time([falls], height=180, showlegend=False, **aligned, **below),
        ],
    )


def breakdowns(frames: Iterable[pd.DataFrame], source: Source) -> list[Section]:
    """A section for each breakdown, however often it was asked for."""
    distinct = {each.columns[0]: each for each in frames}
    return [_breakdown(by, groups, Money(source.currency)) for by, groups in distinct.items()]


def bets(ledger: pd.DataFrame, caption: str, source: Source) -> Section:
    cut = f" Only the first {count(MOST_BETS)} are here." if len(ledger) > MOST_BETS else ""
    caption += (
        " Odds are what a stake of 1 was expected to return if it won; forecast and market, its chance."
    )
    return Section("Ledger", caption + cut, [Ledger(details.with_profit(ledger), source.currency)])


def _breakdown(by: str, groups: pd.DataFrame, money: Money) -> Section:
    chart = [charts.returns(groups)] if 1 < len(groups) <= _MOST_BARS else []
    return Section(
        f"By {by}",
        parts.breakdown_note(groups),
        [*chart, parts.breakdown(groups, money, wide=True)],
        abreast=True,
    )
