"""The report of `data record`."""

from dataclasses import asdict

from gayau.api.recording import Recorded
from gayau.cli.reports.terminal import console, print_json
from gayau.support.messages import plural


def show(result: Recorded, json: bool) -> None:
    if json:
        print_json(asdict(result))
        return
    kept = f"{plural(result.boards, 'board')} of {plural(result.races, 'race')}"
    console.print(f"Kept for {result.day} at {result.venue}: {kept}.")
    for race_no in result.abandoned:
        console.print(f"Race {race_no} was abandoned.")
    console.print("'gayau data fetch' brings the results, and 'gayau backtest --at 2m' bets on these odds.")
