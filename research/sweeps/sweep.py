"""`sweep`: many backtests, and what choosing among them as time went by would have made."""

from collections.abc import Iterable
from dataclasses import replace
from functools import reduce
from typing import Any, Unpack

import numpy as np
import pandas as pd

from gayau.backtest import statistics
from gayau.backtest.statistics import choosing
from gayau.backtest.statistics.money import cents, profit_cents
from gayau.backtest.tote import Tote
from gayau.research.plausibility import distrusted, distrusted_verdict, suspect_result
from gayau.research.runs.keeping import logged
from gayau.research.spec import Choices, RunSpec
from gayau.research.strategies import AnyStrategy, settings_of, strategy_name
from gayau.research.sweeps.grid import GivenGrid, Grid, lay_out
from gayau.research.sweeps.result import Hindsight, Sweep
from gayau.research.sweeps.trials import Outcome, Trials, follow, try_cell
from gayau.support.digests import digest
from gayau.support.errors import GayauError
from gayau.support.jobs import Workers
from gayau.support.words import counted

_UNREPEATABLE = (
    "The same cell gave two results. Either the strategy is unseeded, or it keeps one run's results for "
    "the next in a global variable, and so knows the future. Keep its memory in its own attributes."
)


def sweep(
    strategy: AnyStrategy,
    grid: GivenGrid,
    *,
    late_money: float = statistics.LATE_MONEY,
    by: str | Iterable[str] | None = None,
    jobs: int | None = None,
    scheduler: str | None = None,
    **choices: Unpack[Choices],
) -> Sweep:
    """Backtest every combination of the grid's values. Its keys are settings, `model` and `pool`."""
    spec, workers = RunSpec.of(strategy, **choices), Workers(jobs, scheduler)
    laid = lay_out(grid, spec)
    statistics.check_late_money(late_money)

    stored = spec.open()
    history = stored.history
    breakdowns = statistics.breakdown_names(by, history)

    by_model = {cell.spec.model: cell.spec for cell in laid.cells}
    checked = spec.checked([each.pipeline(stored, workers) for each in by_model.values()])
    loaded = dict(zip(by_model, map(spec.tote, checked.forecasts), strict=True))
    totes = [loaded[cell.spec.model] for cell in laid.cells]
    covered = [spec.races(each.forecasts) for each in loaded.values()]
    races = reduce(np.intersect1d, covered)
    if not races.size:
        raise GayauError("The grid's models forecast no race in common. Sweep them one at a time.")
    unit, step, names = choosing.steps(history.days[races], history.rules)
    trials = Trials(laid.cells, totes, races, step)

    if scheduler:
        for each in checked.forecasts:
            each.history.preload(each.board)
    found = dict(workers.run(try_cell, trials, range(len(totes)), f"Backtesting {len(totes):,} cells"))
    outcomes = [found[cell] for cell in range(len(totes))]
    profit, bets = np.array([each.profit for each in outcomes]), np.array([each.bets for each in outcomes])
    followed = choosing.choices(profit, bets)
    done, closed = follow(trials, followed)
    if done.ruined:
        followed[step[races.searchsorted(done.races[-1])] + 1 :] = choosing.NO_CHOICE
    cells = _cells(laid, outcomes)
    warnings = _cautions(laid, cells, max(map(len, covered)) - len(races))
    seeds = {each.forecasts.settings.get("seed") for each in totes} - {None}
    board = totes[0].forecasts.board
    summary = statistics.summarise(
        closed,
        history,
        len(done.races),
        done.bankroll,
        late_money,
        board,
        (done.races if done.ruined else races)[-1],
    )
    best = _hindsight(trials, int(choosing.leaders(profit, bets)[-1]), late_money)
    suspicions = [*checked.suspicions, *suspect_result(history, races, summary.verdict)]
    if best and best.totals.profit != outcomes[best.cell].figures["profit"]:
        suspicions.append(_UNREPEATABLE)
    result = Sweep(
        source=spec.source(history, races),
        strategy=strategy_name(spec.strategy),
        fixed=_fixed(laid, totes[0]),
        seed=seeds.pop() if len(seeds) == 1 else None,
        bankroll=done.bankroll,
        odds=checked.odds,
        at=checked.at,
        preoff_races=totes[0].forecasts.preoff_races(races),
        card_races=totes[0].forecasts.card_races(races),
        where=spec.race_filter.conditions,
        flexi=spec.staking.flexi,
        commission=totes[0].commission,
        grid=laid.axes,
        tries=[cell.values for cell in laid.cells],
        cells=cells,
        step=unit,
        walk=_walk(trials, names, followed, done.ledger),
        ledger=done.ledger,
        closed=closed,
        summary=distrusted(summary, suspicions),
        breakdowns={name: statistics.breakdown(closed, history, name) for name in breakdowns},
        ruin=history.days[done.races[-1]].item() if done.ruined else None,
        no_bets=_why_no_bets(unit, bets) if done.ledger.empty else None,
        best=best and replace(best, verdict=distrusted_verdict(best.verdict, suspicions)),
        warnings=(*warnings, *checked.hindsight, *suspicions),
    )
    asked = {"strategy": strategy, "grid": laid.axes, **choices, "by": by}
    tried = [cell.spec.variant(tote.forecasts) for cell, tote in zip(laid.cells, totes, strict=True)]
    walk = digest("walk", *sorted(set(tried)))[:16]
    return logged(result, stored, races, checked.odds, asked, [walk, *tried], cells)


def _fixed(laid: Grid, tote: Tote) -> dict[str, Any]:
    strategy = laid.cells[0].spec.staked()
    whole = {"model": tote.forecasts.name, "pool": "+".join(strategy.pools), **settings_of(strategy)}
    if strategy.rebate:
        whole["rebate"] = True
    return {key: value for key, value in whole.items() if key not in laid.axes}


def _cells(laid: Grid, outcomes: list[Outcome]) -> pd.DataFrame:
    figures = pd.DataFrame([each.figures for each in outcomes])
    values = pd.DataFrame([cell.values for cell in laid.cells])
    values = values.rename(columns={name: f"setting_{name}" for name in figures.columns})
    return pd.concat([values, figures], axis=1)


def _walk(trials: Trials, names: list[str], choices: np.ndarray, ledger: pd.DataFrame) -> pd.DataFrame:
    steps = trials.by_step(ledger)
    walk = pd.DataFrame({"step": names, "cell": choices, "bets": np.bincount(steps.of, minlength=len(names))})
    walk["staked"], walk["profit"] = (
        steps.sum(cents(ledger, "stake")) / 100,
        steps.sum(profit_cents(ledger)) / 100,
    )
    return walk.assign(roi=walk["profit"] / walk["staked"])


def _hindsight(trials: Trials, cell: int, late_money: float) -> Hindsight | None:
    if cell == choosing.NO_CHOICE:
        return None
    done = trials.replay(cell, trials.races)
    verdict = statistics.judge(done.ledger, len(done.races), late_money, tries=len(trials.cells))
    return Hindsight(cell, statistics.totals(done.ledger), verdict, statistics.curve(done.ledger))


def _why_no_bets(unit: str, bets: np.ndarray) -> str:
    if not bets.any():
        return "No cell made a bet. Run one of them with 'gayau backtest' to see why."
    if not bets[:, :-1].any():
        return f"No cell bet before the last {unit}, so there was nothing to choose from in time."
    return f"The cell that led before each {unit} found no bet in it."


def _cautions(laid: Grid, cells: pd.DataFrame, uncovered: int) -> Iterable[str]:
    if laid.refusals:
        yield f"The strategy refused {len(laid.refusals):,} of the cells. The first: {laid.refusals[0]}"
    if uncovered:
        yield f"Only races that every model forecasts are used, which leaves out {uncovered:,}."
    if closed := cells["closed"].max():
        yield f"Some cells could not bet in up to {counted(closed, 'race')} with no dividends for their pool."
