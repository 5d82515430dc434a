"""Every command and its Python call, on races of several sizes and shapes."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import races
from benchmarks.speed.measure import Cost, gayau, python
from gayau.data.tables import AFTER_THE_OFF, Tables
from gayau.support.output import write_table


def commands(history: Path, work: Path) -> Iterator[list[str]]:
    home = races.real_home(history, work)
    real = races.stored(home)
    start = real.races["date"][real.races["season"] == real.races["season"].max()].min()
    season = Tables.of(**{name: frame[frame["date"] >= start] for name, frame in real.tables()})
    costs = {
        "one season": _all(races.written(season, work / "season-files"), work / "season"),
        "the whole history": _all(history, home),
        "3,000 awkward races": _all(
            races.written(races.awkward(3000), work / "awkward-files"), work / "awkward"
        ),
    }
    yield ["command", *costs]
    for rows in zip(*costs.values(), strict=True):
        yield [f"`{rows[0][0]}`", *(cell for _, cell in rows)]


def _all(files: Path, home: Path) -> Iterator[tuple[str, str]]:
    scratch = home.with_name("scratch")

    def both(command: str, call: str, *arguments: object, fresh: bool = False) -> tuple[str, str]:
        costs = []
        for run in (lambda at: gayau(at, *command.split(), *arguments), lambda at: python(at, call)):
            shutil.rmtree(scratch, ignore_errors=True)
            costs.append(run(scratch if fresh else home))
        return command, _cell(*costs)

    yield both("data import", f"api.import_data({str(files)!r})", files, fresh=True)
    gayau(home, "data", "import", files)
    yield both("data info", "api.info()")
    yield both("data check", "api.check()")
    yield both("data export", f"api.export({str(scratch)!r})", scratch)
    yield "fit --refit", _cell(gayau(home, "fit", "--refit"))
    yield both("fit", "api.fit()")
    yield both("backtest --strategy ev", "api.backtest('ev')")
    yield both("backtest --strategy kelly", "api.backtest('kelly')")
    yield both("evaluate", "api.evaluate()")
    thresholds = [0, 0.05, 0.1, 0.15]
    grid = "threshold=" + ",".join(map(str, thresholds))
    yield both("sweep --strategy ev", f"api.sweep('ev', dict(threshold={thresholds}))", "--grid", grid)
    yield both("audit", "api.audit()")
    card = _last_meeting_as_a_card(home)
    yield both("predict", f"api.predict({str(card)!r})", card)


def _cell(command: Cost, call: Cost | None = None) -> str:
    return f"{command.seconds:.1f} s{f' ({call.seconds:.1f} s)' if call else ''}, {command.megabytes:,.0f} MB"


def _last_meeting_as_a_card(home: Path) -> Path:
    history = races.stored(home)
    card = history.keyed(history.starters).merge(history.tables().races)
    card = card[card["date"] == card["date"].max()].drop(columns=[*AFTER_THE_OFF, "preoff_odds"])
    write_table(card.rename(columns={"win_odds": "odds"}), home.with_name("card.csv"))
    return home.with_name("card.csv")
