"""python -m benchmarks.speed HISTORY [targets] [commands] [scaling]

HISTORY is a folder with the real races, runners and dividends as .csv.gz files. Prints Markdown tables.
"""

import argparse
import tempfile
from pathlib import Path

from benchmarks.speed.commands import commands
from benchmarks.speed.scaling import scaling
from benchmarks.speed.targets import targets

PARTS = {"targets": targets, "commands": commands, "scaling": scaling}

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("history", type=Path)
parser.add_argument("parts", nargs="*", default=list(PARTS))
parser.add_argument("--work", type=Path, help="a folder that keeps stores and fits between runs")
arguments = parser.parse_args()

with tempfile.TemporaryDirectory() as scratch:
    work = (arguments.work or Path(scratch)).resolve()
    work.mkdir(exist_ok=True)
    for part in arguments.parts:
        print(f"\n## {part}\n")
        for index, row in enumerate(PARTS[part](arguments.history.resolve(), work)):
            print("|", " | ".join(row), "|", flush=True)
            if index == 0:
                print("|---" * len(row) + "|")
