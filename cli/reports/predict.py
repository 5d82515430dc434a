"""The report of `predict`: warnings, then each race, then the tickets to place.

It is printed line by line and not as a `Report`, whose tables would slow down every redraw.
"""

from collections.abc import Callable, Iterable, Sequence
from datetime import datetime, timedelta
from itertools import starmap
from typing import Any

import pandas as pd
from rich.cells import cell_len

from gayau.api.predicting import Prediction
from gayau.api.results import RACE_KEY, local_name
from gayau.cli.reports import slip
from gayau.cli.reports.figures import figure, percent
from gayau.cli.reports.terminal import console, title, warn
from gayau.support.errors import GayauError

_LONGEST_COUNTDOWN = timedelta(days=1)
"""A time further from now than this belongs to another day's card, and gets no countdown."""
_LEGEND = (
    "Win and place are chances. Fair odds would break even; likely is what a win should pay once betting "
    "closes; return is the profit to expect of a Win bet."
)


def show(result: Prediction, form: bool = False) -> None:
    source = result.source
    days = f"{source.first}" + (f" to {source.last}" if source.last != source.first else "")
    title(f"Card of {days}: {result.strategy} with {result.races['model'].iloc[0]}, from {source.label}")
    warn(result.warnings)
    runners: dict[tuple, list[Any]] = {}
    for runner in result.runners.sort_values("probability", ascending=False, kind="stable").itertuples():
        runners.setdefault(tuple(getattr(runner, name) for name in RACE_KEY), []).append(runner)
    for race in result.races.itertuples():
        console.print()
        _show_race(race, runners.get(tuple(getattr(race, name) for name in RACE_KEY), []), result, form)
    console.print(f"\n{_LEGEND}", style="dim")
    for change in result.changes:
        console.print(change, style="yellow")
    console.print()
    slip.show_advice(result)


def figures(result: Prediction) -> dict[str, Any]:
    return {
        **{name: value for name, value in vars(result.source).items() if name != "left_out"},
        "strategy": result.strategy,
        "as_of": result.as_of.replace(microsecond=0),
        "warnings": result.warnings,
        "changes": result.changes,
        **{name: slip.with_days(getattr(result, name)) for name in ("races", "runners", "bets", "tickets")},
        "staked": round(float(result.bets["stake"].sum()), 2),
        "no_bets": result.no_bets,
    }


def follow(
    results: Iterable[Prediction | GayauError], hint: str, export: Callable[[pd.DataFrame], None], form: bool
) -> None:
    """Redraw for each result. While there is none, no earlier advice stays on the screen or in the export."""
    exported = None
    for result in results:
        errors = [str(result)] if isinstance(result, GayauError) else []
        exported = result.runners if isinstance(result, Prediction) else exported
        if exported is not None:
            try:
                export(exported[:0] if errors else exported)
            except GayauError as error:
                errors.append(f"{error} The next redraw will try again.")
        # One write, so that the screen does not flicker.
        with console:
            console.clear()
            if isinstance(result, Prediction):
                show(result, form)
            warn(errors)
            # An error carries no time, and this computer's clock may be in another zone than the circuit's.
            when = f"{result.as_of:%H:%M:%S}" if isinstance(result, Prediction) else "now"
            console.print(f"\nAs of {when}. {hint}\n")


def _show_race(race: Any, runners: list[Any], result: Prediction, form: bool) -> None:
    distance = f"{race.distance:.0f} m" if race.distance > 0 else None
    details = ", ".join(filter(None, map(_text, (race.race_class, distance, race.surface, race.going))))
    day = f"{race.date:%m-%d} " if result.source.first != result.source.last else ""
    name = f"{race.venue} race {race.race_no}" if race.venue else f"Race {race.race_no}"
    title(f"{day}{name}: {details}" if details else f"{day}{name}")
    if times := _describe_times(race, result.as_of):
        console.print(times)
    if race.opens:
        pools = (f"{local_name(pool, result.rules)} {legs}" for pool, legs in race.opens.items())
        console.print(f"First leg of: {', '.join(pools)}.", style="dim")
    if race.note:
        console.print(race.note, style="yellow")
    headings = ["no.", "br.", "horse", "win", "place", "fair", "odds", "likely", "return", "stake"]
    cells = [headings, *(_runner_row(runner, result) for runner in runners)]
    # A circuit without brackets or a Place pool, or a race without a board, has no use for the column.
    columns = [column for column in zip(*cells, strict=True) if set(column[1:]) != {"-"}]
    _print_grid(zip(*columns, strict=True), left=[column[0] for column in columns].index("horse") + 1)
    if race.scratched:
        console.print(f"Scratched: {', '.join(map(str, race.scratched))}.")
    for pick in runners:
        if pick.reasons and (pick.stake or pick is runners[0]):
            console.print(f"Why no. {pick.number}: {pick.reasons}.")
    if form:
        rows = (
            [
                str(runner.number),
                _text(runner.jockey),
                runner.last_runs or "-",
                *(figure(value, ".0f") for value in (runner.draw, runner.rating, runner.age)),
            ]
            for runner in runners
        )
        _print_grid([["no.", "jockey", "last runs, latest first", "draw", "rating", "age"], *rows], left=3)


def _print_grid(rows: Iterable[Sequence[str]], left: int) -> None:
    """Print a table whose cells never wrap. Rich's tables would add 0.1 s to a redraw of 0.15 s."""
    cells = list(rows)
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]

    def padded(column: int, cell: str) -> str:
        spaces = " " * (widths[column] - cell_len(cell))
        return cell + spaces if column < left else spaces + cell

    head, *lines = ("  ".join(starmap(padded, enumerate(row))).rstrip() for row in cells)
    console.out(head, style="bold")
    console.out("─" * cell_len(head), *lines, sep="\n")


def _describe_times(race: Any, now: datetime) -> str:
    """Describe the time to the off and the age of the odds, where they are known."""
    sentences = []
    if pd.notna(race.off_time):
        to_go = race.off_time - now
        span = f", in {_duration(to_go)}" if to_go > timedelta(0) else f", {_duration(-to_go)} ago"
        sentences.append(f"Off at {race.off_time:%H:%M}{span if abs(to_go) < _LONGEST_COUNTDOWN else ''}.")
    if race.freezes > now:
        sentences.append(f"Advice is final from {race.freezes:%H:%M}.")
    if pd.notna(race.read_at):
        age = max(now - race.read_at, timedelta(0))
        how_old = f", {_duration(age)} old" if age < _LONGEST_COUNTDOWN else ""
        sentences.append(f"Odds of {race.read_at:%H:%M:%S}{how_old}.")
    return " ".join(sentences)


def _duration(time: timedelta) -> str:
    minutes, seconds = divmod(int(time.total_seconds()), 60)
    if minutes >= 60:
        return f"{minutes // 60} h {minutes % 60} min"
    return f"{minutes} min {seconds} s" if minutes else f"{seconds} s"


def _runner_row(runner: Any, result: Prediction) -> list[str]:
    return [
        str(runner.number),
        figure(runner.bracket, ".0f"),
        _text(runner.horse),
        percent(runner.probability),
        percent(runner.place_probability),
        figure(runner.fair_odds, ".1f"),
        figure(runner.odds, ".3g"),
        figure(runner.expected_odds, ".1f"),
        percent(runner.expected_return, signed=True),
        result.rules.money(runner.stake) if runner.stake else "",
    ]


def _text(value: object) -> str:
    return value if isinstance(value, str) else ""
