"""From a meeting's tote to a prediction: which races may be bet on, their tickets, and the journal."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd

from gayau.api.journaling.editing import adviser, as_tickets
from gayau.api.predicting import card_checks, card_tables
from gayau.api.predicting.appending import has_result
from gayau.api.predicting.meeting import Meeting
from gayau.api.races import Stored
from gayau.api.spec import RunSpec
from gayau.api.strategies import strategy_name
from gayau.backtest.slip import on_slip
from gayau.backtest.tote import Tote
from gayau.data.locating import find_races
from gayau.data.rules import Rules
from gayau.data.source import Source
from gayau.data.store.journal import Advice, Journal
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed

_NO_RACE = "No race can be bet on just now."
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
    was `read_at`, whether it is `advised` on, its `scratched` numbers and a `note`."""
    runners: pd.DataFrame
    """The starters, with `probability`, `place_probability`, `fair_odds`, `odds`, `market`, `expected_odds`,
    the `expected_return` on 1 to win, the `stake` to win, all the `bets` that they head, and `reasons`."""
    bets: pd.DataFrame
    """Each combination's `ticket`, stake, expected `odds`, `probability` and `expected_return` on 1."""
    tickets: pd.DataFrame
    """What to place, in a slip's order: `selection`, `stake`, `expected_return`, the `low` and `high` of
    the likely closing odds, the odds to `pass_at` if there are any, and the number in the `journal`."""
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


def check_journal(stored: Stored, spec: RunSpec) -> None:
    """Refuse a journal that cannot be written, before any advice is given."""
    Journal.of(stored.store).advise(adviser(spec), [])


def advice(
    meeting: Meeting,
    tote: Tote,
    chosen: np.ndarray,
    journal: bool,
    closed: Closed | None = None,
    now: datetime | None = None,
) -> Prediction:
    """The prediction for the `chosen` rows of the card."""
    closed, spec, forecasts = closed or Closed(), meeting.spec, tote.forecasts
    history, races = forecasts.history, meeting.races[chosen]
    now = now or datetime.now(ZoneInfo(tote.rules.time_zone)).replace(tzinfo=None)
    if not history.fields.sizes[races].any():
        raise GayauError("Every runner is scratched, so there is nothing to predict.")
    barred = dict.fromkeys(chosen[~meeting.selected[races]].tolist(), "--where leaves it out") | dict(
        closed.races
    )
    judged = [
        (False, f"{barred[row]}, so no bets.")
        if row in barred
        else card_checks.bettable(forecasts, spec, race)
        for row, race in zip(chosen.tolist(), races.tolist(), strict=True)
    ]
    advised, notes = (np.array(each) for each in zip(*judged, strict=True))
    table = card_tables.races(forecasts, races).assign(advised=advised, note=notes)

    warnings = list(meeting.warnings)
    try:
        staked = _staked_elsewhere(meeting, table)
    except GayauError as error:
        staked = 0
        warnings.append(f"Today's stakes in the journal are not counted. {error}")
    ledger = meeting.bets(tote, races[advised], staked)
    shut = {(meeting.races[row], pool) for row, pools in closed.pools.items() for pool in pools}
    ledger = ledger[
        np.array([bet not in shut for bet in zip(ledger["race"], ledger["pool"], strict=True)], bool)
    ]
    fixed = forecasts.fixed and not meeting.pipeline.takes_odds
    # With fixed probabilities each combination has its own price to watch, which a box would hide.
    bets = card_tables.bets(tote, on_slip(ledger, join=not fixed), fixed)
    tickets = card_tables.tickets(bets)
    if journal:
        try:
            tickets["journal"] = _enter(meeting, table, races, bets, now)
        except GayauError as error:
            warnings.append(f"These tickets are NOT in the journal. {error}")
        else:
            warnings += [_UNRECORDED] * bool(tickets["journal"].isna().any())
    return Prediction(
        source=replace(Source.of(history, races), left_out={}),
        strategy=strategy_name(spec.strategy),
        rules=tote.rules,
        warnings=warnings,
        races=table,
        runners=card_tables.runners(tote, races, meeting.pipeline.reasons(forecasts), meeting.form, bets),
        bets=bets.drop(columns=["race", "runner", "preoff"]),
        tickets=tickets,
        fixed=fixed,
        no_bets=None if len(bets) else spec.staked().why_no_bets() if advised.any() else _NO_RACE,
        as_of=now,
    )


def _staked_elsewhere(meeting: Meeting, races: pd.DataFrame) -> float:
    """The day's stakes in the journal, less those that this advice takes the place of."""
    journal = Journal.of(meeting.stored.store)
    if not journal.database.path.exists():
        return 0
    bets, own = journal.bets(races["date"].iloc[0].date()), adviser(meeting.spec)
    spoken_for = [own.speaks_for(bet.strategy, bet.pool, bet.choices) for bet in bets.itertuples()]
    redone = np.array(spoken_for, bool) & (find_races(bets, races[races["advised"]]) >= 0)
    return float(bets["stake"][~redone].sum())


def _enter(
    meeting: Meeting, table: pd.DataFrame, races: np.ndarray, bets: pd.DataFrame, now: datetime
) -> pd.array:
    """Record the advice, and give each ticket's number in the journal, if it stands there."""
    entries, run = [], has_result(meeting.stored.history, table)
    for race, row, known in zip(races, table.itertuples(), run, strict=True):
        if row.advised:
            key = row.date.date(), row.race_no, row.venue
            tickets = as_tickets(key, bets[bets["race"] == race])
            entries.append(
                Advice(key, tickets, row.priced, late=known or row.off_time <= now, hindsight=known)
            )
    return pd.array(Journal.of(meeting.stored.store).advise(adviser(meeting.spec), entries), "Int64")
