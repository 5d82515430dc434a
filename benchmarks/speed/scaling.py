"""One pass of each stage on a simulation the size of the real history, and on ten times that."""

import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import races
from benchmarks.speed.measure import Cost, gayau, python

_FEATURES = """
from gayau.research.stored_races import open_races
from gayau.model.catalogue import recipe
history, model = open_races().history, recipe("ensemble")
"""


def scaling(given: races.Given) -> Iterator[list[str]]:
    count = len(races.stored(given.home).races)
    yield ["stage", f"{count:,} races", f"{10 * count:,} races", "time", "memory"]
    sizes = (_stages(size, given.work / f"simulation-{size}") for size in (count, 10 * count))
    for (stage, small), (_, large) in zip(*sizes, strict=True):
        cells = [f"{cost.seconds:.1f} s, {cost.megabytes:,.0f} MB" for cost in (small, large)]
        yield [
            stage,
            *cells,
            f"{large.seconds / small.seconds:.1f}",
            f"{large.megabytes / small.megabytes:.1f}",
        ]


def _stages(count: int, folder: Path) -> Iterator[tuple[str, Cost]]:
    shutil.rmtree(folder, ignore_errors=True)
    home, files, forecasts = folder / "home", folder / "files", folder / "forecasts.csv"
    yield "`data simulate`", gayau(home, "data", "simulate", files, "--races", count)
    yield "`data import`", gayau(home, "data", "import", files)
    yield "`data check`", gayau(home, "data", "check")
    yield "`data export`", gayau(home, "data", "export", files)
    call = "model.features(history, pandas.DataFrame(index=history.starters.index))"
    yield "features", python(home, call, _FEATURES)
    yield "`fit` for one epoch", gayau(home, "fit", "--set", "epochs=1")
    yield "`evaluate`", gayau(home, "evaluate", "--model", "market", "--export", forecasts)
    top_pick = ["--strategy", "top-pick", "--forecasts", forecasts]
    yield "`backtest`", gayau(home, "backtest", *top_pick)
    yield "`backtest` in quinella", gayau(home, "backtest", *top_pick, "--pool", "quinella")
    yield "`sweep`", gayau(home, "sweep", *top_pick, "--grid", "stake=10,100")
    yield "`audit` at one cut", gayau(home, "audit", *top_pick, "--cuts", 1)
