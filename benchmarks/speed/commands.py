"""Every command and its Python call, on races of several sizes and shapes."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import races
from benchmarks.speed.measure import Cost, gayau, python
from gayau.data.tables import Tables


def commands(given: races.Given) -> Iterator[list[str]]:
    real, work = races.stored(given.home), given.work
    start = real.races["date"][real.races["season"] == real.races["season"].max()].min()
    season = Tables.of(**{name: frame[frame["date"] >= start] for name, frame in real.tables()})
    costs = {
        "one season": _all(races.written(season, work / "season-files"), work / "season"),
        "the whole history": _all(given.history, given.home),
        "3,000 awkward races": _all(
            races.written(races.awkward(3000), work / "awkward-files"), work / "awkward"
        ),
    }
    yield ["command", *costs]
    for rows in zip(*costs.values(), strict=True):
        yield [rows[0][0], *(cell for _, cell in rows)]


def _all(files: Path, home: Path) -> Iterator[tuple[str, str]]:
    scratch = home.with_name("scratch")

    def both(command: str, call: str, *arguments: object, fresh: bool = False) -> tuple[str, str]:
        costs = []
        for run in (lambda at: gayau(at, *command.split(), *arguments), lambda at: python(at, call)):
            shutil.rmtree(scratch, ignore_errors=True)
            costs.append(run(scratch if fresh else home))
        return f"`{command}`", _cell(*costs)

    yield both("data import", f"api.import_data({str(files)!r})", files, fresh=True)
    if not home.exists():
        shutil.copytree(scratch, home)
        gayau(home, "fit")
    yield "`data undo`", _cell(gayau(scratch, "data", "undo"))
    yield both("data info", "api.info()")
    yield both("data check", "api.check()")
    yield both("data export", f"api.export({str(scratch)!r})", scratch)
    yield both("fit", "api.fit()")
    yield both("features", "api.features()")
    yield both("evaluate", "api.evaluate()")
    yield both("backtest --strategy ev", "api.backtest('ev')")
    yield both("backtest --strategy kelly", "api.backtest('kelly')")
    thresholds = [0, 0.05, 0.1, 0.15]
    grid = "threshold=" + ",".join(map(str, thresholds))
    yield both("sweep --strategy ev", f"api.sweep('ev', dict(threshold={thresholds}))", "--grid", grid)
    yield both("runs", "api.runs()")
    yield both("compare", "api.compare('market', 'ensemble')", "market", "ensemble")
    yield both("audit", "api.audit()")
    card, odds = races.last_meeting(home)
    yield "`predict`, the first time", _cell(gayau(home, "predict", card, "--odds-file", odds()))
    yield both(
        "predict", f"api.predict({str(card)!r}, odds_file={str(odds())!r})", card, "--odds-file", odds()
    )
    last = races.stored(home).races.iloc[-1]
    gayau(home, "journal", "add", last["date"].date(), last["race_no"], "win", 1, 100)
    yield both("journal", "api.journal()")


def _cell(command: Cost, call: Cost | None = None) -> str:
    return f"{command.seconds:.1f} s{f' ({call.seconds:.1f} s)' if call else ''}, {command.megabytes:,.0f} MB"
