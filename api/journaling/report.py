"""`journal`: the recorded bets, paid by the engine wherever their results are stored."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from gayau.api.fitting.forecasts import load_forecasts
from gayau.api.journaling import questions
from gayau.api.journaling.editing import strangers
from gayau.api.plausibility import distrusted
from gayau.api.races import Stored, open_races
from gayau.backtest import statistics
from gayau.backtest.engine import settle
from gayau.backtest.slip import tickets
from gayau.backtest.staking import Staking
from gayau.backtest.statistics.money import refunded
from gayau.backtest.tote import Tote
from gayau.data.history import History
from gayau.data.locating import NO_RACE, SEVERAL_RACES, find_races
from gayau.data.rules import Rules, load_rules
from gayau.data.source import Source
from gayau.data.store.journal import PRICES, Journal
from gayau.data.tables import RACE_KEY
from gayau.support.arguments import Day, as_day
from gayau.support.errors import GayauError
from gayau.support.notebook import Displayed

_EXPORTED = ["ticket", *RACE_KEY, "pool", "selection", "combination", "stake", "payout", "rebate"]
_EXPORTED += [*PRICES, "price", "strategy", "entered_at"]
_ADD_AGAIN = "Remove it, and add it again as it was placed"


@dataclass(frozen=True, eq=False)
class JournalReport(Displayed):
    rules: Rules
    history: History
    bets: pd.DataFrame
    """One row a combination. `payout` and `rebate` are empty while it is open."""
    ledger: pd.DataFrame
    """The settled bets, as a backtest's ledger."""
    source: Source | None
    """None while nothing is settled."""
    summary: statistics.Summary
    breakdowns: dict[str, pd.DataFrame]
    expected: list[questions.Expected]
    moves: questions.Moves | None
    warnings: list[str]

    def __repr__(self) -> str:
        totals = self.summary.totals
        return f"Journal: {totals.bets:,} settled, {len(self.open):,} open, profit {totals.profit:+,.2f}."

    @property
    def open(self) -> pd.DataFrame:
        return self.bets[self.bets["payout"].isna()]

    @property
    def tickets(self) -> pd.DataFrame:
        """One row a ticket, with what it `returned` unless it is open."""
        returned = self.bets.assign(returned=self.bets["payout"] + self.bets["rebate"])
        table = tickets(returned, strategy=("strategy", "first"), returned=("returned", "sum"))
        return table.assign(returned=table["returned"].mask(table["ticket"].isin(self.open["ticket"])))

    def export(self) -> pd.DataFrame:
        return self.bets[_EXPORTED]

    def figures(self) -> dict[str, Any]:
        """The result as plain values, for JSON. The money is that of the settled bets."""
        listed = self.tickets
        return {
            **self.summary.figures(),
            "open": len(self.open),
            "open_stake": float(self.open["stake"].sum()),
            "source": self.source and asdict(self.source),
            "expected": [asdict(each) for each in self.expected],
            "moves": self.moves and asdict(self.moves),
            "by": {by: table.to_dict("records") for by, table in self.breakdowns.items()},
            "tickets": listed.assign(date=listed["date"].dt.date).to_dict("records"),
            "warnings": self.warnings,
        }


def journal(
    *,
    start: Day = None,
    end: Day = None,
    rebate: bool = False,
    commission: float | None = None,
    by: str | Iterable[str] | None = None,
) -> JournalReport:
    """Report the journal. Rebates, commission and rules are by default those that `predict` was given."""
    stored = open_races()
    names = statistics.breakdown_names(by or "pool", stored.history)
    history, bets = stored.history, Journal.of(stored.store).bets()
    days = bets["date"].dt.date
    advised = bets.sort_values("ticket").dropna(subset="choices")
    bets = bets[(days >= (as_day(start) or days)) & (days <= (as_day(end) or days))].reset_index(drop=True)
    rules, paid, closing, warnings = _settled(stored, bets, advised, rebate, commission)

    placed = paid.loc[closing.index]
    # A bet that was added by hand has no forecast of its own, and keeps the closing market's.
    then = placed[["odds", "probability"]][~refunded(closing)]
    ledger = closing.assign(
        **then.reindex(closing.index).fillna(closing),
        final_odds=closing["odds"],
        preoff=True,
        strategy=placed["strategy"],
        choices=placed["choices"],
    )
    races = np.unique(ledger["race"].to_numpy())
    ordered = ledger.reset_index(drop=True)
    late = int(placed["hindsight"].sum())
    suspicions = [f"{late:,} of these bets were advised when their results were already stored."] * (late > 0)
    summary = replace(statistics.summarise(ordered, history, len(races)), drift=None)
    return JournalReport(
        rules=rules,
        history=history,
        bets=paid,
        ledger=ordered.drop(columns="choices"),
        source=replace(Source.of(history, races), left_out={}) if len(races) else None,
        summary=distrusted(summary, suspicions),
        breakdowns={name: statistics.breakdown(ordered, history, name) for name in names if len(races)},
        expected=questions.expectations(stored, ordered) if len(races) else [],
        moves=questions.moves(placed, closing),
        warnings=warnings + suspicions,
    )


def _settled(
    stored: Stored, bets: pd.DataFrame, advised: pd.DataFrame, rebate: bool, commission: float | None
) -> tuple[Rules, pd.DataFrame, pd.DataFrame, list[str]]:
    """The bets with their returns; and the engine's ledger of those that it could pay, under their labels."""
    history = stored.history
    latest, rules, warnings = (
        json.loads(advised["choices"].iloc[-1]) if len(advised) else {},
        history.rules,
        [],
    )
    try:
        rules = load_rules(latest.get("rules"), rules)
    except GayauError as error:
        warnings.append(
            f"These bets are paid by the store's rules, not by those they were advised under. {error}"
        )
    race = find_races(bets, history.races)
    unknown = strangers(history, race, bets)
    passed = (race == NO_RACE) & (bets["date"] < history.races["date"][history.sound].max())
    warnings += [
        f"Ticket {ticket} stays open: {why}."
        for wrong, why in (
            (unknown, f"its race has no such runner. {_ADD_AGAIN}"),
            (race == SEVERAL_RACES, f"it names no venue. {_ADD_AGAIN}"),
            (passed, "later races are stored, but not its own. Import that, or remove the ticket"),
        )
        for ticket in bets["ticket"][wrong].unique()
    ]
    due = bets.assign(race=race)[(race >= 0) & ~bets["ticket"].isin(bets["ticket"][unknown])]
    tote = Tote(load_forecasts("market", odds="final", stored=stored), rules)
    placed, terms = due[["race", "ticket", "pool", "combination", "stake"]], _terms(advised, due["date"])
    ledgers = [
        settle(
            tote,
            placed[(terms == each).to_numpy()],
            Staking.of(
                rebate=rebate or each.rebate, commission=each.commission if commission is None else commission
            ),
        )
        for each in set(terms) or [Staking()]
    ]
    closing = pd.concat(ledgers).sort_values(["race", "ticket"], kind="stable").dropna(subset="payout")
    return rules, bets.join(closing[["payout", "rebate"]]), closing, warnings


def _terms(advised: pd.DataFrame, days: pd.Series) -> pd.Series:
    """The rebate and commission of each day's last advice; on a day without any, those that came before."""
    given = advised.groupby("date")["choices"].last().map(json.loads)
    terms = [Staking(rebate=each.get("rebate", False), commission=each.get("commission")) for each in given]
    last = (given.index.searchsorted(days, side="right") - 1).clip(0)
    return pd.Series([(terms or [Staking()])[at] for at in last], days.index, object)
