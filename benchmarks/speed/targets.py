"""Each speed target, as a ratio to a yardstick measured in the same run."""

import shutil
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pandas as pd

from benchmarks.speed import peer, races, value_bet
from benchmarks.speed.measure import gayau, in_turn, process, python, timed
from gayau.backtest.engine import replay
from gayau.backtest.tote import Tote
from gayau.data.store import Store
from gayau.model import catalogue
from gayau.model.base import repeatable
from gayau.model.training import trainer
from gayau.model.training.batches import Batches
from gayau.model.walk import assemble
from gayau.support.output import write_table

Row = list[str]
GRID = ["--grid", "threshold=" + ",".join(str(n / 100) for n in range(20))]
GRID += ["--grid", "max_odds=" + ",".join(str(5 * n) for n in range(1, 11))]


def targets(history: Path, work: Path) -> Iterator[Row]:
    yield ["what", "seconds", "yardstick", "seconds", "ratio", "target"]
    yield from _against_the_peer(work)
    home = races.real_home(history, work)
    yield from _commands(home)
    yield from _importing(history, work / "empty")
    yield from _model(history, home)


def _faster(what: str, ours: float, yardstick: str, theirs: float, target: float) -> Row:
    return [
        what,
        f"{ours:.2f}",
        yardstick,
        f"{theirs:.2f}",
        f"{theirs / ours:.1f} times as fast",
        f"{target:g}",
    ]


def _within(what: str, ours: float, yardstick: str, theirs: float, target: float) -> Row:
    return [
        what,
        f"{ours:.2f}",
        yardstick,
        f"{theirs:.2f}",
        f"{ours / theirs:.2f} times as long",
        f"{target:g}",
    ]


def _against_the_peer(work: Path) -> Iterator[Row]:
    for count in (8_000, 100_000):
        forecasts, wide = races.duel(count)

        def ours(forecasts=forecasts):
            return replay(Tote(forecasts), value_bet.ValueBet(), forecasts.races()).ledger

        ledger, theirs = ours(), peer.value_bets(wide).get_detailed_results()
        assert len(ledger) == (theirs["bt_stake"] > 0).sum(), "the two engines must make the same bets"
        assert abs((ledger["payout"] - ledger["stake"]).sum() - theirs["bt_profit"].sum()) < 0.01
        what = f"the engine with a user's strategy, {count:,} races"
        engine, other = in_turn(partial(timed, ours), partial(timed, peer.value_bets, wide))
        yield _faster(what, engine, "backtestbuddy", other, 6)

    Store(work / "duel").write(forecasts.history)
    write_table(forecasts.frame(forecasts.races()).drop(columns="venue"), work / "duel.csv")
    write_table(wide, work / "wide.csv")
    command = ["backtest", "--strategy", value_bet.__file__, "--forecasts", work / "duel.csv"]
    whole, theirs = in_turn(
        lambda: gayau(work / "duel", *command).seconds,
        lambda: process(sys.executable, peer.__file__, work / "wide.csv").seconds,
    )
    yield _faster("the whole `backtest --forecasts`, 100,000 races", whole, "its whole process", theirs, 3)


def _commands(home: Path) -> Iterator[Row]:
    ev = ["backtest", "--strategy", "ev"]
    gayau(home, *ev)
    pandas, win, helping = in_turn(
        lambda: process(sys.executable, "-c", "import pandas").seconds,
        lambda: gayau(home, *ev).seconds,
        lambda: gayau(home, "--help").seconds,
        rounds=7,
    )
    yield _within("a repeat `backtest`", win, "`import pandas`", pandas, 3)
    yield _within("`--help`", helping, "`import pandas`", pandas, 0.5)
    for pool, target in (("quinella", 3), ("quartet", 50)):
        yield _within(f"`ev` in {pool}", gayau(home, *ev, "--pool", pool).seconds, "`ev` in win", win, target)
    sweep = gayau(home, "sweep", "--strategy", "ev", *GRID).seconds
    yield _within("a sweep of 200 cells", sweep, "one `backtest`", win, 30)


def _reading(file: Path) -> float:
    return timed(lambda: pd.read_csv(file, low_memory=False))


def _importing(history: Path, empty: Path) -> Iterator[Row]:
    def fresh() -> Path:
        shutil.rmtree(empty, ignore_errors=True)
        return empty

    command, call, read = in_turn(
        lambda: gayau(fresh(), "data", "import", history).seconds,
        lambda: python(fresh(), f"api.import_data({str(history)!r})").seconds,
        lambda: sum(map(_reading, history.glob("*.csv.gz"))),
    )
    yield _within("`import_data` in Python", call, "`read_csv` of its files", read, 4)
    yield _within("the whole `data import`", command, "`read_csv` of its files", read, 4)


def _model(folder: Path, home: Path) -> Iterator[Row]:
    history, model = races.stored(home), catalogue.recipe(catalogue.DEFAULT)
    features, reading = in_turn(
        partial(timed, model.features, history, pd.DataFrame(index=history.starters.index)),
        partial(_reading, folder / "runners.csv.gz"),
    )
    yield _within("all features", features, "`read_csv` of the runners", reading, 5)

    inputs = assemble(model, history, history.board()).take(history.sound.nonzero()[0][:4000])
    schedule = model.schedule(len(inputs.fields))

    def fit(loop) -> None:
        with repeatable():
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

    lightning, loop = in_turn(partial(timed, fit, trainer.train), partial(timed, fit, bare))
    yield _within("a fit through Lightning, 4,000 races", lightning, "a bare PyTorch loop", loop, 1.25)
