"""The report of `predict`: warnings, then each race, then the bets."""

from collections.abc import Iterable
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from gayau.api.predicting.race_day import Prediction
from gayau.api.vocabulary import RACE_KEY
from gayau.cli.reports.figures import figure, money, percent
from gayau.cli.reports.files import Files
from gayau.cli.reports.terminal import console, print_json, table, title, warn
from gayau.support.errors import GayauError
from gayau.support.words import counted

_MOST_BETS_SHOWN = 60


def show(result: Prediction) -> None:
    source = result.source
    days = f"{source.first}" + (f" to {source.last}" if source.last != source.first else "")
    title(f"Card of {days}: {result.strategy}, from {source.label}")
    warn(result.warnings)
    runners = result.runners.groupby(RACE_KEY)
    for race in result.races.itertuples():
        console.print()
        key = race.date, race.race_no, race.venue
        _race(race, runners.get_group(key) if key in runners.groups else result.runners[:0], result)
    console.print()
    _bets(result)


def show_json(result: Prediction) -> None:
    def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
        return frame.assign(date=[day.date() for day in frame["date"]]).to_dict("records")

    print_json(
        {
            **{name: value for name, value in asdict(result.source).items() if name != "left_out"},
            "strategy": result.strategy,
            "warnings": result.warnings,
            "races": records(result.races),
            "runners": records(result.runners),
            "bets": records(result.bets),
            "staked": float(result.bets["stake"].sum()),
            "no_bets": result.no_bets,
        }
    )


def follow(results: Iterable[Prediction | GayauError], odds_file: Path, files: Files) -> None:
    """Redraw for each result. While the file cannot be read, no earlier advice stays on the screen."""
    for result in results:
        # One write, so that the screen does not flicker.
        with console:
            console.clear()
            if isinstance(result, GayauError):
                warn([str(result)])
            else:
                show(result)
            console.print(f"\nAs of {datetime.now():%H:%M:%S}. Save {odds_file} to redraw; Ctrl-C stops.\n")
        if isinstance(result, Prediction):
            files.write(result, result.runners)


def _race(race: Any, runners: pd.DataFrame, result: Prediction) -> None:
    distance = f"{race.distance:.0f} m" if race.distance > 0 else None
    details = ", ".join(filter(None, map(_text, (race.race_class, distance, race.surface, race.going))))
    title(f"{_name(race, result)}{': ' if details else ''}{details} ({race.model})")
    if race.note:
        console.print(race.note, style="yellow")
    headings = ["no.", "horse", "win", "place", "fair", "odds", "market", "return", "stake"]
    shown = len(headings) if race.priced else headings.index("odds") + runners["odds"].notna().any()
    ranked = runners.sort_values("probability", ascending=False, kind="stable")
    console.print(table(headings[:shown], (_row(runner)[:shown] for runner in ranked.itertuples()), left=2))
    if race.scratched:
        console.print(f"Scratched: {', '.join(map(str, race.scratched))}.")
    picks = ranked[(ranked["stake"] > 0) | ranked.index.isin(ranked.index[:1])]
    for pick in picks[picks["reasons"] != ""].itertuples():
        console.print(f"Why no. {pick.number}: {pick.reasons}.")


def _row(runner: Any) -> list[str]:
    return [
        str(runner.number),
        _text(runner.horse),
        percent(runner.probability),
        percent(runner.place_probability),
        figure(runner.fair_odds, ".1f"),
        figure(runner.odds, "g"),
        percent(runner.market),
        percent(runner.expected_return, signed=True),
        money(runner.stake) if runner.stake else "",
    ]


def _bets(result: Prediction) -> None:
    bets = result.bets
    if result.no_bets:
        console.print(f"No bets. {result.no_bets}")
        return
    title(f"{counted(len(bets), 'bet')}, {money(bets['stake'].sum())} in all")
    rows = (
        [
            _name(bet, result),
            bet.pool,
            bet.combination,
            figure(bet.probability, ".2%"),
            figure(bet.odds, ",.1f"),
            percent(bet.expected_return, signed=True),
            money(bet.stake),
        ]
        for bet in bets.head(_MOST_BETS_SHOWN).itertuples()
    )
    console.print(table(["race", "pool", "on", "chance", "pays", "return", "stake"], rows, left=3))
    if len(bets) > _MOST_BETS_SHOWN:
        console.print(f"And {len(bets) - _MOST_BETS_SHOWN:,} more, which --export and --json list.")
    console.print("'pays' is the return on $1 to expect, after late money and your own stake.")


def _name(race: Any, result: Prediction) -> str:
    """The race's number, with its day if the card has several."""
    day = f"{race.date:%m-%d} " if result.source.first != result.source.last else ""
    return f"{day}{race.venue} race {race.race_no}" if race.venue else f"{day}Race {race.race_no}"


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
