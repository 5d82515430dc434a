"""The sentences and tables that backtests and sweeps share, in the terminal and on the page."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np
import pandas as pd
from rich.console import Group
from rich.table import Table
from rich.text import Text

from gayau.api.vocabulary import BEARABLE, Source, Summary, Totals, Verdict
from gayau.cli.reports.figures import Money, count, figure, percent
from gayau.cli.reports.terminal import console, table
from gayau.research.runs.tries import Tried
from gayau.support.words import counted

_WIDE, _BEST, _RARE = 100, 3, 0.05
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
    return table(["", "bets", "staked", "profit", "ROI", "95% interval", "worst fall"], rows)


def breakdown(groups: pd.DataFrame, money: Money, wide: bool | None = None) -> Table:
    """The predicted ROI is left out unless there is room for it."""
    headings = [groups.columns[0], "bets", "won", "expected", "profit", "ROI", "95% interval", "predicted"]
    kept = None if (console.width >= _WIDE if wide is None else wide) else -1
    rows = [
        [
            row[0],
            count(row.bets),
            count(row.winners),
            figure(row.expected, ",.1f" if row.expected < 100 else ",.0f"),
            gain(round(row.profit), money),
            roi(row.roi),
            interval(row.roi_low, row.roi_high),
            percent(row.predicted, signed=True),
        ][:kept]
        for row in groups.itertuples(index=False)
    ]
    return table(headings[:kept], rows)


def breakdown_note(groups: pd.DataFrame) -> str:
    """How to read a breakdown. Nobody can choose a season to bet in, so seasons are no tries."""
    said, rows = "Expected is how many would have won had the final odds been right.", len(groups)
    if rows < 2 or groups.columns[0] in ("season", "month"):
        return said
    # An interval lies wholly above the true ROI one time in forty.
    return (
        f"{said} {rows:,} rows are {rows:,} tries: if all only broke even, luck would still put some row's "
        f"interval above zero {min(1 - 0.975**rows, 0.99):.0%} of the time."
    )


def breakdowns(frames: Iterable[pd.DataFrame], money: Money) -> list[Group]:
    return [Group(breakdown(groups, money), Text(breakdown_note(groups), "dim")) for groups in frames]


def charges(flexi: bool, commission: float) -> list[str]:
    return ["Flexi stakes"] * flexi + [f"Commission: {commission * 100:g}% of net winnings"] * bool(
        commission
    )


def running(curve: pd.DataFrame, source: Source, bankroll: float | None) -> tuple[np.ndarray, np.ndarray]:
    """A curve's days and its money, drawn out to the whole period and starting from any bankroll."""
    period = np.array([source.first, source.last], "datetime64[D]")
    days = np.concatenate([period[:1], curve["date"].to_numpy("datetime64[D]"), period[1:]])
    return days, np.pad(np.append(0, curve["total"]), (0, 1), "edge") + (bankroll or 0)


def summary_notes(summary: Summary, rebate: bool, money: Money) -> list[tuple[str, str]]:
    return [*_dependence(summary, rebate, money), *_prospects(summary, money)]


def tries(run_id: int | None, tried: Tried | None) -> list[tuple[str, str]]:
    logged = f" This is run {run_id}." if run_id else ""
    return [("Tried", tried.sentence + logged)] if tried else []


def _dependence(summary: Summary, rebate: bool, money: Money) -> Iterator[tuple[str, str]]:
    """What the result owes to rebates, thin markets, a few winners and the market's errors."""
    sums, best = summary.totals, summary.best_payouts
    if rebate:
        bare = money(round(sums.profit - sums.rebates, 2), signed=True)
        yield "Rebates", f"{money(sums.rebates)} in all; the profit without them is {bare}."
    if volume := summary.liquidity:
        share = figure(volume.median_share, ".1%") if volume.median_share <= 1 else "more than all"
        held = f"{volume.within:.0%} of the money is still bet, at {percent(volume.roi_within, signed=True)}"
        middle = f"The middle stake was {share} of the money matched on its runner"
        yield "Volume", f"{middle}. With stakes held to {BEARABLE:.0%} of that, {held}."
    if drift := summary.drift:
        moved = f"on average they moved {percent(drift.change, signed=True)}"
        yield (
            "Late odds",
            f"{drift.shortened:.0%} of {counted(drift.picks, 'board pick')} shortened; {moved}.",
        )
    if sums.winners > _BEST:
        made = f"{best.share:.0%} of the profit" if sums.profit > 0 else money(round(best.profit))
        yield "Best 3", f"They made {made}; the other bets' ROI is {percent(best.roi_without, signed=True)}."
    if not np.isnan(summary.luck):
        often = _chance(summary.luck)
        said = f"If the final odds were right, these bets would do this well {often} of the time."
        if summary.luck < _RARE and summary.verdict.word != "profit":
            said += " But a profit must also beat the market's margin."
        yield "Market", said


def _prospects(summary: Summary, money: Money) -> Iterator[tuple[str, str]]:
    risk = summary.risk
    if np.isnan(risk.likely_drawdown):
        return
    falls = f"{money(risk.likely_drawdown)}, or {money(risk.bad_drawdown)} one time in 20"
    bankroll = f"A bankroll of {money(risk.bankroll_needed)} would last 19 times in 20."
    if risk.ruin is not None:
        bankroll = f"The chance of losing all or most of the bankroll is {_chance(risk.ruin)}."
    yield "Ahead", f"In as long again, expect a fall of {falls}. {bankroll}"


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
