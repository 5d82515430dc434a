"""From a meeting's tote to a prediction: which races may be bet on, their tickets, and the journal."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.slip import on_slip
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.rules import Rules
from gayau.data.source import Source
from gayau.data.store.journal import PRICES, Advice, Race, Ticket, Timing
from gayau.raceday import card_checks, card_tables, frozen, timing
from gayau.raceday.journal.matching import race_keys
from gayau.raceday.meeting import Meeting
from gayau.raceday.ticket_book import TicketBook
from gayau.research.strategies import strategy_name
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed
from gayau.support.words import counted

_SHORTLY = timedelta(minutes=5)
"""Advice so near its cut-off may have been placed as final. Earlier advice is only a first look."""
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
    """What must not be bet on, by the row of each race in the card."""

    races: Mapping[int, str] = field(default_factory=dict)
    """With the reason."""
    pools: Mapping[int, Collection[str]] = field(default_factory=dict)
    ended: Collection[int] = ()
    """The races that are closed for good or abandoned, whose frozen tickets are no longer shown."""
    once_off: bool = False
    """Whether races that are off get no bets while others are still to come."""


def advice(
    meeting: Meeting, tote: Tote, chosen: np.ndarray, book: TicketBook, closed: Closed, now: datetime
) -> Prediction:
    """The prediction for the `chosen` rows of the card."""
    spec, forecasts = meeting.spec, tote.forecasts
    history, races = forecasts.history, meeting.races[chosen]
    if not history.fields.sizes[races].any():
        raise GayauError("Every runner is scratched, so there is nothing to predict.")
    table = _races(meeting, forecasts, chosen, closed, now)

    warnings, standing, keyed = list(meeting.warnings), None, table
    try:
        standing, keyed = book.standing(set(table["date"].dt.date)), book.as_recorded(table, history)
    except GayauError as error:
        warnings.append(f"Today's stakes in the journal are not counted. {error}")
    held = {}
    for row, latest in zip(table.itertuples(), book.latest(keyed, standing), strict=True):
        held[row.Index] = own = frozen.among(latest, now, row, history)
        if row.advised and (obstacle := frozen.obstacle(own, row)):
            note = f"{obstacle}, so no bets beyond its {counted(len(own), 'ticket')}."
            table.loc[row.Index, ["advised", "note"]] = False, note
    advised, ended = table["advised"].to_numpy(), table["off"] | np.isin(chosen, list(closed.ended))

    staked = book.staked_elsewhere(keyed[advised], standing or [], in_time=not table["off"].all())
    placed = frozen.bets(tote, {race: held[race] for race in races[~ended]})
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

    entered = keyed[advised | table.index.isin(bets["race"])]
    entries = [
        _entry(history, key, row, bets[bets["race"] == row.Index], held[row.Index], now)
        for key, row in zip(race_keys(entered), entered.itertuples(), strict=True)
    ]
    try:
        tickets["journal"] = pd.array(book.enter(entries), "Int64")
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
        races=table.drop(columns="timing").reset_index(drop=True),
        runners=card_tables.runners(tote, races, meeting.pipeline.reasons(forecasts), meeting.form, running),
        bets=bets.drop(columns=["race", "runner", "preoff"]),
        tickets=tickets,
        fixed=fixed,
        no_bets=None if len(bets) else spec.staked().why_no_bets() if advised.any() else _NO_RACE,
        as_of=now,
    )


def _races(
    meeting: Meeting, forecasts: Forecasts, chosen: np.ndarray, closed: Closed, now: datetime
) -> pd.DataFrame:
    """A prediction's races with the `timing` of advice on them, labelled by their rows in the history."""
    races, stored = meeting.races[chosen], meeting.stored.history
    table = card_tables.races(forecasts, races).set_axis(races)
    table["off_time"] = timing.off_times(stored, table)
    timings = timing.timings(stored, table, now)
    off = timings != Timing.IN_TIME
    barred = dict.fromkeys(chosen[~meeting.selected[races]].tolist(), "--where leaves it out")
    if closed.once_off and not off.all():
        barred |= dict.fromkeys(chosen[off].tolist(), frozen.OFF)
    barred |= closed.races
    judged = [
        (False, f"{barred[row]}, so no bets.")
        if row in barred
        else card_checks.bettable(forecasts, meeting.pipeline, race)
        for row, race in zip(chosen.tolist(), races.tolist(), strict=True)
    ]
    advised, notes = map(list, zip(*judged, strict=True))
    freezes = timing.freezing_times(meeting.spec, forecasts.history, races)
    return table.assign(advised=advised, note=notes, off=off, freezes=freezes, timing=timings)


def _entry(
    history: History, key: Race, race: Any, bets: pd.DataFrame, held: list[Ticket], now: datetime
) -> Advice:
    """The advice on one race. The first of its bets are those of the tickets that it `held` already."""
    off_time = None if pd.isna(race.off_time) else race.off_time.to_pydatetime()
    starters = horses_in(history, race.Index, withdrawn=False)
    blank = Ticket(key, "", "", {}, horses=starters, on_board=race.priced)
    if not race.off:
        cut_off = race.freezes.to_pydatetime() if race.freezes - now <= _SHORTLY else None
        blank = replace(blank, off_time=off_time, cut_off=cut_off)
    tickets: dict[int, Ticket] = {}
    for bet in bets.itertuples():
        if bet.ticket not in tickets:
            own = {name: getattr(bet, name) for name in ("pool", "selection", "frozen", "addition")}
            tickets[bet.ticket] = replace(blank, bets={}, **own)
        tickets[bet.ticket].bets[bet.combination] = [getattr(bet, name) for name in ("stake", *PRICES)]
    listed = [*(replace(ticket, frozen=True) for ticket in held), *list(tickets.values())[len(held) :]]
    return Advice(key, listed, horses_in(history, race.Index), race.priced, Timing(race.timing), off_time)
