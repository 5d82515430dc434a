"""Wall time and peak memory of a process with its workers, or of one call."""

import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

GAYAU = str(Path(sys.executable).with_name("gayau"))


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def gayau(home: Path, *arguments: object) -> Cost:
    return process(GAYAU, *arguments, home=home)


def python(home: Path | None, call: str, setup: str = "") -> Cost:
    """One call in a fresh interpreter that has pandas loaded, as a notebook would."""
    script = f"import time, pandas\nfrom gayau import api\n{setup}\nstart = time.perf_counter()\n{call}\n"
    cost = process(sys.executable, "-c", script + "print(time.perf_counter() - start)", home=home)
    return cost._replace(seconds=float(cost.output.split()[-1]))


def timed(call: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    call(*arguments)
    return time.perf_counter() - start


def in_turn(*timers: Callable[[], float], rounds: int) -> list[float]:
    """The least that each gives when they take turns, so that a slow spell falls on all alike."""
    return [min(times) for times in zip(*([timer() for timer in timers] for _ in range(rounds)), strict=True)]


def process(*command: object, home: Path | None = None) -> Cost:
    # An installed package has its bytecode, so a checkout must be allowed to keep its own.
    environment = os.environ | {
        "GAYAU_HOME": str(home or ""),
        "GAYAU_STORE": "",
        "PYTHONDONTWRITEBYTECODE": "",
    }
    peak, finished = 0, threading.Event()

    def watch(root: psutil.Process) -> None:
        nonlocal peak
        while not finished.wait(0.1):
            with suppress(psutil.Error):
                peak = max(
                    peak, sum(each.memory_info().rss for each in [root, *root.children(recursive=True)])
                )

    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        running = psutil.Popen(
            list(map(str, command)), env=environment, stdout=output, stderr=subprocess.PIPE, text=True
        )
        threading.Thread(target=watch, args=(running,), daemon=True).start()
        errors = running.communicate()[1]
        seconds = time.perf_counter() - start
        finished.set()
        if running.returncode:
            raise RuntimeError(f"{command} failed:\n{errors}")
        output.seek(0)
        return Cost(seconds, peak / 1e6, output.read())
