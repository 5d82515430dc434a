"""Reading and checking a ticket over several races that is added to the journal by hand."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import product, repeat

from gayau.backtest.bets import whole_numbers
from gayau.backtest.multi_race.parlay import format_legs
from gayau.backtest.multi_race.selection import MultiSelection, split_into_legs, typed_legs
from gayau.backtest.pools.combinations import Numbers
from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.legs import Meetings
from gayau.data.rules import Rules
from gayau.data.store.journal import Horses, Race, Ticket
from gayau.raceday.journal.matching import find_ticket_races
from gayau.support.errors import GayauError
from gayau.support.messages import say


def with_legs(
    ticket: Ticket,
    selection: str | int | Iterable[int],
    legs: str | Iterable[int] | None,
    rules: Rules,
    history: History | None,
    cards: Mapping[Race, Horses],
) -> tuple[Ticket, list[str], list[Race]]:
    """Return the ticket with its selection, its bets' keys and its races. `cards` are the journal's."""
    pool = rules.multi_race[ticket.pool]
    if not isinstance(selection, str):
        selection = split_into_legs(pool, whole_numbers(selection))
    count = selection.count("/") + 1 if pool.parlay_of else pool.legs
    stored, first = _stored_legs(ticket, history), ticket.race.race_no
    usual = next(iter(stored[True]), "/".join(map(str, range(first, first + count))))
    given = typed_legs(legs, pool, count, rules.name) if legs else usual
    names = given.split("/")
    races = [leg_race(ticket.race, name) for name in names]
    if races[0][:2] != ticket.race[:2]:
        message = f"The legs {'/'.join(names)} must begin with RACE, which is {first}."
        raise GayauError(message, "invalid_bet")

    declared, starters = zip(
        *(_runners(replace(ticket, race=race), history, cards) for race in races), strict=True
    )
    backed = MultiSelection.read(ticket.pool, pool, selection, starters)
    for name, leg, known in zip(names, backed.legs, declared, strict=True):
        if missing := set(leg.numbers).difference(known or range(1, rules.largest_field + 1)):
            message = (
                f"Race {name} has no runner {min(missing)}. RACE is the first leg: check it, and the numbers."
            )
            raise GayauError(message, "invalid_bet")
    if given not in stored[True] and (others := stored[True] + stored[False]):
        listed = ", ".join(others)
        say(f"That day's {ticket.pool} dividends are for races {listed}. Check the legs: RACE is the first.")
    keys = []
    for parlay in backed.parlays:
        own, text = [backed.legs[leg] for leg in parlay], "/".join(names[leg] for leg in parlay)
        for each in product(*(leg.combinations for leg in own)):
            keys.append(
                ticket.bet_key(
                    ticket.pool, format_legs([leg.pool for leg in own], each, backed.names_pools), text
                )
            )
    return replace(ticket, selection=str(backed)), keys, races


def _stored_legs(ticket: Ticket, history: History | None) -> dict[bool, list[str]]:
    """Return the legs of the pool's dividends at the ticket's meeting, by whether its race is their first."""
    found: dict[bool, list[str]] = {True: [], False: []}
    if history and (race := find_ticket_races([ticket], history.races)[0]) >= 0:
        paid, meetings = history.dividends, Meetings(history)
        paid = paid[(paid["pool"] == ticket.pool) & (history.days[paid["race"]] == history.days[race])]
        count = history.rules.multi_race[ticket.pool].legs
        for legs in dict.fromkeys(map(meetings.ending, paid["race"], repeat(count), paid["legs"].fillna(""))):
            if legs:
                found[legs[0] == race].append(meetings.name(legs, race))
    return found


def leg_race(first: Race, leg: str) -> Race:
    """Return the race that one leg's text names, on a ticket that begins with `first`."""
    venue, _, number = leg.rpartition(" ")
    return Race(first.date, int(number), venue or first.venue)


def _runners(
    ticket: Ticket, history: History | None, cards: Mapping[Race, Horses]
) -> tuple[Numbers, Numbers]:
    """Return the numbers that were declared in the ticket's race and those that run, if they are known."""
    if history and (race := find_ticket_races([ticket], history.races)[0]) >= 0 and history.was_run[race]:
        return tuple(horses_in(history, race)), tuple(horses_in(history, race, withdrawn=False))
    card = tuple(cards.get(ticket.race) or cards.get(ticket.race._replace(venue="")) or ())
    return card, card
