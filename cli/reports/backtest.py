"""The report on a backtest."""

import math
from collections.abc import Iterator
from dataclasses import asdict

from gayau.api.backtesting import Backtest
from gayau.cli.reports import betting, charts
from gayau.cli.reports.answers import UNSURE, five_answers
from gayau.cli.reports.figures import basis, count, is_set, key_values, percent, profit_cell, roi_cell
from gayau.cli.reports.report import Answer, Chart, Report, Section
from gayau.cli.reports.terminal import table
from gayau.support.messages import plural


def report(result: Backtest) -> Report:
    if result.no_bets:
        answers = [Answer("What to try?", "No bets.", UNSURE, " ".join(_suggestions(result)))]
    else:
        answers = five_answers(result, betting.money_of(result))
    return betting.betting_report(
        result,
        title=f"Backtest of {result.run.strategy} on {result.source.label}",
        setup=[*basis(result.run, result.source), ". ".join(_choices(result)) + "."],
        sections=_sections(result),
        answers=answers,
        details=_details(result),
        seed=result.run.seed,
    )


def _choices(result: Backtest) -> Iterator[str]:
    """Yield phrases that say what was run."""
    run = result.run
    yield f"Model: {run.model} ({key_values(run.fit)})" if run.fit else f"Model: {run.model}"
    yield f"{'Pools' if run.pools[1:] else 'Pool'}: {', '.join(run.pools)}"
    if run.bankroll:
        yield f"Bankroll: {betting.money_of(result)(run.bankroll)}"
    yield from betting.staking_terms(run)
    if run.rules:
        yield f"Rules: {run.rules}"
    if settings := {key: value for key, value in run.settings.items() if is_set(value)}:
        yield f"Settings: {key_values(settings)}"


def _sections(result: Backtest) -> Iterator[Section]:
    summary, favourite, money = result.summary, result.favourite, betting.money_of(result)
    yield betting.totals_section(
        {"strategy": summary.figures(), "favourite": asdict(favourite.totals)}, money
    )
    if not result.no_bets:
        curves = {
            result.run.strategy: summary.curve,
            "favourite": favourite.scaled_curve(summary.totals.staked),
        }
        note = "The favourite is a flat Win bet in every race, scaled here to stake as much in all."
        yield betting.profit_section(result, curves, note)
        if len(result.seasons) > 1 and "season" not in result.breakdowns:
            yield betting.seasons_section(result.seasons, money)
        yield from betting.breakdown_sections(result)
        if len(result.pools) > 1:
            yield _pools_section(result)
    yield betting.notes_section(_notes(result))


def _details(result: Backtest) -> Iterator[Section]:
    money = betting.money_of(result)
    if len(result.seasons) == 1 and "season" not in result.breakdowns:
        yield betting.breakdown_section(result.seasons, money)
    if not result.no_bets and "odds" not in result.breakdowns:
        yield betting.breakdown_section(result.breakdown("odds"), money)
    calibration = Chart(lambda: charts.calibration(result.calibrations()), charts.CALIBRATION)
    yield Section("Calibration", "", [calibration])


def _pools_section(result: Backtest) -> Section:
    money = betting.money_of(result)
    rows = [
        [
            row.pool,
            count(row.bets),
            money(round(row.staked)),
            profit_cell(round(row.profit), money),
            percent(row.predicted, signed=True),
            percent(row.worth, signed=True),
            roi_cell(row.realised),
        ]
        for row in result.pools.itertuples()
    ]
    note = (
        "Predicted is the ROI forecast when betting; worth, the same given the final odds; "
        f"realised, what they made.{_rebate_caveat(result)}"
    )
    headings = ["pool", "bets", "staked", "profit", "predicted", "worth", "realised"]
    return Section("Pools", note, [table(headings, rows)])


def _notes(result: Backtest) -> Iterator[tuple[str, str]]:
    """Yield what else bears on the verdict, each under a label."""
    favourite, pools = result.favourite, list(result.pools.itertuples())
    ours, theirs = f"Won {percent(result.accuracy)}", percent(favourite.accuracy)
    # The two are equal where the data says only who won.
    if favourite.top3 > favourite.accuracy:
        ours, theirs = f"{ours}, top three {percent(result.top3)}", f"{theirs}, {percent(favourite.top3)}"
    yield "Top pick", f"{ours}; the favourite {theirs}."

    if len(pools) == 1 and (pool := pools[0]).bets:
        predicted, worth, realised = (
            percent(roi, True) for roi in (pool.predicted, pool.worth, pool.realised)
        )
        at_the_close = "" if math.isnan(pool.worth) else f" worth {worth} at the final odds;"
        yield "Predicted", f"ROI {predicted};{at_the_close} realised {realised}.{_rebate_caveat(result)}"
    if closed := [f"{row.pool} in {plural(row.closed, 'race')}" for row in pools if row.closed]:
        yield "Closed", f"No dividends for {', '.join(closed)}, so no bets there."
    if result.no_bets:
        return

    if listed := result.at_listed_odds:
        yield "Settled", f"{plural(listed, 'bet')} at the listed odds, which underpay: no dividend."
    if result.skipped:
        yield "Not bet", "; ".join(f"{count(bets)} {why}" for why, bets in result.skipped.items()) + "."
    yield from betting.summary_notes(result)


def _rebate_caveat(result: Backtest) -> str:
    return " These leave out rebates." if result.run.rebate else ""


def _suggestions(result: Backtest) -> Iterator[str]:
    """Yield what to try after a run with no bets."""
    run, settings = result.run, result.run.settings
    if (result.pools["closed"] == result.source.races).all():
        yield "Import this pool's dividends, or choose another with --pool. 'gayau data info' lists them."
        return
    if result.skipped:
        yield "Change --pool, --stake or --bankroll, whichever the verdict points to."
        return
    if run.model == "market":
        yield "The market sees no edge in its own odds: leave out --model market, or use --strategy top-pick."
        return
    if isinstance(threshold := settings.get("threshold"), int | float) and threshold > 0:
        yield "Ask for less with --set threshold=0."
    if settings.get("min_odds", 1) != 1 or is_set(settings.get("max_odds")):
        yield "Widen min_odds and max_odds."
    if run.bankroll:
        yield "A larger --bankroll makes smaller edges worth the least stake."
    if run.card_races:
        yield "Races without a board have no odds to see; --odds any shows them the final ones, in hindsight."
    yield f"Try {'fewer conditions, more' if run.where else 'more'} races or another --pool."
    yield "'gayau evaluate' says whether the forecasts add anything to the market."
