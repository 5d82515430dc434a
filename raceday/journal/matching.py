"""Matching the journal's tickets to stored races and runners. A ticket that cannot be matched stays open."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pandas as pd

from gayau.backtest.multi_race.parlay import parse_legs
from gayau.backtest.pools.combinations import format_combination, parse_combination
from gayau.data import soundness
from gayau.data.clock import FIRST_CLOCK_NUMBER
from gayau.data.history import History
from gayau.data.horses import NOT_LATIN, Horse, declared_runners, find_numbers, horses_in, same_field
from gayau.data.legs import Meetings
from gayau.data.locating import NO_RACE, SEVERAL_RACES, find_races
from gayau.data.store.journal import Horses, Race, Ticket
from gayau.data.tables import DATE, POOLS, RACE_KEY

COUPLED = "its race has coupled entries, which only its dividends can settle. Import them"

_ADD_AGAIN = "Remove it, and add it again as it was placed"
_NO_VENUE = f"it names no venue. {_ADD_AGAIN}"
_NO_RUNNER = f"its race has no such runner. {_ADD_AGAIN}"
_NO_RESULT = (
    "other races of its day or later are stored, but not its own. Import that race or, if it was abandoned, "
    "its runners with the status VOID"
)
_OTHER_HORSES = "the stored race has other horses than its card had. Import the right result with --replace"
_NO_NUMBERS = (
    "its race is stored without the runners' numbers, and its horse was not found. Import the results with "
    "their numbers, or remove the ticket and add it again with --horse"
)
_NO_LEG = "its leg in race {} is not stored. Import that race or, if it was abandoned, its runners as VOID"
_NO_LEG_NUMBERS = "race {} is stored without the runners' numbers. Import the results with their numbers"
_NOT_STORED = 1000
"""Added to the number of a non-runner that the results leave out. No stored number is as high."""


@dataclass(frozen=True)
class Matches:
    """The outcome of matching tickets. Each mapping is keyed by the ticket's number."""

    races: dict[int, int]
    """The stored race of each ticket that the engine can be asked to settle."""
    numbers: dict[int, dict[int, int]]
    """For those of them on one race, the stored number of each runner."""
    faults: dict[int, str]
    """What is wrong with a ticket. One that only awaits its result has no entry."""

    def as_stored(self, bets: pd.DataFrame) -> pd.DataFrame:
        """Return the bets that can be settled, with the stored `race` and runners' numbers."""
        bets = bets[bets["ticket"].isin(self.races)]
        combinations = [
            format_combination(numbers[number] for number in parse_combination(combination))
            if (numbers := self.numbers.get(ticket))
            else combination
            for ticket, combination in zip(bets["ticket"], bets["combination"], strict=True)
        ]
        race = bets["ticket"].map(self.races).astype(np.int64)
        return bets.assign(race=race, combination=pd.array(combinations, "str"))


def race_keys(races: pd.DataFrame) -> list[Race]:
    return [Race(day.date(), int(no), venue) for day, no, venue in races[RACE_KEY].itertuples(index=False)]


def named_numbers(ticket: Ticket) -> set[int]:
    """Return the runners, or the brackets, that a ticket's combinations name."""
    return {number for _, combination in ticket.combinations for number in parse_combination(combination)}


def find_ticket_races(tickets: Sequence[Ticket], races: pd.DataFrame) -> list[int]:
    """Return the row in `races` of each ticket's race, or `NO_RACE` or `SEVERAL_RACES`."""
    keys = pd.DataFrame([ticket.race for ticket in tickets], columns=RACE_KEY).astype({"date": DATE})
    return find_races(keys, races).tolist()


def is_rescheduled(old: Race, old_horses: Horses, new: Race, new_horses: Horses) -> bool:
    """Return whether two races that are numbered by off time are one race whose time has changed."""
    same_meeting = old.date == new.date and (old.venue == new.venue or "" in (old.venue, new.venue))
    by_time = min(old.race_no, new.race_no) >= FIRST_CLOCK_NUMBER
    return same_meeting and by_time and same_field(old_horses.values(), new_horses.values())


def match_tickets(history: History, tickets: Sequence[Ticket]) -> Matches:
    """Find each ticket's race, and its runners there by their horses or else their numbers."""
    races = _stored_races(history, tickets)
    last_day = history.races["date"][history.sound].max()
    unpaid = ~history.races.index.isin(history.dividends["race"])
    coupled = (history.races["state"] == soundness.COUPLED).to_numpy() & unpaid
    cards = [(race, tuple(ticket.horses.items())) for race, ticket in zip(races, tickets, strict=True)]
    fields = _match_fields(history, {card for card in cards if card[0] >= 0})
    matches, meetings = Matches({}, {}, {}), cache(partial(Meetings, history))
    for ticket, race, card in zip(tickets, races, cards, strict=True):
        number = ticket.number or 0
        if race == SEVERAL_RACES:
            matches.faults[number] = _NO_VENUE
        elif race == NO_RACE:
            if pd.Timestamp(ticket.race.date) <= last_day:
                matches.faults[number] = _NO_RESULT
        elif ticket.spans_races:
            other_horses = fields[card].fault == _OTHER_HORSES
            if fault := _OTHER_HORSES if other_horses else _fault_in_legs(history, meetings(), ticket, race):
                matches.faults[number] = fault
            elif fault is None:
                matches.races[number] = race
        elif coupled[race]:
            matches.faults[number] = COUPLED
        else:
            field = _match_brackets(history, race) if POOLS[ticket.pools[0]].by_bracket else fields[card]
            named = named_numbers(ticket)
            if missing := named - field.numbers.keys():
                matches.faults[number] = field.fault
            # A race without a result may have been abandoned, which refunds every ticket.
            if not (missing and history.was_run[race]):
                matches.races[number] = race
                matches.numbers[number] = {
                    each: field.numbers.get(each, _NOT_STORED + each) for each in named
                }
    return matches


def leg_numbers(ticket: Ticket) -> dict[str, set[int]]:
    """Return the runners that a ticket over several races names in each, by the text of that leg."""
    named: dict[str, set[int]] = defaultdict(set)
    bets = (key.split("@") for key in ticket.bets)
    for leg, text in {
        part for legs, each in bets for part in zip(legs.split("/"), each.split("/"), strict=True)
    }:
        named[leg].update(*parse_legs(text, "")[1])
    return named


def _fault_in_legs(history: History, meetings: Meetings, ticket: Ticket, race: int) -> str | None:
    """Return what keeps a ticket over several races open: "" if that is only time, and None if nothing."""
    if ticket.pool not in history.rules.multi_race:
        return f"the rules have no {ticket.pool} pool. Import with rules that have it"
    for leg, numbers in sorted(leg_numbers(ticket).items()):
        if not (found := meetings.find(race, leg)):
            return _NO_LEG.format(leg) if history.days[race] < history.days[-1] else ""
        if history.made_up[found[0]]:
            return _NO_LEG_NUMBERS.format(leg)
        declared = declared_runners(history, np.array(found))["number"]
        if history.was_run[found[0]] and (missing := numbers.difference(declared)):
            return f"race {leg} has no runner {min(missing)}. {_ADD_AGAIN}"
    return None


def _stored_races(history: History, tickets: Sequence[Ticket]) -> list[int]:
    """Find each ticket's race by its key or, if that was an off time that has changed, by its horses."""
    races, rescheduled = find_ticket_races(tickets, history.races), {}
    unmatched = {
        ticket.race: ticket.horses for ticket, race in zip(tickets, races, strict=True) if race == NO_RACE
    }
    for key, horses in unmatched.items():
        that_day = history.races[history.between(key.date, key.date)]
        for race, other in zip(that_day.index, race_keys(that_day), strict=True):
            if is_rescheduled(key, horses, other, horses_in(history, race)):
                rescheduled[key] = race
    return [rescheduled.get(ticket.race, race) for ticket, race in zip(tickets, races, strict=True)]


_Card = tuple[int, tuple[tuple[int, Horse], ...]]
"""A stored race, and the horses that a ticket on it knows of."""


@dataclass(frozen=True)
class _Field:
    """The translation from the numbers on a ticket's card to those of the stored race."""

    numbers: dict[int, int]
    """The stored number of each number that a ticket may name."""
    fault: str
    """What is wrong with a ticket that names another."""


def _match_brackets(history: History, race: int) -> _Field:
    runners = pd.concat(
        frame["bracket"][frame["race"] == race] for frame in (history.starters, history.withdrawn)
    )
    return _Field({int(bracket): int(bracket) for bracket in runners.dropna()}, _NO_RUNNER)


def _match_fields(history: History, cards: set[_Card]) -> dict[_Card, _Field]:
    """Match every card's horses in one lookup, since a long journal has thousands of cards."""
    named = pd.DataFrame(
        [(race, *horse) for race, horses in cards for _, horse in horses], columns=["race", *Horse._fields]
    )
    found = iter(find_numbers(history, named).tolist())
    stored = dict(list(declared_runners(history, np.array([race for race, _ in cards])).groupby("race")))
    return {
        card: _match_field(history, card, {number: next(found) for number, _ in card[1]}, stored.get(card[0]))
        for card in cards
    }


def _match_field(history: History, card: _Card, found: dict[int, int], stored: pd.DataFrame | None) -> _Field:
    """Match one card. `found` has each horse's stored number, or 0, and `stored` has the race's runners."""
    race, horses = card
    if stored is None:
        return _Field({}, _NO_RUNNER)
    numbers = {number: match for number, match in found.items() if match}
    names = [horse.horse for _, horse in horses]
    if not numbers and len(names) > 1 and _in_same_script(stored["horse"], names):
        return _Field({}, _OTHER_HORSES)
    if not history.made_up[race]:
        unclaimed = set(stored["number"]) - set(numbers.values())
        numbers = {number: number for number in unclaimed} | numbers
    starters = history.starters["number"].to_numpy()[history.fields.rows(np.array([race]))]
    if history.sound[race] and set(starters) <= {numbers.get(number) for number in found}:
        # The stored field is complete and all of it was on the card, so the card's other horses did not run.
        numbers = {number: _NOT_STORED + number for number in found} | numbers
    return _Field(numbers, _NO_NUMBERS if history.made_up[race] else _NO_RUNNER)


def _in_same_script(stored: pd.Series, names: list[str | None]) -> bool:
    """Return whether both sides name every horse in one script, so that a shared horse would be found."""
    both = pd.concat([stored, pd.Series(names, dtype="str")])
    return bool(both.notna().all() and both.str.contains(NOT_LATIN).nunique() == 1)
