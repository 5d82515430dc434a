"""Prints Markdown tables of timings. docs/benchmarks.md has the method."""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed.commands import commands
from benchmarks.speed.races import Given
from benchmarks.speed.ratios import multi_race, ratios
from benchmarks.speed.recordings import recordings
from benchmarks.speed.scaling import scaling

PARTS = {
    "ratios": ratios,
    "commands": commands,
    "scaling": scaling,
    "recordings": recordings,
    "multi-race": multi_race,
}

parser = argparse.ArgumentParser("python -m benchmarks.speed", description=__doc__)
parser.add_argument("history", type=Path, help="a folder of Hong Kong's tables, as CSV files")
parser.add_argument("--part", choices=PARTS, action="append", help="repeatable; by default, ratios")
parser.add_argument(
    "--fitted", type=Path, metavar="STORE", help="a fitted store of it, to copy in place of a fit"
)
for option, value, what in (
    ("--also-import", "FOLDER", "another circuit's CSV files, to time their import"),
    ("--also-backtest", "STORE", "another circuit's fitted store, to time a backtest of a copy"),
):
    parser.add_argument(option, type=Path, metavar=value, action="append", default=[], help=what)
asked = parser.parse_args()

with tempfile.TemporaryDirectory() as work:
    given = Given(asked.history, asked.fitted, asked.also_import, asked.also_backtest, Path(work))
    for part in asked.part or ["ratios"]:
        print(f"\n## {part}\n")
        for index, row in enumerate(PARTS[part](given)):
            print("|", " | ".join(row), "|", flush=True)
            if index == 0:
                print("|---" * len(row) + "|")
