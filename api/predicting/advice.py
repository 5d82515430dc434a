"""From a meeting's tote to a prediction: which races may be bet on, their tickets, and the journal."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

import numpy as np
import pandas as pd

from gayau.api.journaling.advising import Advice
from gayau.api.predicting import card_checks, card_tables, frozen, timing
from gayau.api.predicting.meeting import Meeting
from gayau.api.predicting.ticket_book import TicketBook, race_keys
from gayau.api.strategies import strategy_name
from gayau.backtest.slip import on_slip
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.rules import Rules
from gayau.data.source import Source
from gayau.data.store.journal import PRICES, Ticket, Timing
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed
from gayau.support.words import counted

OFF = "The race is off"

_NO_RACE = "No race can be bet on just now."
_LATE = "Advice after the off is hindsight. The journal takes it only for a race that had none in time."
_UNRECORDED = (
    "A ticket with no number in the journal was struck out, or its race's earlier advice stands. "
    "If you place one, use 'gayau journal add'."
)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Displayed):
    source: Source
    """The card's days and races, and whether the history is simulated."""
    strategy: str
    rules: Rules
    warnings: list[str]
    races: pd.DataFrame
    """The card's races, each with its `model`, `off_time`, whether it is `priced` by a board and when that
    was `read_at`, whether it is `advised` on or already `off`, when `--at` `freezes` its tickets, its
    `scratched` numbers and a `note`."""
    runners: pd.DataFrame
    """The starters, with `probability`, `place_probability`, `fair_odds`, `odds`, `market`, `expected_odds`,
    the `expected_return` on 1 to win, the `stake` to win, all the `bets` that they head, and `reasons`."""
    bets: pd.DataFrame
    """Each combination's `ticket`, stake, expected `odds`, `probability` and `expected_return` on 1."""
    tickets: pd.DataFrame
    """What to place, in a slip's order: `selection`, `stake`, `expected_return`, the `low` and `high` of
    the likely closing odds, the odds to `pass_at` if there are any, and the number in the `journal`. A
    `frozen` ticket will not change, and has a `refund` on any scratched runner; an `addition` came after such
    tickets."""
    fixed: bool
    """Whether the probabilities stay as they are when the odds move."""
    no_bets: str | None
    """Why there are none."""
    as_of: datetime
    """By the circuit's clocks."""
    changes: list[str] = field(default_factory=list)
    """Changes of jockey since a live feed was first read."""


@dataclass(frozen=True)
class Closed:
    """What a live feed says must not be bet on, by the row of each race in the card."""

    races: Mapping[int, str] = field(default_factory=dict)
    """With the reason."""
    pools: Mapping[int, Collection[str]] = field(default_factory=dict)


def advice(
    meeting: Meeting, tote: Tote, chosen: np.ndarray, book: TicketBook, closed: Closed, now: datetime
) -> Prediction:
    """The prediction for the `chosen` rows of the card."""
    spec, forecasts = meeting.spec, tote.forecasts
    history, races = forecasts.history, meeting.races[chosen]
    if not history.fields.sizes[races].any():
        raise GayauError("Every runner is scratched, so there is nothing to predict.")
    table = card_tables.races(forecasts, races).set_axis(races)
    timings = pd.Series(timing.timings(meeting.stored.history, table, now), races)
    table = table.assign(off=timings != Timing.IN_TIME, freezes=timing.freezing_times(spec, history, races))

    warnings, standing = list(meeting.warnings), None
    try:
        standing = book.standing(set(table["date"].dt.date))
    except GayauError as error:
        warnings.append(f"Today's stakes in the journal are not counted. {error}")
    held = dict(zip(races.tolist(), book.frozen(table, standing, now), strict=True))
    judged = [
        _judged(meeting, forecasts, race, closed.races.get(row), len(held[race]), off)
        for row, race, off in zip(chosen.tolist(), races.tolist(), table["off"], strict=True)
    ]
    advised, notes = (np.array(each) for each in zip(*judged, strict=True))
    table = table.assign(advised=advised, note=notes)

    staked = book.staked_elsewhere(table[advised], standing or [], in_time=not table["off"].all())
    placed = frozen.bets(tote, {race: held[race] for race in races[~table["off"]]})
    ledger = frozen.further_bets(meeting, tote, races[advised], staked, placed)
    shut = {(meeting.races[row], pool) for row, pools in closed.pools.items() for pool in pools}
    ledger = ledger[
        np.array([bet not in shut for bet in zip(ledger["race"], ledger["pool"], strict=True)], bool)
    ]
    fixed = forecasts.fixed and not meeting.pipeline.takes_odds
    freezing = races[(table["freezes"] <= now) & ~table["off"]]
    # With fixed probabilities each combination has its own price to watch, which a box would hide.
    bets = card_tables.bets(
        tote, frozen.with_further(placed, on_slip(ledger, join=not fixed), freezing), fixed
    )
    tickets = card_tables.tickets(bets)

    entered = table[advised | table.index.isin(bets["race"])]
    try:
        tickets["journal"] = pd.array(book.enter(_entries(history, entered, timings, bets)), "Int64")
    except GayauError as error:
        warnings.append(f"These tickets are NOT in the journal. {error}")
    else:
        if book.journalled and entered["off"].any():
            warnings.append(_LATE)
        if book.journalled and tickets["journal"].isna().any():
            warnings.append(_UNRECORDED)
    running = bets[bets["refund"] == 0]
    return Prediction(
        source=replace(Source.of(history, races), left_out={}),
        strategy=strategy_name(spec.strategy),
        rules=tote.rules,
        warnings=warnings,
        races=table.reset_index(drop=True),
        runners=card_tables.runners(tote, races, meeting.pipeline.reasons(forecasts), meeting.form, running),
        bets=bets.drop(columns=["race", "runner", "preoff"]),
        tickets=tickets,
        fixed=fixed,
        no_bets=None if len(bets) else spec.staked().why_no_bets() if advised.any() else _NO_RACE,
        as_of=now,
    )


def _judged(
    meeting: Meeting, forecasts: Forecasts, race: int, obstacle: str | None, held: int, off: bool
) -> tuple[bool, str]:
    """Whether a race with so many frozen tickets can be bet on, and a note on it."""
    obstacle = obstacle or (None if meeting.selected[race] else "--where leaves it out")
    if held and (obstacle or off):
        return False, f"{obstacle or OFF}, so no bets beyond its {counted(held, 'ticket')}."
    if obstacle:
        return False, f"{obstacle}, so no bets."
    return card_checks.bettable(forecasts, meeting.pipeline, race)


def _entries(history: History, races: pd.DataFrame, timings: pd.Series, bets: pd.DataFrame) -> list[Advice]:
    """The advice on each of the races, which are labelled by their rows in the history."""
    entries = []
    for key, race in zip(race_keys(races), races.itertuples(), strict=True):
        off_time = None if race.off or pd.isna(race.off_time) else race.off_time.to_pydatetime()
        tickets: dict[int, Ticket] = {}
        for bet in bets[bets["race"] == race.Index].itertuples():
            if bet.ticket not in tickets:
                state = {"off_time": off_time, "frozen": bet.frozen, "addition": bet.addition}
                tickets[bet.ticket] = Ticket(key, bet.pool, bet.selection, {}, **state)
            tickets[bet.ticket].bets[bet.combination] = [getattr(bet, name) for name in ("stake", *PRICES)]
        horses = horses_in(history, race.Index)
        entries.append(Advice(key, list(tickets.values()), horses, race.priced, Timing(timings[race.Index])))
    return entries
