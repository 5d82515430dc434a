"""Tickets from one redraw to the next. Frozen ones count as placed, and later bets add to them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date
from itertools import product
from operator import attrgetter

import numpy as np
import pandas as pd

from gayau.backtest.closing import odds_to_watch
from gayau.backtest.engine import settle
from gayau.backtest.pools.catalogue import local_name
from gayau.backtest.pools.combinations import parse_combination
from gayau.backtest.pools.selection import cover
from gayau.backtest.statistics.liquidity import NEAR_LIMIT
from gayau.backtest.tickets.table import ticket_table
from gayau.backtest.tote import Tote
from gayau.data.history import History
from gayau.data.horses import horses_in
from gayau.data.rules import Rules
from gayau.data.store import Store
from gayau.data.store.journal import PRICES, Advice, Journal, Race, Ticket, Timing, as_bets
from gayau.data.tables import POOLS
from gayau.raceday.journal.advising import Adviser, record_advice
from gayau.raceday.journal.matching import (
    find_ticket_races,
    is_rescheduled,
    leg_numbers,
    named_numbers,
    race_keys,
)
from gayau.raceday.meeting import Meeting
from gayau.research.spec import RunSpec
from gayau.research.stored_races import StoredRaces

_POOL_KEY = ["race", "pool"]
_BET_KEY = [*_POOL_KEY, "combination"]


def placed_bets(tote: Tote, frozen: Mapping[int, list[Ticket]]) -> pd.DataFrame:
    """Return each race's frozen tickets as bets on a slip, at the prices at which they were advised.

    A bet's `refund` is its stake if it names a runner that has since been scratched.
    """
    listed = [(race, ticket) for race, tickets in frozen.items() for ticket in tickets]
    if not listed:
        return pd.DataFrame(columns=[*_BET_KEY, "stake", "refund"])
    placed = as_bets(replace(ticket, number=number) for number, (_, ticket) in enumerate(listed))
    placed["race"] = [listed[number][0] for number in placed["ticket"]]
    placed["addition"] = [listed[number][1].addition for number in placed["ticket"]]
    # A ticket over several races is not refunded, and its later legs may be missing from the card.
    spanning = placed["legs"].notna()
    ledger = settle(tote, placed.loc[~spanning, [*_BET_KEY, "ticket", "selection", "stake"]])
    scratched = [
        not tote.pool(pool).is_running(race, parse_combination(combination))
        for race, pool, combination in ledger[_BET_KEY].itertuples(index=False)
    ]
    ledger = ledger.assign(refund=ledger["stake"].where(np.array(scratched, bool), 0.0))
    if spanning.any():
        others = placed[spanning].assign(preoff=True, runner=-1, refund=0.0)
        ledger = pd.concat([ledger, others[ledger.columns.intersection(others.columns)]]).sort_index()
    return ledger.assign(**placed[[*PRICES, "addition"]], frozen=True)


def new_bets(
    meeting: Meeting, tote: Tote, races: np.ndarray, staked: float, placed: pd.DataFrame
) -> pd.DataFrame:
    """Return the ledger of the strategy's bets on combinations that are not yet `placed`.

    Placed money that the strategy would no longer bet is still at risk. So the strategy is run again with
    that much less to spend, until its bets fit.
    """
    wanted, placed = meeting.bets(tote, races, staked), placed[placed["race"].isin(races)]
    if placed.empty:
        return wanted
    at_risk = placed.assign(stake=placed["stake"] - placed["refund"]).groupby(_BET_KEY)["stake"].sum()
    committed = 0.0
    while True:
        still_wanted = wanted.groupby(_BET_KEY)["stake"].sum().reindex(at_risk.index, fill_value=0)
        unwanted = round((at_risk - still_wanted).clip(lower=0).sum(), 2)
        if unwanted <= committed:
            break
        committed = unwanted
        wanted = meeting.bets(tote, races, staked, committed)
    # What is left of a ticket over several races is no ticket, so a pool that has any placed gets no more.
    has_placed = pd.MultiIndex.from_frame(wanted[_POOL_KEY]).isin(at_risk.index.droplevel("combination"))
    wanted = wanted[~(wanted["legs"].notna() & has_placed)]
    new = _without(wanted, pd.MultiIndex.from_frame(wanted[_BET_KEY]).isin(at_risk.index), tote.rules)
    # What is left of a Flexi Bet may be under the least stake.
    new = new[new.groupby("ticket")["stake"].transform("sum").round(2) >= tote.rules.unit]
    if (most := meeting.spec.max_tickets) == "all":
        return new
    held = Counter(
        placed[placed["refund"] == 0]
        .drop_duplicates(["ticket", "pool"])[_POOL_KEY]
        .itertuples(index=False, name=None)
    )
    kept = []
    for number, ticket in new.drop_duplicates(["ticket", "pool"]).groupby("ticket"):
        pools = list(ticket[_POOL_KEY].itertuples(index=False, name=None))
        if all(held[pool] < most for pool in pools):
            held.update(pools)
            kept.append(number)
    return new[new["ticket"].isin(kept)]


def _without(bets: pd.DataFrame, held: np.ndarray, rules: Rules) -> pd.DataFrame:
    """Drop the `held` bets, and make what is left of their tickets into further tickets that are sold."""
    broken, rest = bets["ticket"].isin(bets["ticket"][held]), bets[~held].copy()
    number = bets["ticket"].max()
    for (_, pool), remains in rest[broken[~held]].groupby(["ticket", "pool"]):
        rows = dict(zip(map(parse_combination, remains["combination"]), remains.index, strict=True))
        for selection in cover(pool, rows, rules.pools[pool].forms):
            number += 1
            rest.loc[[rows[each] for each in selection.combinations], ["ticket", "selection"]] = (
                number,
                str(selection),
            )
    return rest.sort_values(["race", "ticket"], kind="stable")


def merge_bets(placed: pd.DataFrame, new: pd.DataFrame, freezing: np.ndarray) -> pd.DataFrame:
    """Return one slip, with each race's placed tickets first. New ones freeze in the `freezing` races."""
    new = new.assign(frozen=new["race"].isin(freezing), addition=new["race"].isin(placed["race"]), refund=0.0)
    if not placed.empty:
        later = new.assign(ticket=new["ticket"] + placed["ticket"].max())
        new = pd.concat([placed[new.columns], later]).sort_values(["race", "ticket"], kind="stable")
    return new.assign(ticket=new["ticket"].factorize()[0] + 1).reset_index(drop=True)


def with_prices_to_watch(tote: Tote, bets: pd.DataFrame, fixed: bool) -> pd.DataFrame:
    """Add each bet's expected return, likely closing odds and, for `fixed` probabilities, break-even odds."""
    prices = odds_to_watch(tote, bets).where(bets["refund"] == 0)
    return bets.join(prices[["low", "high"]]).assign(
        expected_return=(bets["probability"] * bets["odds"] - 1).where(bets["refund"] == 0, 0),
        pass_at=prices["pass_at"] if fixed else np.nan,
    )


def large_stakes(tote: Tote, bets: pd.DataFrame) -> list[str]:
    """Return a warning if the stakes in any pool come near the most that it bears, or pass that."""
    limit, shares = tote.rules.stake_limit, {}
    for pool, own in bets.groupby("pool"):
        staked = own.groupby("race")["stake"].sum()
        sizes = tote.any_pool(str(pool)).terms(staked.index.to_numpy()).size
        shares[local_name(str(pool), tote.rules)] = (staked / sizes).max()
    if not (near := [pool for pool, share in shares.items() if share > NEAR_LIMIT * limit]):
        return []
    return [
        f"Stakes in {', '.join(near)} reach {max(shares.values()):.2%} of a pool, which is taken to bear "
        f"{limit * 100:g}%. The built-in strategies are scaled down to that, whatever --stake says."
    ]


def summarise_tickets(bets: pd.DataFrame) -> pd.DataFrame:
    """Return one row a ticket. Its range spans those of all its combinations."""
    figures = {"expected_return": "mean", "low": "min", "high": "max", "pass_at": "max"}
    figures |= {"frozen": "first", "addition": "first", "refund": "sum"}
    table = ticket_table(bets, **{name: (name, how) for name, how in figures.items()})
    return table.assign(
        pass_at=table["pass_at"].where(table["combinations"] == 1), journal=pd.Series(dtype="Int64")
    )


def scratched_since(tote: Tote, race: int, tickets: list[Ticket]) -> str:
    """List the race's runners, and those in the tickets' later legs, that have since been scratched."""
    if not tickets:
        return ""
    declared = {number for ticket in tickets for number in ticket.horses}
    gone = list(map(str, sorted(declared - tote.pools["win"].running[race])))
    for ticket in filter(attrgetter("spans_races"), tickets):
        gone += _scratched_from_legs(tote, race, ticket)
    return ", ".join(dict.fromkeys(gone))


def substitutions(tote: Tote, race: int, frozen: list[Ticket]) -> list[str]:
    """Name the placed tickets over several races that hold a scratched runner."""
    lines = []
    for ticket in filter(attrgetter("spans_races"), frozen):
        if gone := _scratched_from_legs(tote, race, ticket):
            effect = (
                "That leg is refunded"
                if tote.rules.multi_race[ticket.pool].parlay_of
                else "The favourite replaces it"
            )
            lines.append(
                f"{_describe(ticket, tote.rules)} holds the scratched no. {', '.join(gone)}. {effect}."
            )
    return lines


def _scratched_from_legs(tote: Tote, race: int, ticket: Ticket) -> list[str]:
    running, gone = tote.pools["win"].running, []
    for leg, numbers in sorted(leg_numbers(ticket).items()):
        for row in tote.markets.meetings.find(race, leg) or ():
            gone += [
                f"{number}" if row == race else f"{number} of race {leg}"
                for number in sorted(numbers - running[row])
            ]
    return gone


def _describe(ticket: Ticket, rules: Rules) -> str:
    return f"{local_name(ticket.pool, rules)} {ticket.selection} for {rules.money(ticket.stake)}"


@dataclass(frozen=True, eq=False)
class TicketBook:
    """An adviser's tickets, held in the journal, or in memory without `--journal` or while it fails."""

    adviser: Adviser
    journal: Journal
    journalled: bool
    """Whether advice is recorded in the journal."""
    _unrecorded: dict[Race, list[Ticket]] = field(default_factory=dict)
    """The latest advice on each race, if the journal does not hold it."""
    _recorded: dict[Race, list[Ticket]] = field(default_factory=dict)
    """What the journal last held, in case it becomes unreadable."""
    _rewritten: dict[Race, tuple[list[str], list[str]]] = field(default_factory=dict)
    """The tickets that followed each race's last scratching, and the lines that say how they changed."""

    @classmethod
    def open(cls, stored: StoredRaces, spec: RunSpec, journalled: bool) -> "TicketBook":
        """Open the book, failing before any advice is given if the journal is wanted and unwritable."""
        book = cls(Adviser.of(spec, stored.history.simulated), Journal.of(Store.home()), journalled)
        if journalled:
            record_advice(book.journal, book.adviser, [])
        return book

    def standing(self, days: set[date]) -> list[Ticket]:
        """Return the journal's standing tickets on these days, whoever made them."""
        found = [ticket for day in sorted(days) for ticket in self.journal.standing(day)[0]]
        return [ticket for ticket in found if self.adviser.simulated or not ticket.simulated]

    def as_recorded(self, races: pd.DataFrame, history: History) -> pd.DataFrame:
        """Return the races, which are indexed by row in the history, with the numbers that the journal has.

        These differ after a delay where a race's number is its off time.
        """
        numbers = races["race_no"].copy()
        for day in set(races["date"].dt.date):
            cards = self.journal.cards(day)
            gone = cards.keys() - race_keys(history.races[history.between(day, day)])
            for (race, new), old in product(zip(races.index, race_keys(races), strict=True), gone):
                if new not in cards and is_rescheduled(old, cards[old], new, horses_in(history, race)):
                    numbers[race] = old.race_no
        return races.assign(race_no=numbers)

    def latest(self, races: pd.DataFrame, standing: list[Ticket] | None) -> list[list[Ticket]]:
        """Return the adviser's tickets in each race. `standing` is None if the journal cannot be read."""
        keys = race_keys(races)
        if self.journalled and standing is not None:
            own = list(filter(self.adviser.owns, standing))
            rows = find_ticket_races(own, races)
            for row, key in enumerate(keys):
                self._recorded[key] = [ticket for ticket, at in zip(own, rows, strict=True) if at == row]
        return [self._unrecorded.get(key, self._recorded.get(key, [])) for key in keys]

    def staked_elsewhere(self, races: pd.DataFrame, standing: list[Ticket], in_time: bool) -> float:
        """Return the first day's stakes, except the adviser's own in these races.

        Hindsight uses no real money, so it is left out too when the advice is `in_time`.
        """
        day = races["date"].iloc[0].date() if len(races) else None
        return sum(
            ticket.stake
            for ticket, row in zip(standing, find_ticket_races(standing, races), strict=True)
            if ticket.race.date == day
            and not (row >= 0 and self.adviser.owns(ticket))
            and not (in_time and ticket.timing != Timing.IN_TIME)
        )

    def changes(
        self, replaced: list[Ticket], advice: Advice, kept: int, scratched: str, rules: Rules
    ) -> list[str]:
        """Say how a scratching has changed a race's tickets, for as long as they then stay the same.

        The advice begins with `kept` frozen tickets, and its others take the place of those `replaced`.
        """
        before = [_describe(ticket, rules) for ticket in replaced]
        after = [_describe(ticket, rules) for ticket in advice.tickets[kept:]]
        if scratched:
            race = advice.race
            lines = [f"  Dropped: {each}" for each in before if each not in after]
            lines += [f"  New: {each}" for each in after if each not in before]
            heading = f"{race.venue} race {race.race_no}, with no. {scratched} scratched:".strip()
            self._rewritten[race] = (
                after,
                [heading, *lines] if lines else [f"{heading} the tickets are the same."],
            )
        tickets, lines = self._rewritten.get(advice.race, (None, []))
        return lines if tickets == after else []

    def others_scratched(self, races: pd.DataFrame, standing: list[Ticket], rules: Rules) -> list[str]:
        """Name the journal's tickets that hold a scratched runner, and that this advice will not replace."""
        lines = []
        for ticket, row in zip(standing, find_ticket_races(standing, races), strict=True):
            own = self.journalled and self.adviser.owns(ticket)
            if row < 0 or own or ticket.spans_races or POOLS[ticket.pools[0]].by_bracket:
                continue
            if scratched := sorted(named_numbers(ticket).intersection(races["scratched"].iloc[row])):
                lines.append(
                    f"Ticket {ticket.number} in the journal, {_describe(ticket, rules)}, has its bets on the "
                    f"scratched no. {', '.join(map(str, scratched))} refunded."
                )
        return lines

    def enter(self, advice: Sequence[Advice]) -> list[int | None]:
        """Store the advice, and return each ticket's number in the journal, or None if it is not there."""
        for each in advice:
            self._unrecorded[each.race] = each.tickets
        if not self.journalled:
            return [None for each in advice for _ in each.tickets]
        numbers = record_advice(self.journal, self.adviser, advice)
        for each in advice:
            self._recorded[each.race] = self._unrecorded.pop(each.race)
        return numbers
