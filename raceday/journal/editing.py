"""Adding the tickets that were really placed to the journal, and striking out those that were not."""

import math
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import date
from difflib import get_close_matches

import numpy as np
import pandas as pd

from gayau.backtest.pools.catalogue import local_name
from gayau.backtest.pools.combinations import any_pool_name, format_combination, pool_names, spans_races
from gayau.backtest.pools.selection import Selection
from gayau.backtest.settlement import apportion
from gayau.backtest.staking import MAX_MONEY
from gayau.backtest.tickets.table import ticket_table
from gayau.data.clock import match_race_number
from gayau.data.history import History
from gayau.data.horses import Horse, horses_in, same_field
from gayau.data.importing.cells import BadCell, conditions, names
from gayau.data.importing.cells.numbers import ODDS, RACE_NO
from gayau.data.rules import Rules
from gayau.data.store import Store
from gayau.data.store.journal import Horses, Journal, Race, Ticket, as_bets
from gayau.data.tables import POOLS
from gayau.data.text import normalise_text
from gayau.raceday.journal.legs import leg_race, with_legs
from gayau.raceday.journal.matching import COUPLED, find_ticket_races, leg_numbers, match_tickets, race_keys
from gayau.research.stored_races import open_races
from gayau.support.arguments import Day, as_day, as_list
from gayau.support.errors import GayauError, unknown
from gayau.support.messages import plural, say

_RECENT_RACES = 200
"""How many races to look back over for days with several venues: enough to span a few race days."""
_TYPO_SIMILARITY = 0.8
"""The similarity at which a new venue counts as a typo of a stored one: one wrong letter in five."""
_VENUE_AND_RACE = re.compile(r"(?!race\b)(\D+?)\s+(\d.*)", re.IGNORECASE)
_POOL_AND_LEGS = re.compile(r"(.+?),? races (.+)", re.IGNORECASE)
_SIGNS_AND_THOUSANDS = re.compile(r"\bHK(?=\s*\d)|[円元]$|,(?=\d{3}(?!\d))", re.IGNORECASE)
_STAKE = re.compile(r"(?:(\d{1,9})\s*[x×]\s*|(flexi)\s*)?([-+\d.e]+|inf|nan)", re.IGNORECASE)


def add_ticket(
    day: Day,
    race: int | str,
    pool: str,
    selection: str | int | Iterable[int],
    stake: float | str,
    venue: str | None,
    odds: float | str | None,
    flexi: bool,
    horses: str | Iterable[str] | None,
    legs: str | Iterable[int] | None,
) -> pd.DataFrame:
    """Validate, record and return a placed ticket. `api.journal_add` describes the arguments."""
    stored, journal = open_races(recorded=False), Journal.of(Store.home())
    history, rules = stored.history, stored.history.rules
    if printed := _POOL_AND_LEGS.fullmatch(str(pool).strip()):
        pool, legs = printed[1], legs or printed[2]
    pools = _parse_pools(pool, rules)
    if pools[0] in rules.multi_race:
        if horses:
            raise GayauError(
                "--horse is for a ticket on one race. Give the runners' numbers.", "conflicting_arguments"
            )
        if isinstance(race, str) and "/" in race:
            race, legs = race.split("/")[0], legs or race
    elif legs is not None:
        raise GayauError(
            f"A {pools[0]} ticket is on one race, so it takes no --legs.", "conflicting_arguments"
        )

    if named := _VENUE_AND_RACE.fullmatch(str(race).strip()):
        venue, race = venue or named[1], named[2]
    when, race_no = _parse_race(day, race)
    cards = journal.cards(when)
    race_no = match_race_number(race_no, [card.race_no for card in cards]) or race_no
    # The simulation that stands in for an empty store says nothing of a real meeting.
    real = stored.store == journal.store
    key = Race(when, race_no, _resolve_venue(history if real else None, rules, when, cards, venue))
    card = cards.get(key) or cards.get(key._replace(venue="")) or {}
    ticket = Ticket(key, "+".join(pools), "", {}, horses=card)
    if ticket.spans_races:
        ticket, keys, races = with_legs(ticket, selection, legs, rules, history if real else None, cards)
    else:
        backed, races = _parse_selection(pools[0], selection, rules), [key]
        ticket = replace(
            ticket, selection=str(backed), horses={**card, **_named_horses(backed.numbers, as_list(horses))}
        )
        keys = [
            ticket.bet_key(pool, format_combination(each)) for pool in pools for each in backed.combinations
        ]
    total, price = _parse_total(stake, len(keys), flexi, rules), _parse_odds(odds, len(keys))
    stakes = apportion(round(total * 100), dict.fromkeys(keys, 1))
    ticket = replace(ticket, price=price, bets={bet: [cents / 100] for bet, cents in stakes})
    if real and not ticket.spans_races:
        _check_runners(history, ticket, backed.numbers, card, as_list(horses))
    standing, stored_races = journal.standing(when)[0], history.races[real & history.between(when, when)]
    later_legs = (
        leg_race(each.race, leg) for each in standing if each.spans_races for leg in leg_numbers(each)
    )
    if known := [*cards, *race_keys(stored_races)]:
        _query_unknown_race(races[-1], [*known, *later_legs])
    for other in standing:
        if (other.race, other.pool, other.selection) == (key, ticket.pool, ticket.selection):
            say(f"Ticket {other.number} is on the same selection. If it is this one, remove one of the two.")
    return ticket_table(as_bets([replace(ticket, number=journal.add(ticket))]))


def remove_tickets(numbers: Sequence[int]) -> pd.DataFrame:
    """Strike out standing tickets, and return them."""
    journal = Journal.of(Store.home())
    standing = as_bets(journal.standing()[0])
    journal.remove(numbers)
    return ticket_table(standing[standing["ticket"].isin(numbers)])


def _parse_pools(text: str, rules: Rules) -> tuple[str, ...]:
    by_title = {local_name(pool, rules).lower(): pool for pool in rules.all_pools}
    if spans_races(name := by_title.get(str(text).strip().lower(), text)):
        if any_pool_name(name) not in rules.multi_race:
            raise unknown(f"pool of {rules.title}", str(text), rules.all_pools)
        return (any_pool_name(name),)
    pools = pool_names("+".join(by_title.get(name.strip().lower(), name) for name in str(text).split("+")))
    for pool in pools:
        if pool not in rules.pools:
            raise unknown(f"pool of {rules.title}", pool, rules.pools)
    if len(pools) > 1 and rules.sold_with(pools[0]) != pools[1]:
        message = f"{rules.title} has no ticket in both {' and '.join(pools)}. Add one in each."
        raise GayauError(message, "invalid_bet")
    return pools


def _parse_selection(pool: str, given: str | int | Iterable[int], rules: Rules) -> Selection:
    text = given if isinstance(given, str) else format_combination(np.ravel(given).tolist())  # type: ignore[arg-type]
    if "/" in text and POOLS[pool].picks == 1 and rules.multi_race:
        message = (
            f"A {pool} ticket has no legs. Write several bets like 7,11, or name a pool over several races."
        )
        raise GayauError(message, "invalid_bet")
    selection = Selection.read(pool, text)
    if not 1 <= selection.numbers[0] <= selection.numbers[-1] <= rules.largest_field:
        message = f"No race has such a runner as {selection}. Numbers go from 1 to {rules.largest_field}."
        raise GayauError(message, "invalid_bet")
    if POOLS[pool].picks > 1 and selection.form not in (None, *rules.pools[pool].forms):
        message = (
            f"{rules.title} sells no {selection.form} in {pool}. Add the tickets that you placed, one by one."
        )
        raise GayauError(message, "invalid_bet")
    return selection


def _parse_total(stake: float | str, count: int, flexi: bool, rules: Rules) -> float:
    """Return a ticket's whole stake, from a sum or from text as a slip has it: `3 x $100` or `Flexi $60`."""
    plain = _SIGNS_AND_THOUSANDS.sub("", normalise_text(str(stake)).replace(rules.currency, "")).strip()
    words, amount = _STAKE.fullmatch(plain), math.nan
    with suppress(ValueError):
        amount = float(words[3] if words else "")
    if words and words[1] and int(words[1]) != count:
        message = f"That ticket has {plural(count, 'combination')}, not {words[1]}. Check the selection."
        raise GayauError(message, "invalid_bet")
    total = amount if words and not words[1] and (flexi or words[2]) else amount * count
    if 0 < total < 0.01 * count and total >= rules.unit:
        message = (
            f"That is under a cent on each of {count:,} combinations. Check the stake and the selection."
        )
        raise GayauError(message, "invalid_bet")
    if not (0.01 * count <= total <= MAX_MONEY and math.isclose(amount * 100, round(amount * 100))):
        raise GayauError(
            f"A ticket cannot have a stake of {stake!s:.20}. Give the sum that was bet.", "invalid_bet"
        )
    if round(total, 2) < rules.unit:
        message = f"That ticket comes to {rules.money(total)}, and the least is {rules.money(rules.unit)}."
        raise GayauError(f"{message} Give the sum that was bet.", "invalid_bet")
    if round(total / count, 2) < rules.unit and not rules.flexi:
        message = f"{rules.title} has no Flexi Bet, so a combination takes {rules.money(rules.unit)} or more."
        raise GayauError(f"{message} Give the stake on each.", "invalid_bet")
    return total


def _parse_odds(odds: float | str | None, count: int) -> float | None:
    if odds is None:
        return None
    with suppress(BadCell):
        if count == 1 and (price := ODDS(str(odds))):
            return price
    raise GayauError("--odds is the price of a single combination, such as 4.5 or 7/2.")


def _parse_race(day: Day, race: int | str) -> tuple[date, int]:
    try:
        when, race_no = as_day(day), RACE_NO(str(race))
    except BadCell as error:
        raise GayauError(f"'{race}' {error}. Give one such as 3.") from None
    if when is None or race_no is None:
        raise GayauError("A ticket needs the day and the number of its race.")
    return when, int(race_no)


def _resolve_venue(
    history: History | None, rules: Rules, day: date, cards: Iterable[Race], given: str | None
) -> str:
    """Return the ticket's venue, or "" where only one can be meant."""
    races = pd.DataFrame(columns=["date", "venue"]) if history is None else history.races
    stored = set(races["venue"][races["date"] == pd.Timestamp(day)])
    today = (stored or {race.venue for race in cards}) - {""}
    several = races.tail(_RECENT_RACES).groupby("date")["venue"].nunique().max() > 1
    if not given:
        if len(today) > 1 or (several and not stored):
            raise GayauError("Several venues race on one day here. Say which with --venue.", "ambiguous")
        return min(today, default="")
    named = conditions.venue(given, rules.name) or ""
    if today and named not in today and (stored or not several):
        raise unknown(f"venue on {day}", given, sorted(today))
    known = {*rules.venues, *races["venue"].unique(), *today} - {""}
    # Where the rules list no venues, a new one may yet race.
    if named not in known and (rules.venues or get_close_matches(named, known, cutoff=_TYPO_SIMILARITY)):
        raise unknown("venue", named, sorted(known))
    return named


def _query_unknown_race(race: Race, known: list[Race]) -> None:
    """Point out a race that its meeting is not known to have. Only part of a meeting may be known."""
    numbers = sorted({each.race_no for each in known if each.venue in (race.venue, "") or not race.venue})
    if numbers and race.race_no not in numbers:
        listed = ", ".join(map(str, numbers))
        say(f"Race {race.race_no} is not among that meeting's known races: {listed}. Check its number.")


def _named_horses(numbers: list[int], horses: list[str]) -> Horses:
    """Pair the numbers with the names that were given by `--horse`."""
    if not horses:
        return {}
    if len(horses) != len(numbers):
        raise GayauError(f"Give --horse once for each of {', '.join(map(str, numbers))}, in that order.")
    return {number: Horse(None, names.horse_name(name)) for number, name in zip(numbers, horses, strict=True)}


def _check_runners(
    history: History, ticket: Ticket, numbers: list[int], card: Horses, horses: list[str]
) -> None:
    """Refuse a runner that the race's card or its stored result lacks."""
    matches, named = match_tickets(history, [ticket]), ticket.horses.keys() >= set(numbers)
    (race,) = find_ticket_races([ticket], history.races)
    if horses and race >= 0 and (runners := horses_in(history, race).values()):
        for horse in _named_horses(numbers, horses).values():
            # `--horse` may give a name or an id.
            if not same_field([Horse(horse.horse, horse.horse)], runners):
                raise unknown(
                    "runner in that race", horse.horse or "", [each.horse for each in runners if each.horse]
                )
    if (matches.races and not matches.faults) or COUPLED in matches.faults.values():
        return
    if not named and (history.made_up[race] if race >= 0 else history.made_up[-1] and not card):
        say("The stored results have no runners' numbers. Without them or --horse, this ticket stays open.")
    elif (race >= 0 and history.fields.sizes[race]) or (card and not named):
        named_by = "bracket" if POOLS[ticket.pools[0]].by_bracket else "runner"
        known = {} if named_by == "bracket" else horses_in(history, race) if race >= 0 else card
        missing = ", ".join(str(number) for number in numbers if number not in known) or ticket.selection
        message = f"That race has no such {named_by} as {missing}. Check the race and the numbers."
        raise GayauError(message, "invalid_bet")
