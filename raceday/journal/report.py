"""The result of the journal: its bets, settled by the engine wherever their results are stored."""

import json
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.engine import settle
from gayau.backtest.outcomes import OPEN
from gayau.backtest.pools.catalogue import pool_class
from gayau.backtest.result import Result
from gayau.backtest.staking import Staking
from gayau.backtest.statistics.breakdowns import breakdown_names
from gayau.backtest.statistics.money import refunded
from gayau.backtest.statistics.price_moves import PriceMoves, price_moves
from gayau.backtest.statistics.summary import Summary, summarise
from gayau.backtest.statistics.verdict import Doubts
from gayau.backtest.tickets.table import ticket_table
from gayau.backtest.tote import Tote
from gayau.data.history import History
from gayau.data.rules import Rules, load_rules
from gayau.data.source import Source
from gayau.data.store import Store
from gayau.data.store.journal import PRICES, Journal, Ticket, as_bets
from gayau.data.tables import RACE_KEY
from gayau.raceday.journal.expectations import Expected, expectations
from gayau.raceday.journal.matching import match_tickets
from gayau.research.pipeline import Pipeline
from gayau.research.stored_races import StoredRaces, open_races
from gayau.support.arguments import Day, as_day, check_period
from gayau.support.errors import GayauError
from gayau.support.messages import plural

_RETURNS = ["payout", "rebate", "outcome", "profit", "dividend"]
_EXPORTED = [
    *("ticket", *RACE_KEY, "pool", "legs", "selection", "combination", "horses", "stake", *_RETURNS),
    *(*PRICES, "price", "strategy", "entered_at", "hindsight"),
]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class JournalReport(Result):
    """The result of the journal. Its ledger holds the settled bets, and its verdict ignores late advice."""

    rules: Rules
    bets: pd.DataFrame
    """One row for each combination, settled or not. `payout` and `rebate` are empty while it is open."""
    in_time: Summary | None
    """The summary of the bets that were advised in time, if only some were."""
    expected: list[Expected]
    moves: PriceMoves | None
    outside: int
    """How many tickets lie outside the period that was asked for."""

    def __repr__(self) -> str:
        totals = self.summary.totals
        return f"Journal: {totals.bets:,} settled, {len(self.open):,} open, profit {totals.profit:+,.2f}."

    @property
    def open(self) -> pd.DataFrame:
        return self.bets[self.bets["outcome"] == OPEN]

    @property
    def tickets(self) -> pd.DataFrame:
        """A row for each ticket, with what it `returned` unless it is open."""
        returned = self.bets.assign(returned=self.bets["payout"] + self.bets["rebate"])
        shared = {name: (name, "first") for name in ("strategy", "hindsight")}
        table = ticket_table(returned, **shared, returned=("returned", "sum"))
        return table.assign(returned=table["returned"].mask(table["ticket"].isin(self.open["ticket"])))

    def export(self) -> pd.DataFrame:
        return self.bets[_EXPORTED]

    def figures(self) -> dict[str, Any]:
        listed = self.tickets
        return super().figures() | {
            "in_time": self.in_time and self.in_time.figures(),
            "open": len(self.open),
            "open_stake": float(self.open["stake"].sum()),
            "expected": [asdict(each) for each in self.expected],
            "moves": self.moves and asdict(self.moves),
            "tickets": listed.assign(date=listed["date"].dt.date).to_dict("records"),
        }


def journal(
    *, start: Day, end: Day, rebate: bool, commission: float | None, by: str | Iterable[str] | None
) -> JournalReport:
    """Report the journal. Rebates, commission and rules are by default those that `predict` was given."""
    first, last = as_day(start), as_day(end)
    check_period(first, last)
    given, stored = Staking.of(rebate=rebate, commission=commission), open_races(recorded=False)
    history, breakdowns = stored.history, breakdown_names(by or "pool", stored.history)
    standing, damaged = _standing_tickets(history)
    asked = [ticket for ticket in standing if (first or date.min) <= ticket.race.date <= (last or date.max)]
    rules, bets, settled, warnings = _settle(stored, asked, standing, given)

    placed = bets.loc[settled.index].reset_index(drop=True)
    settled = settled.reset_index(drop=True)
    # A bet that was added by hand has no forecast of its own, and keeps the closing market's.
    advised = placed[["odds", "probability"]][~refunded(settled)]
    closed = settled.assign(
        **advised.reindex(settled.index).fillna(settled),
        final_odds=settled["odds"],
        worth=np.nan,
        preoff=~placed["hindsight"],
        strategy=placed["strategy"],
    )
    races = np.unique(closed["race"].to_numpy())

    # Late advice is left out of every judgement, unless there is nothing else to report.
    late = placed["hindsight"]
    judged = ~late | late.all()
    in_time = None
    if not judged.all():
        timely = closed[judged].reset_index(drop=True)
        in_time = summarise(timely, history, np.unique(timely["race"].to_numpy()), Doubts())
    if late.any():
        warnings.append(
            f"Hindsight, which proves nothing: {plural(int(late.sum()), 'bet')} advised after the off. "
            "'gayau journal --list' marks the tickets, and 'gayau journal remove' takes them out."
        )
    price = placed.groupby("pool")["price"].transform(lambda odds: pool_class(odds.name).return_at(odds))
    support = (settled["market"] / placed["market"]).fillna(price / settled["odds"])
    return JournalReport.of(
        closed,
        history,
        races,
        Doubts(advised_late=bool(late[judged].any()), in_time=in_time.verdict if in_time else None),
        by=breakdowns if len(races) else [],
        closed_races=dict.fromkeys(closed["pool"], 0),
        warnings=damaged + warnings,
        source=replace(Source.of(history, races), left_out={}) if len(races) else None,
        ledger=closed.assign(combination=placed["combination"]).drop(columns="worth"),
        rules=rules,
        bets=bets,
        in_time=in_time,
        expected=expectations(closed.assign(choices=placed["choices"])[judged]) if len(races) else [],
        moves=price_moves(closed.assign(odds=placed["odds"]), support.where(judged)),
        outside=len(standing) - len(asked),
    )


def _standing_tickets(history: History) -> tuple[list[Ticket], list[str]]:
    """Return the tickets to report, and a warning for each that cannot be read."""
    journal = Journal.of(Store.home())
    standing, damaged = journal.standing()
    # A rehearsal on simulated races has nothing to do with real ones of the same date.
    relevant = [ticket for ticket in standing if history.simulated or not ticket.simulated]
    return relevant, [
        f"Ticket {number} is damaged, and is left out. Restore {journal.database.path} from a backup, "
        "or remove the ticket and add it again."
        for number in damaged
    ]


def _settle(
    stored: StoredRaces, asked: list[Ticket], standing: list[Ticket], given: Staking
) -> tuple[Rules, pd.DataFrame, pd.DataFrame, list[str]]:
    """Settle the `asked` tickets by the stored results.

    Returns the rules, all their bets with returns, the ledger of the settled ones under the same index,
    and warnings.
    """
    advised = sorted(filter(lambda ticket: ticket.choices, standing), key=_precedence)
    rules, warnings = stored.history.rules, []
    try:
        rules = load_rules(json.loads(advised[-1].choices or "{}").get("rules") if advised else None, rules)
    except GayauError as error:
        warnings.append(
            f"These bets are paid by the store's rules, not by those they were advised under. {error}"
        )
    # The simulation that stands in for an empty store says nothing of a real race.
    payable = asked if stored.store == Store.home() else [ticket for ticket in asked if ticket.simulated]
    bets, matches = as_bets(asked), match_tickets(replace(stored.history, rules=rules), payable)
    due = matches.as_stored(bets)
    # The journal values every leg at its final odds, and so needs no model.
    tote = Tote(replace(Pipeline.of(stored, "market", odds="final").forecasts(), card_only=None), rules)
    terms = _terms_by_day(advised, due["date"], given)
    placed = due[["race", "ticket", "pool", "legs", "selection", "combination", "stake"]]
    # Late advice was never in the pools, so it lowers their dividends as a backtest's bets do.
    ledgers = [
        settle(tote, placed[(terms == each) & (due["hindsight"] == late)], each, in_pools=not late)
        for each, late in set(zip(terms, due["hindsight"], strict=True)) or [(given, False)]
    ]
    settled = pd.concat(ledgers).sort_values(["race", "ticket"], kind="stable")
    dead_heats = set(settled["ticket"][(settled["outcome"] == OPEN) & (settled.get("unrecorded", 0) > 0)])
    settled = settled[settled["outcome"] != OPEN]
    bets = bets.join(settled[_RETURNS]).fillna({"outcome": OPEN, "horses": settled["horses"]})
    for number in bets["ticket"][bets["outcome"] == OPEN].unique():
        if number in matches.faults:
            warnings.append(f"Ticket {number} stays open: {matches.faults[number]}.")
        elif number in dead_heats:
            warnings.append(
                f"Ticket {number} stays open: its dead heat's dividend is not stored. Import that."
            )
        elif number in matches.races and stored.history.was_run[matches.races[number]]:
            legs = bets["legs"][bets["ticket"] == number].iloc[-1]
            where, doubt = (f" for races {legs}", ", or check its legs") if pd.notna(legs) else ("", "")
            warnings.append(
                f"Ticket {number} stays open: its pool's dividends{where} are not stored. Import them{doubt}."
            )
    return rules, bets, settled, warnings


def _precedence(ticket: Ticket) -> tuple[int, int]:
    """Return the key that sorts last the advice that sets the terms: the latest that was in time."""
    return -ticket.timing, ticket.number or 0


def _terms_by_day(advised: list[Ticket], days: pd.Series, given: Staking) -> pd.Series:
    """Return the rebate and commission of the last advice up to each day, unless others are `given`."""
    last = {ticket.race.date: ticket.choices or "{}" for ticket in advised}
    advised_days, terms = sorted(last), []
    for choices in (json.loads(last[day]) for day in advised_days):
        commission = choices.get("commission") if given.commission is None else given.commission
        terms.append(Staking.of(rebate=given.rebate or choices.get("rebate", False), commission=commission))
    found = [terms[max(bisect_right(advised_days, day) - 1, 0)] if terms else given for day in days.dt.date]
    return pd.Series(found, days.index, object)
