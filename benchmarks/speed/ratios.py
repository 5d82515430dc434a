"""Each piece of work as a ratio to a yardstick that is measured in turn with it."""

import shutil
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.speed import peer, races, value_bet
from benchmarks.speed.measure import gayau, in_turn, process, python, timed
from gayau.backtest.engine import replay
from gayau.backtest.tote import Tote
from gayau.data.store import Store
from gayau.data.tables import MULTI_RACE_POOLS
from gayau.model import catalogue
from gayau.model.base import deterministic
from gayau.model.training import trainer
from gayau.model.training.batches import Batches
from gayau.model.walk import build_inputs
from gayau.support.files.output import write_table

Row = list[str]
EV = ["backtest", "--strategy", "ev"]
GRID = ["--grid", "threshold=" + ",".join(str(n / 100) for n in range(20))]
GRID += ["--grid", "max_odds=" + ",".join(str(5 * n) for n in range(1, 11))]
KELLY = ["backtest", "--strategy", "kelly"]
FOUR_POOLS = ["--pool", "win,place,quinella,quinella_place", "--bankroll", "500000", "--rebate"]
TEN_FEATURES = """
def features(runners):
    return {str(back): runners.groupby("horse_id")["position"].shift(back) for back in range(1, 11)}
"""


def ratios(given: races.Given) -> Iterator[Row]:
    yield ["what", "seconds", "yardstick", "seconds", "ratio"]
    yield from _against_the_peer(given.work)
    yield from _against_pandas(given)
    yield from _against_one_backtest(given.home)
    yield from _against_singles(given.home)
    for folder in (given.history, *given.other_files):
        yield from _importing(folder, given.work / "empty")
    yield from _model(given)


def _row(what: str, ours: float, yardstick: str, theirs: float) -> Row:
    ratio = f"{ours / theirs:.2f} times as long" if ours > theirs else f"{theirs / ours:.1f} times as fast"
    return [what, f"{ours:.2f}", yardstick, f"{theirs:.2f}", ratio]


def _against(
    yardstick: str, theirs: Callable[[], float], ours: dict[str, Callable[[], float]], rounds: int = 3
) -> Iterator[Row]:
    measured, *times = in_turn(theirs, *ours.values(), rounds=rounds)
    return (_row(what, seconds, yardstick, measured) for what, seconds in zip(ours, times, strict=True))


def _command(home: Path, *arguments: object) -> Callable[[], float]:
    return lambda: gayau(home, *arguments).seconds


def _against_the_peer(work: Path) -> Iterator[Row]:
    for count, rounds in ((8_000, 5), (100_000, 2)):
        forecasts, wide = races.duel(count)

        def ours(forecasts=forecasts):
            return replay(Tote(forecasts), value_bet.ValueBet(), forecasts.races()).ledger

        ledger, theirs = ours(), peer.value_bets(wide).get_detailed_results()
        assert len(ledger) == (theirs["bt_stake"] > 0).sum(), "the two engines must make the same bets"
        assert abs((ledger["payout"] - ledger["stake"]).sum() - theirs["bt_profit"].sum()) < 0.01
        engine = {f"the engine with a user's strategy, {count:,} races": partial(timed, ours)}
        yield from _against("backtestbuddy", partial(timed, peer.value_bets, wide), engine, rounds)

    Store(work / "duel").write(forecasts.history)
    write_table(forecasts.frame(forecasts.races()).drop(columns="venue"), work / "duel.csv")
    write_table(wide, work / "wide.csv")
    whole = _command(
        work / "duel", "backtest", "--strategy", value_bet.__file__, "--forecasts", work / "duel.csv"
    )
    yield from _against(
        "its whole process",
        lambda: process(sys.executable, peer.__file__, work / "wide.csv").seconds,
        {f"the whole `backtest --forecasts`, {count:,} races": whole},
    )


def _against_pandas(given: races.Given) -> Iterator[Row]:
    home, (card, odds) = given.home, races.last_meeting(given.home)
    opened = f"day = api.RaceDay.open({str(card)!r}); day.predict({str(odds())!r})"
    (ideas := given.work / "ideas.py").write_text(TEN_FEATURES)
    commands = {
        "`--help`": _command(home, "--help"),
        "a repeat `backtest`": _command(home, *EV),
        **{
            f"a repeat `backtest`, {Store(other).rules().title}": _command(other, *EV)
            for other in map(given.copied, given.other_stores)
        },
        "`fit` with nothing to train": _command(home, "fit"),
        "`screen` of ten features": _command(home, "screen", "--features", ideas),
        "`predict` with new odds": lambda: gayau(home, "predict", card, "--odds-file", odds()).seconds,
        "new odds for an open `RaceDay`": lambda: (
            python(home, f"day.predict({str(odds())!r})", opened).seconds
        ),
    }
    yield from _against(
        "`import pandas`", lambda: process(sys.executable, "-c", "import pandas").seconds, commands, 5
    )


def _against_one_backtest(home: Path) -> Iterator[Row]:
    commands = {
        "`kelly` in Win": _command(home, *KELLY),
        "`kelly` in four pools with rebates, six seasons": _command(
            home, *KELLY, *FOUR_POOLS, "--from", "2018-09-01", "--to", "2024-08-31"
        ),
        "`ev` in Quinella": _command(home, *EV, "--pool", "quinella"),
        "`ev` in Quartet": _command(home, *EV, "--pool", "quartet"),
        "a sweep of 200 cells": _command(home, "sweep", "--strategy", "ev", *GRID),
    }
    yield from _against("`ev` in Win", _command(home, *EV), commands, rounds=2)


def multi_race(given: races.Given) -> Iterator[Row]:
    """Time the pools over several races, in the years for which the store has their dividends."""
    history = races.stored(given.home)
    first = history.days[history.dividends["race"][history.dividends["pool"] == "double"].min()]
    ev = partial(_command, given.home, *EV, "--from", first)
    yield ["what", "seconds", "yardstick", "seconds", "ratio"]
    yield from _against(
        "`ev` in Win", ev(), {f"`ev` in `{pool}`": ev("--pool", pool) for pool in MULTI_RACE_POOLS}
    )


def _against_singles(home: Path) -> Iterator[Row]:
    for pool in ("win", "quinella", "trio", "tierce", "first4", "quartet"):
        command = [*EV, "--pool", pool]
        chosen = {f"`ev` with three tickets in `{pool}`": _command(home, *command)}
        yield from _against("`--tickets all`", _command(home, *command, "--tickets", "all"), chosen, rounds=2)


def _reading(*files: Path) -> float:
    return timed(lambda: [pd.read_csv(file, low_memory=False).shape for file in files])


def _importing(folder: Path, empty: Path) -> Iterator[Row]:
    def fresh() -> Path:
        shutil.rmtree(empty, ignore_errors=True)
        return empty

    command, call, read = in_turn(
        lambda: gayau(fresh(), "data", "import", folder).seconds,
        lambda: python(fresh(), f"api.import_data({str(folder)!r})").seconds,
        partial(_reading, *folder.glob("*.csv*")),
        rounds=2,
    )
    circuit = Store(empty).rules().title
    yield _row(f"the whole `data import`, {circuit}", command, "`read_csv` of its files", read)
    yield _row(f"`import_data` in Python, {circuit}", call, "`read_csv` of its files", read)


def _model(given: races.Given) -> Iterator[Row]:
    history, model = races.stored(given.home), catalogue.recipe(catalogue.DEFAULT)
    features = partial(timed, model.features, history, pd.DataFrame(index=history.starters.index))
    reading = partial(_reading, *given.history.glob("runners.csv*"))
    yield from _against("`read_csv` of the runners", reading, {"all features": features}, rounds=2)

    inputs = build_inputs(model, history, board=None).take(history.sound.nonzero()[0][:4000])
    schedule = model.schedule(len(inputs.fields))

    def fit(loop) -> None:
        with deterministic():
            network = model.network(inputs)
            loop(network, model.loss, schedule, model.prepare(network, inputs))

    def bare(network, loss, schedule, train) -> None:
        batches = Batches(train, schedule.batch_size, shuffle=True)
        optimiser, rates = schedule.optimiser(network, schedule.epochs * len(batches))
        for _ in range(schedule.epochs):
            for batch in batches:
                optimiser.zero_grad()
                loss(network(batch), batch).backward()
                optimiser.step()
                rates.step()

    lightning = {"a fit through Lightning, 4,000 races": partial(timed, fit, trainer.train)}
    yield from _against("a bare PyTorch loop", partial(timed, fit, bare), lightning, rounds=2)
