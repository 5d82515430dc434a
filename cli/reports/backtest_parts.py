"""A backtest's sentences and tables, which the terminal and the page both show."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from rich.table import Table
from rich.text import Text

from gayau.api.backtesting import Backtest
from gayau.backtest.statistics import Totals
from gayau.cli.reports.figures import count, money, percent
from gayau.cli.reports.terminal import table

_CENTS_UNDER = 100_000


def heading(result: Backtest) -> str:
    return f"Backtest of {result.run.strategy} on {result.source.label}"


def setup(result: Backtest) -> list[str]:
    """What was run, and on which board."""
    run, final = result.run, result.source.races - result.run.preoff_races
    choices = [f"Model: {run.model}", f"{'Pools' if run.pools[1:] else 'Pool'}: {', '.join(run.pools)}"]
    if run.bankroll:
        choices.append(f"Bankroll: {money(run.bankroll)}")
    if run.rules:
        choices.append(f"Rules: {run.rules}")
    if settings := [f"{key}={_setting(value)}" for key, value in run.settings.items() if _is_set(value)]:
        choices.append(f"Settings: {', '.join(settings)}")
    board = f"pre-off odds in {counted(run.preoff_races, 'race')}, final odds in {count(final)}"
    if not (final and run.preoff_races):
        board = f"{'final' if final else 'pre-off'} odds in every race"
    return [". ".join(choices) + ".", f"Board: {board}."]


def sentence(result: Backtest) -> str:
    return f"No bets. {result.no_bets}" if result.no_bets else result.summary.verdict.sentence


def totals(result: Backtest) -> Table:
    def row(name: str, sums: Totals, span: str) -> list[str | Text]:
        staked, drawdown = (money(_tidy(amount)) for amount in (sums.staked, sums.max_drawdown))
        return [name, count(sums.bets), staked, gain(_tidy(sums.profit)), roi(sums.roi), span, drawdown]

    verdict = result.summary.verdict
    rows = [
        row("strategy", result.summary.totals, interval(verdict.roi_low, verdict.roi_high)),
        row("favourite", result.favourite.totals, ""),
    ]
    return table(["", "bets", "staked", "profit", "ROI", "95% interval", "drawdown"], rows)


def breakdown(groups: pd.DataFrame) -> Table:
    rows = [
        [
            row[0],
            count(row.bets),
            count(row.winners),
            gain(round(row.profit)),
            roi(row.roi),
            interval(row.roi_low, row.roi_high),
            percent(row.predicted, signed=True),
        ]
        for row in groups.itertuples(index=False)
    ]
    return table([groups.columns[0], "bets", "won", "profit", "ROI", "95% interval", "predicted"], rows)


def pools(result: Backtest) -> Table:
    rows = [
        [
            row.pool,
            count(row.closed),
            count(row.bets),
            money(round(row.staked)),
            percent(row.predicted, signed=True),
            roi(row.realised),
        ]
        for row in result.pools.itertuples()
    ]
    return table(["pool", "races closed", "bets", "staked", "predicted ROI", "realised ROI"], rows)


def running(result: Backtest, curve: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """A curve's days and its money, drawn out to the whole period and starting from any bankroll."""
    period = np.array([result.source.first, result.source.last], "datetime64[D]")
    days = np.concatenate([period[:1], curve["date"].to_numpy("datetime64[D]"), period[1:]])
    profit = np.pad(np.append(0, curve["total"]), (0, 1), "edge")
    return days, profit + (result.run.bankroll or 0)


def notes(result: Backtest) -> Iterator[tuple[str, str]]:
    """What else bears on the verdict, each under a label."""
    favourite = result.favourite
    ours = f"Accuracy {percent(result.accuracy)}, top-3 {percent(result.top3)}"
    yield "Top pick", f"{ours}; the favourite's {percent(favourite.accuracy)}, {percent(favourite.top3)}."
    if len(result.pools) == 1:
        yield from _only_pool(result)
    if result.no_bets:
        return
    if result.skipped:
        yield "Not bet", "; ".join(f"{count(bets)} {why}" for why, bets in result.skipped.items()) + "."
    yield from _dependence(result)
    yield from _prospects(result)


def _only_pool(result: Backtest) -> Iterator[tuple[str, str]]:
    pool = next(result.pools.itertuples())
    if pool.bets:
        predicted, realised = percent(pool.predicted, signed=True), percent(pool.realised, signed=True)
        yield "Predicted", f"The forecasts predicted an ROI of {predicted}; the tote paid {realised}."
    if pool.closed:
        yield "Closed", f"No dividends for {pool.pool} in {counted(pool.closed, 'race')}, so no bets there."


def _dependence(result: Backtest) -> Iterator[tuple[str, str]]:
    """What the result owes to rebates, hindsight, a few winners and luck."""
    summary = result.summary
    sums, verdict, best = summary.totals, summary.verdict, summary.best_payouts
    if result.run.rebate:
        yield "Rebates", f"{money(sums.rebates)}, counted in the profit."
    if sums.hindsight_bets:
        cut = f"a {verdict.late_money * 100:g}% cut leaves an ROI of {percent(verdict.cut_roi, signed=True)}"
        yield "Hindsight", f"{counted(sums.hindsight_bets, 'bet')} chosen on final odds; {cut}."
    if drift := summary.drift:
        moved = f"their odds moved {percent(drift.change, signed=True)}"
        yield (
            "Drift",
            f"{drift.shortened:.0%} of {counted(drift.picks, 'pre-off pick')} shortened; {moved}.",
        )
    if sums.winners:
        made = f"{best.share:.0%} of the profit" if sums.profit > 0 else f"Made {money(round(best.profit))}"
        yield "Best three", f"{made}; the ROI without them is {percent(best.roi_without, signed=True)}."
    if not np.isnan(summary.luck):
        yield "Luck", f"If the market is right, these bets do this well {_chance(summary.luck)} of the time."


def _prospects(result: Backtest) -> Iterator[tuple[str, str]]:
    risk, needed = result.summary.risk, result.summary.verdict.races_needed
    falls = f"{money(risk.likely_drawdown)} is likely, {money(risk.bad_drawdown)} one time in 20"
    yield "Drawdown", f"In as long again, {falls}."
    if result.ruin:
        yield "Ruin", f"The bankroll ran out on {result.ruin}, and the replay stopped there."
    elif risk.ruin is not None:
        yield "Ruin", f"The chance of losing the bankroll in as long again is {_chance(risk.ruin)}."
    else:
        yield "Ruin", f"A bankroll of {money(risk.bankroll_needed)} would last that long 19 times in 20."
    if needed:
        about = int(float(f"{needed:.2g}"))
        yield "Proof", f"About {counted(about, 'more race')} like these would prove a profit."


def counted(number: int, thing: str) -> str:
    return f"{count(number)} {thing}{'' if number == 1 else 's'}"


def interval(low: float, high: float) -> str:
    return "-" if np.isnan(low) else f"{percent(low, signed=True)} to {percent(high, signed=True)}"


def gain(dollars: float) -> Text:
    return Text(money(dollars, signed=True), _ink(dollars))


def roi(rate: float) -> Text:
    return Text(percent(rate, signed=True), _ink(rate))


def _ink(amount: float) -> str:
    return "green" if amount > 0 else "red" if amount < 0 else ""


def _tidy(dollars: float) -> float:
    return dollars if abs(dollars) < _CENTS_UNDER else round(dollars)


def _chance(chance: float) -> str:
    """A thousand or so reruns cannot tell a rare thing from one that never happens."""
    return "under 0.1%" if chance < 0.001 else "over 99.9%" if chance > 0.999 else percent(chance)


def _is_set(value: object) -> bool:
    return value is not None and value != float("inf")


def _setting(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
