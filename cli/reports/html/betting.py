"""The parts of a page that backtests and sweeps share."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from gayau.api import details
from gayau.api.backtesting import Backtest
from gayau.api.journalling.report import JournalReport
from gayau.api.sweeping.sweep import Sweep
from gayau.api.vocabulary import Source, Summary
from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.figures import Money, count, percent
from gayau.cli.reports.html import charts
from gayau.cli.reports.html.ledger import MOST_BETS, Ledger
from gayau.cli.reports.html.page import Page, Section, Tile, data_of
from gayau.cli.reports.terminal import period

_MOST_BARS = 30


def page(
    result: Backtest | Sweep | JournalReport,
    title: str,
    sentence: str,
    setup: list[str],
    sections: Iterable[Section],
    seed: int | None,
) -> Page:
    assert result.source
    return Page(
        title=title,
        word=result.summary.verdict.word,
        sentences=[sentence],
        setup=[period(result.source), *setup],
        warnings=result.warnings,
        tiles=_tiles(result.summary, Money(result.source.currency)),
        sections=list(sections),
        data=data_of(result.source),
        seed=seed,
    )


def _tiles(summary: Summary, money: Money) -> list[Tile]:
    sums, verdict = summary.totals, summary.verdict
    if not sums.bets:
        return []
    span = f"95% interval: {parts.interval(verdict.roi_low, verdict.roi_high)}"
    return [
        Tile("ROI", percent(sums.roi, signed=True), span),
        Tile("Profit", money(sums.profit, signed=True), f"on {money(sums.staked)} staked"),
        Tile(
            "Bets",
            count(sums.bets),
            f"{count(sums.winners)} won; {count(sums.hindsight_bets)} chosen on final odds",
        ),
        Tile("Drawdown", money(sums.max_drawdown), "the largest fall from a peak"),
    ]


def bankroll(
    curves: list[tuple[str, pd.DataFrame]],
    ledger: pd.DataFrame,
    source: Source,
    start: float | None,
    note: str,
) -> Section:
    """The ledger's named curve and then its rival's, over the band that luck alone would give the ledger."""
    luck = details.luck_band(ledger)
    days = np.append(ledger["date"].to_numpy()[0], luck["date"]).astype("datetime64[D]")
    low, high = (np.append(0, luck[edge]) for edge in ("low", "high"))
    if start:
        low, high = np.maximum(low + start, 0), np.maximum(high + start, 0)
    totals, falls = [charts.band("luck alone", days, low, high)], []
    for (name, curve), colour, width in reversed(
        [*zip(curves, (charts.BLUE, charts.GREY), (2, 1.3), strict=False)]
    ):
        totals.append(charts.line(name, *parts.running(curve, source, start), colour, width=width))
        falls.append(
            charts.line(name, curve["date"].to_numpy("datetime64[D]"), -curve["drawdown"], colour, width=1.3)
        )
    aligned: dict[str, Any] = {"margin_l": 84, "xaxis_range": [source.first, source.last]}
    aligned["yaxis_tickprefix"] = charts.label(source.currency)
    title = {"text": "Drawdown", "x": 0, "font_size": 13}
    return Section(
        "Bankroll and drawdown" if start else "Running profit and drawdown",
        f"Had the market been right, the same bets would lie within the band 19 times in 20. {note}",
        [
            charts.through_time(totals, height=360, legend_traceorder="reversed", **aligned),
            charts.through_time(falls, height=180, showlegend=False, title=title, margin_t=28, **aligned),
        ],
    )


def breakdowns(frames: Iterable[pd.DataFrame], source: Source) -> list[Section]:
    """A section for each breakdown, however often it was asked for."""
    distinct = {each.columns[0]: each for each in frames}
    return [_breakdown(by, groups, Money(source.currency)) for by, groups in distinct.items()]


def bets(ledger: pd.DataFrame, caption: str, source: Source) -> Section:
    cut = f" Only the first {count(MOST_BETS)} are here." if len(ledger) > MOST_BETS else ""
    caption += f" Odds are the return on a stake of 1 that was expected if it won.{cut}"
    return Section("Ledger", caption, [Ledger(details.with_profit(ledger), source.currency)])


def _breakdown(by: str, groups: pd.DataFrame, money: Money) -> Section:
    chart = [charts.returns(groups)] if 1 < len(groups) <= _MOST_BARS else []
    return Section(f"By {by}", "", [*chart, parts.breakdown(groups, money)], abreast=True)
