"""A backtest's page."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from plotly.graph_objects import Figure, Scatter

from gayau.api.backtesting import Backtest
from gayau.api.details import Details, calibrations, details
from gayau.cli.reports import backtest_parts as parts
from gayau.cli.reports.figures import count, money, percent
from gayau.cli.reports.html import charts
from gayau.cli.reports.html.ledger import MOST_BETS, Ledger
from gayau.cli.reports.html.page import Notes, Page, Section, Tile, data_of, period

_MOST_BARS = 30


def page(result: Backtest) -> Page:
    return Page(
        title=parts.heading(result),
        word=result.summary.verdict.word,
        sentences=[parts.sentence(result)],
        setup=[period(result.source), *parts.setup(result)],
        warnings=result.warnings,
        tiles=[] if result.no_bets else _tiles(result),
        sections=list(_sections(result)),
        data=data_of(result.source),
        seed=result.run.seed,
    )


def _tiles(result: Backtest) -> list[Tile]:
    sums, verdict = result.summary.totals, result.summary.verdict
    span = f"95% interval: {parts.interval(verdict.roi_low, verdict.roi_high)}"
    return [
        Tile("ROI", percent(sums.roi, signed=True), span),
        Tile("Profit", money(round(sums.profit), signed=True), f"on {money(round(sums.staked))} staked"),
        Tile("Bets", count(sums.bets), parts.counted(sums.winners, "winner")),
        Tile("Drawdown", money(round(sums.max_drawdown)), "the largest fall from a peak"),
    ]


def _sections(result: Backtest) -> Iterator[Section]:
    more = None if result.no_bets else details(result)
    if more:
        yield Section(
            "Bankroll and drawdown" if result.run.bankroll else "Running profit and drawdown",
            "Had the market been right, the same bets would lie within the band 19 times in 20. "
            "The favourite is a flat Win bet in every race, scaled here to stake as much in all.",
            [_bankroll(result, more), _drawdown(result, more)],
        )
    yield Section("Figures", "", [parts.totals(result), Notes(parts.notes(result))])
    if more:
        breakdowns = (result.seasons, more.odds_bands, *result.breakdowns.values())
        yield from map(_breakdown, {groups.columns[0]: groups for groups in breakdowns}.values())
    yield Section(
        "By pool",
        "A pool is closed in a race that has no dividends for it. ROI here is before rebates.",
        [parts.pools(result)],
    )
    yield Section("Calibration", charts.CALIBRATION, [charts.calibration(calibrations(result))])
    if more:
        cut = f" Only the first {count(MOST_BETS)} are here: --export writes them all."
        caption = "Every bet. Odds are the return on $1 that was expected if it won."
        yield Section("Ledger", caption + (cut if len(more.bets) > MOST_BETS else ""), [Ledger(more.bets)])


def _bankroll(result: Backtest, more: Details) -> Figure:
    luck, start = more.luck_band, result.run.bankroll or 0
    days = np.append(result.summary.curve["date"].to_numpy()[0], luck["date"]).astype("datetime64[D]")
    low, high = (np.append(0, luck[edge]) + start for edge in ("low", "high"))
    return charts.through_time(
        [
            charts.band("luck alone", days, low, high),
            charts.line("favourite", *parts.running(result, more.favourite), charts.GREY, width=1.3),
            charts.line(result.run.strategy, *parts.running(result, result.summary.curve), charts.BLUE),
        ],
        height=360,
        legend_traceorder="reversed",
        margin_l=84,
    )


def _drawdown(result: Backtest, more: Details) -> Figure:
    def fall(name: str, curve: pd.DataFrame, colour: str) -> Scatter:
        days = curve["date"].to_numpy("datetime64[D]")
        return charts.line(name, days, -curve["drawdown"], colour, width=1.3)

    return charts.through_time(
        [
            fall("favourite", more.favourite, charts.GREY),
            fall(result.run.strategy, result.summary.curve, charts.BLUE),
        ],
        height=180,
        showlegend=False,
        title={"text": "Drawdown", "x": 0, "font_size": 13},
        margin_t=28,
        margin_l=84,
        xaxis_range=[result.source.first, result.source.last],
    )


def _breakdown(groups: pd.DataFrame) -> Section:
    chart = [charts.returns(groups)] if 1 < len(groups) <= _MOST_BARS else []
    return Section(f"By {groups.columns[0]}", "", [*chart, parts.breakdown(groups)], abreast=True)
