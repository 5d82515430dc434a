"""The sentences and tables that backtests and sweeps share, in the terminal and on the page."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import date

import numpy as np
import pandas as pd
from rich.table import Table
from rich.text import Text

from gayau.api.tracking.tries import Tried
from gayau.api.vocabulary import Source, Summary, Totals, Verdict
from gayau.cli.reports.figures import Money, count, percent
from gayau.cli.reports.terminal import table
from gayau.support.words import counted

_VERDICT_STYLES = {"profit": "bold green", "loss": "bold red", "unproven": "bold yellow"}


def verdict(word: str, sentence: str) -> Text:
    return Text.assemble((f"Verdict: {word}. ", _VERDICT_STYLES[word]), (sentence, "bold"))


def compared(results: Iterable[tuple[str, Totals, Verdict | None]], money: Money) -> Table:
    rows: list[list[str | Text]] = [
        [
            name,
            count(sums.bets),
            money(sums.staked),
            gain(sums.profit, money),
            roi(sums.roi),
            interval(judged.roi_low, judged.roi_high) if judged else "",
            money(sums.max_drawdown),
        ]
        for name, sums, judged in results
    ]
    return table(["", "bets", "staked", "profit", "ROI", "95% interval", "drawdown"], rows)


def breakdown(groups: pd.DataFrame, money: Money) -> Table:
    rows = [
        [
            row[0],
            count(row.bets),
            count(row.winners),
            gain(round(row.profit), money),
            roi(row.roi),
            interval(row.roi_low, row.roi_high),
            percent(row.predicted, signed=True),
        ]
        for row in groups.itertuples(index=False)
    ]
    return table([groups.columns[0], "bets", "won", "profit", "ROI", "95% interval", "predicted"], rows)


def running(curve: pd.DataFrame, source: Source, bankroll: float | None) -> tuple[np.ndarray, np.ndarray]:
    """A curve's days and its money, drawn out to the whole period and starting from any bankroll."""
    period = np.array([source.first, source.last], "datetime64[D]")
    days = np.concatenate([period[:1], curve["date"].to_numpy("datetime64[D]"), period[1:]])
    return days, np.pad(np.append(0, curve["total"]), (0, 1), "edge") + (bankroll or 0)


def summary_notes(summary: Summary, rebate: bool, ruin: date | None, money: Money) -> list[tuple[str, str]]:
    return [*_dependence(summary, rebate, money), *_prospects(summary, ruin, money)]


def tries(run_id: int | None, tried: Tried | None) -> list[tuple[str, str]]:
    logged = f"Run {run_id}. " if run_id else ""
    return [("Tried", logged + tried.sentence)] if tried else []


def _dependence(summary: Summary, rebate: bool, money: Money) -> Iterator[tuple[str, str]]:
    """What the result owes to rebates, hindsight, a few winners and luck."""
    sums, judged, best = summary.totals, summary.verdict, summary.best_payouts
    if rebate:
        bare = money(round(sums.profit - sums.rebates, 2), signed=True)
        yield "Rebates", f"{money(sums.rebates)} in all; the profit without them is {bare}."
    if sums.hindsight_bets:
        cut = f"a {judged.late_money * 100:g}% cut leaves an ROI of {percent(judged.cut_roi, signed=True)}"
        which = "Every bet" if sums.hindsight_bets == sums.bets else counted(sums.hindsight_bets, "bet")
        yield "Hindsight", f"{which} chosen on final odds; {cut}."
    if drift := summary.drift:
        moved = f"their odds moved {percent(drift.change, signed=True)}"
        yield (
            "Drift",
            f"{drift.shortened:.0%} of {counted(drift.picks, 'pre-off pick')} shortened; {moved}.",
        )
    if sums.winners:
        made = f"{best.share:.0%} of the profit" if sums.profit > 0 else f"Made {money(round(best.profit))}"
        yield "Best 3", f"{made}; the ROI without them is {percent(best.roi_without, signed=True)}."
    if not np.isnan(summary.luck):
        yield "Luck", f"The chance of doing this well if the market is right is {_chance(summary.luck)}."


def _prospects(summary: Summary, ruin: date | None, money: Money) -> Iterator[tuple[str, str]]:
    risk, needed = summary.risk, summary.verdict.races_needed
    telling = not np.isnan(risk.likely_drawdown)
    if telling:
        likely, bad = money(risk.likely_drawdown), money(risk.bad_drawdown)
        yield "Drawdown", f"In as long again, {likely} is likely, {bad} one time in 20."
    if ruin:
        yield "Ruin", f"The bankroll ran out on {ruin}, and the replay stopped there."
    elif risk.ruin is not None:
        yield "Ruin", f"The chance of losing the bankroll in as long again is {_chance(risk.ruin)}."
    elif telling:
        yield (
            "Ruin",
            f"A bankroll of {money(risk.bankroll_needed)} would last that long 19 times in 20.",
        )
    if needed:
        about = int(float(f"{needed:.2g}"))
        yield "Proof", f"About {counted(about, 'more race')} like these would prove a profit."


def interval(low: float, high: float) -> str:
    ends = (format(end, "+.1%" if abs(end) < 1 else "+,.0%") for end in (low, high))
    return "-" if np.isnan(low) else " to ".join(ends)


def gain(amount: float, money: Money) -> Text:
    return Text(money(amount, signed=True), _ink(amount))


def roi(rate: float) -> Text:
    return Text(percent(rate, signed=True), _ink(rate))


def _ink(amount: float) -> str:
    return "green" if amount > 0 else "red" if amount < 0 else ""


def _chance(chance: float) -> str:
    """A thousand or so reruns cannot tell a rare thing from one that never happens."""
    return "under 0.1%" if chance < 0.001 else "over 99.9%" if chance > 0.999 else percent(chance)


def listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{key}={setting(value)}" for key, value in values.items())


def is_set(value: object) -> bool:
    return value is not None and value != float("inf")


def setting(value: object) -> str:
    return f"{value:.12g}" if isinstance(value, float) else str(value)
