"""The race-day loop: read a source of odds, decide which races may be bet on, and give their tickets."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.pools.catalogue import local_name
from gayau.backtest.tote import Tote
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.rules import Rules
from gayau.data.runner_numbers import has_coupled_entry
from gayau.data.source import Source
from gayau.data.store.journal import PRICES, Advice, Race, Ticket, Timing
from gayau.data.tables import RACE_KEY
from gayau.raceday import timing
from gayau.raceday.journal.matching import race_keys
from gayau.raceday.meeting import Meeting
from gayau.raceday.odds_sources import OddsSource, Restrictions, Update
from gayau.raceday.runners import runner_table
from gayau.raceday.tickets import (
    TicketBook,
    large_stakes,
    merge_bets,
    new_bets,
    placed_bets,
    scratched_since,
    substitutions,
    summarise_tickets,
    with_prices_to_watch,
)
from gayau.research.pipeline import Pipeline
from gayau.research.spec import RunSpec
from gayau.research.strategies import strategy_name, why_none_asked
from gayau.support.errors import GayauError
from gayau.support.messages import plural
from gayau.support.notebook import Displayed

_RACE_COLUMNS = [*RACE_KEY, "off_time", "race_class", "distance", "surface", "going"]
_IS_OFF = "The race is off"
_NO_RACE = "No race can be bet on just now."
_LATE = "Advice after the off is hindsight. The journal takes it only for a race that had none in time."
_UNRECORDED = (
    "A ticket with no number in the journal was struck out, or its race's earlier advice stands. "
    "If you place one, use 'gayau journal add'."
)


@dataclass(frozen=True, eq=False, repr=False)
class Prediction(Displayed):
    """The probabilities and tickets for a card, at one moment."""

    source: Source
    """The card's days and races, and whether the history is simulated."""
    strategy: str
    rules: Rules
    warnings: list[str]
    races: pd.DataFrame
    """The card's races, each with its `model`, `off_time`, whether it is `priced` by a board and when that
    was `read_at`, whether it is `advised` on or already `off`, when `--at` `freezes` its tickets, its
    `scratched` numbers, a `note`, and in `opens` the legs of each pool over several races that it begins."""
    runners: pd.DataFrame
    """The starters, with `probability`, `place_probability`, `fair_odds`, `odds`, `market`, `expected_odds`,
    the `expected_return` on 1 to win, the `stake` to win, the `bets` that pick them first, and `reasons`."""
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
    """The reason, if there are no bets."""
    as_of: datetime
    """The circuit's local time when the advice was given."""
    changes: list[str]
    """Changes of jockey since a live feed was first read, and of tickets after a scratching."""


class Predictor:
    """One run's advice through a race day. It reuses the forecasts and tracks its tickets between calls."""

    def __init__(self, spec: RunSpec, journal: bool) -> None:
        self.spec = spec
        self.stored = spec.open()
        self._book = TicketBook.open(self.stored, spec, journal)
        self._meeting: Meeting | None = None

    def predict(self, source: OddsSource) -> Prediction:
        """Advise on the source's latest odds."""
        # Another command may have fetched the day's earlier results since the last call.
        self.stored = self.stored.refreshed()
        update = source.read(self.stored)
        meeting, first = self._meeting, update.chosen[0]
        if not (meeting and meeting.matches(self.stored, update.card, first)):
            meeting = self._meeting = Meeting(self.stored, self.spec, update.card, first)
        tote = meeting.tote(update.odds, update.pool_sizes, update.legs)
        return _advise(meeting, tote, source, update, self._book)

    def follow(self, source: OddsSource) -> Iterator[Prediction | GayauError]:
        """Yield a prediction after each change, or the error that prevented one, until the source ends."""
        deadline = None
        while source.wait(deadline):
            result: Prediction | GayauError
            try:
                result = self.predict(source)
                deadline = _next_deadline(result)
            except GayauError as error:
                result, deadline = error, None
            yield result


def _next_deadline(prediction: Prediction) -> datetime | None:
    """Return when the next race's tickets freeze or it goes off, whichever comes first."""
    moments = pd.concat([prediction.races["freezes"], prediction.races["off_time"]])
    return min(moments[moments > prediction.as_of], default=None)


def _advise(meeting: Meeting, tote: Tote, source: OddsSource, update: Update, book: TicketBook) -> Prediction:
    """Return the prediction for the update's chosen races, and enter its tickets in the book."""
    forecasts, history = tote.forecasts, tote.forecasts.history
    chosen, races = update.chosen, meeting.races[update.chosen]
    if not history.fields.sizes[races].any():
        raise GayauError("Every runner is scratched, so there is nothing to predict.", "no_data")
    # The clock is read only now, since a first forecast or a scratching takes seconds.
    now, restrictions = source.now(), source.restrictions(update, forecasts.board.read_at[races])
    table = _race_table(meeting, forecasts, chosen, restrictions, now)

    warnings, standing, keyed = list(meeting.warnings), None, table
    try:
        standing, keyed = book.standing(set(table["date"].dt.date)), book.as_recorded(table, history)
    except GayauError as error:
        warnings.append(f"Today's stakes in the journal are not counted. {error}")
    frozen, replaced = {}, {}
    for race, latest in zip(table.itertuples(), book.latest(keyed, standing), strict=True):
        frozen[race.Index] = held = timing.frozen_tickets(latest, race, history, now)
        replaced[race.Index] = [ticket for ticket in latest if ticket not in held]
        if race.advised and (reason := _why_no_additions(held, race)):
            note = f"{reason}, so no bets beyond its {plural(len(held), 'ticket')}."
            table.loc[race.Index, ["advised", "note"]] = False, note
    advised, ended = table["advised"].to_numpy(), table["off"] | np.isin(chosen, list(restrictions.ended))

    staked = book.staked_elsewhere(keyed[advised], standing or [], in_time=not table["off"].all())
    placed = placed_bets(tote, {race: frozen[race] for race in races[~ended]})
    new = new_bets(meeting, tote, races[advised], staked, placed)
    for row, pools in restrictions.shut_pools.items():
        new = new[(new["race"] != meeting.races[row]) | ~new["pool"].isin(pools)]
    fixed = forecasts.fixed and not meeting.pipeline.source.takes_odds
    freezing = races[(table["freezes"] <= now) & ~table["off"]]
    bets = with_prices_to_watch(tote, merge_bets(placed, new, freezing), fixed)
    tickets = summarise_tickets(bets)
    warnings += large_stakes(tote, bets) + _unstated_legs(tote, tickets)

    pool_of = dict(zip(tickets["ticket"], tickets["pool"], strict=True))
    entered = keyed[advised | table.index.isin(bets["race"])]
    entries = [
        _journal_entry(history, key, race, bets[bets["race"] == race.Index], pool_of, frozen[race.Index], now)
        for key, race in zip(race_keys(entered), entered.itertuples(), strict=True)
    ]
    changes = list(update.jockey_changes)
    for race, entry in zip(entered.index, entries, strict=True):
        scratched = scratched_since(tote, race, replaced[race])
        changes += book.changes(replaced[race], entry, len(frozen[race]), scratched, tote.rules)
        changes += substitutions(tote, race, frozen[race])
    changes += book.others_scratched(keyed[~ended], standing or [], tote.rules)
    try:
        tickets["journal"] = pd.array(book.enter(entries), "Int64")
    except GayauError as error:
        warnings.append(f"These tickets are NOT in the journal. {error}")
    else:
        if book.journalled and entered["off"].any():
            warnings.append(_LATE)
        if book.journalled and tickets["journal"].isna().any():
            warnings.append(_UNRECORDED)

    no_bets = None
    if bets.empty:
        strategy = meeting.spec.staked_strategy()
        no_bets = why_none_asked(strategy, tote, races[advised]) if advised.any() else _NO_RACE
    reasons = meeting.pipeline.feature_effects(forecasts)
    return Prediction(
        source=replace(Source.of(history, races), left_out={}),
        strategy=strategy_name(meeting.spec.strategy),
        rules=tote.rules,
        warnings=[*warnings, *update.warnings],
        races=table.drop(columns="timing").assign(opens=_pools_opening(tote, races)).reset_index(drop=True),
        runners=runner_table(tote, races, reasons, meeting.last_runs, bets[bets["refund"] == 0]),
        bets=bets.drop(columns=["race", "runner", "preoff"]),
        tickets=tickets,
        fixed=fixed,
        no_bets=no_bets,
        as_of=now,
        changes=changes,
    )


def _pools_opening(tote: Tote, races: np.ndarray) -> list[dict[str, str]]:
    """Return, for each race, the legs of the pools over several races that open with it."""
    pools = [pool for pool in tote.multi_race.values() if not pool.rules.parlay_of]
    return [
        {pool.name: pool.meetings.name(legs) for pool in pools if (legs := pool.coming_openings.get(race))}
        for race in races.tolist()
    ]


def _unstated_legs(tote: Tote, tickets: pd.DataFrame) -> list[str]:
    """Return a warning if any ticket's legs are only the rules' guess."""
    guessed = [
        name
        for name in tickets["pool"].unique()
        if name in tote.multi_race
        and tote.multi_race[name].rules.opens
        and name not in tote.forecasts.stated_legs
    ]
    if not guessed:
        return []
    example = f"--legs {guessed[0]}={tickets['legs'][tickets['pool'] == guessed[0]].iloc[0]}"
    pools = ", ".join(local_name(name, tote.rules) for name in guessed)
    return [
        f"These pools have the usual legs for a card with this many races: {pools}. Check them, and give "
        f"any others like {example}."
    ]


def _race_table(
    meeting: Meeting, forecasts: Forecasts, chosen: np.ndarray, restrictions: Restrictions, now: datetime
) -> pd.DataFrame:
    """Return `Prediction.races` with the `timing` of advice on each, indexed by its row in the history."""
    races, stored = meeting.races[chosen], meeting.stored.history
    history, board = forecasts.history, forecasts.board
    withdrawn_from, withdrawn = (history.withdrawn[name].to_numpy() for name in ("race", "number"))
    table = history.races[_RACE_COLUMNS].take(races).set_axis(races)
    table = table.assign(
        off_time=timing.off_times(stored, table),
        scratched=[withdrawn[withdrawn_from == race].tolist() for race in races],
        model=forecasts.name,
        priced=board.priced(history.fields)[races],
        read_at=board.read_at[races],
    )
    timings = timing.timings(stored, table, now)
    off = timings != Timing.IN_TIME
    barred = dict.fromkeys(chosen[~meeting.passes_filter[races]].tolist(), "--where leaves it out")
    if restrictions.bar_once_off and not off.all():
        barred |= dict.fromkeys(chosen[off].tolist(), _IS_OFF)
    barred |= restrictions.barred
    verdicts = [
        (False, f"{barred[row]}, so no bets.")
        if row in barred
        else _can_bet(forecasts, meeting.pipeline, race)
        for row, race in zip(chosen.tolist(), races.tolist(), strict=True)
    ]
    advised, notes = map(list, zip(*verdicts, strict=True))
    freezes = timing.freezing_times(meeting.spec, history, races)
    return table.assign(advised=advised, note=notes, off=off, freezes=freezes, timing=timings)


def _can_bet(forecasts: Forecasts, pipeline: Pipeline, race: int) -> tuple[bool, str]:
    """Return whether a race can be bet on, and any note on its odds."""
    history = forecasts.history
    rows = slice(*history.fields.offsets[race : race + 2])
    if rows.stop - rows.start < 2:
        return False, "Fewer than two runners, so no bets."
    if has_coupled_entry(history.starters["number"].to_numpy()[rows]):
        return False, "Coupled entries, such as 1 and 1A, so no bets."
    priced = np.isfinite(forecasts.board.odds[rows]).all()
    # Faulty odds mean that the user made a mistake, so the advice must not fall back on the card alone.
    if not priced and pipeline.odds != "none" and (fault := _odds_fault(history, race, rows)):
        return False, fault
    by_cut_off = f" known to precede --at {pipeline.at}" if pipeline.at else ""
    lacks_line = np.array_equal(forecasts.line[rows], forecasts.probability[rows], equal_nan=True)
    if not priced and lacks_line and pipeline.odds in ("any", "final"):
        cure = "With --odds preoff, prices are estimated from the card."
        return False, f"No odds{by_cut_off}, so no bets. {cure}"
    if np.isnan(forecasts.probability[rows]).any():
        return False, f"{forecasts.name} does not forecast every runner, so no bets."
    return True, "" if priced else f"No odds{by_cut_off}: decided on the card alone."


def _odds_fault(history: History, race: int, rows: slice) -> str | None:
    """Return what is wrong with the race's last Win board, if it has boards and none is sound."""
    given = history.odds[slice(*history.odds["race"].searchsorted([race, race + 1]))]
    given = given[given["pool"] == "win"]
    if given.empty or history.races["sound_preoff"].iloc[race]:
        return None
    last = given["read_at"].max()
    if last >= history.races["off_time"].iloc[race]:
        return "Its odds were read after the off, so no bets."
    odds = given[(given["read_at"] == last) | pd.isna(last)].set_index("combination")["odds"]
    odds = odds[~odds.index.duplicated()].reindex(history.starters["number"][rows].astype("str"))
    if odds.isna().any():
        listed = ", ".join(odds.index[odds.isna()])
        return f"No odds for no. {listed}, so no bets. Give them, or SCR for a scratching."
    total, usual = (1 / odds).sum(), history.rules.usual_book(len(odds), history.days[race])
    bargain = ", which makes every runner look a bargain" if total < usual else ""
    return f"1/odds sum to {total:.2f}, where {usual:.2f} is usual{bargain}, so no bets. Check them."


def _why_no_additions(frozen: list[Ticket], race: Any) -> str | None:
    """Return the reason, if nothing may be added to a race's frozen tickets."""
    if frozen and race.off:
        return _IS_OFF
    # An odds file that is saved after the cut-off no longer has the board that was bet on.
    if not race.priced and any(ticket.on_board for ticket in frozen):
        return "Its odds are no longer known"
    return None


def _journal_entry(
    history: History,
    key: Race,
    race: Any,
    bets: pd.DataFrame,
    pools: dict[int, str],
    frozen: list[Ticket],
    now: datetime,
) -> Advice:
    """Return the advice on one race. Its `bets` begin with those of its already `frozen` tickets.

    `pools` has the pool of each ticket, by its number.
    """
    off_time = None if pd.isna(race.off_time) else race.off_time.to_pydatetime()
    starters = horses_in(history, race.Index, withdrawn=False)
    template = Ticket(key, "", "", {}, horses=starters, on_board=race.priced)
    if not race.off:
        cut_off = race.freezes.to_pydatetime() if race.freezes - now <= timing.NEAR_CUT_OFF else None
        template = replace(template, off_time=off_time, cut_off=cut_off)
    tickets: dict[int, Ticket] = {}
    for bet in bets.itertuples():
        if bet.ticket not in tickets:
            own = {name: getattr(bet, name) for name in ("selection", "frozen", "addition")}
            tickets[bet.ticket] = replace(template, pool=pools[bet.ticket], bets={}, **own)
        ticket = tickets[bet.ticket]
        ticket.bets[ticket.bet_key(bet.pool, bet.combination, bet.legs)] = [
            getattr(bet, name) for name in ("stake", *PRICES)
        ]
    listed = [*(replace(ticket, frozen=True) for ticket in frozen), *list(tickets.values())[len(frozen) :]]
    return Advice(key, listed, horses_in(history, race.Index), race.priced, Timing(race.timing), off_time)
