"""The prizes that bets over several races won by the placings, and were not paid."""

from dataclasses import dataclass

import pandas as pd

from gayau.backtest.outcomes import WON
from gayau.data.rules import Rules
from gayau.support.messages import plural


@dataclass(frozen=True)
class Unpaid:
    """Why a return is a floor."""

    unrecorded_bets: int
    """The bets whose prize, such as a consolation, has no dividend on record."""
    unrecorded: float
    """An estimate of what those prizes paid."""
    unrecorded_roi: float
    """That estimate over all the money staked."""
    unwon_tickets: int
    """The tickets that held a winning combination which nobody else had."""

    def sentence(self, rules: Rules) -> str:
        parts = ["The return is a floor."]
        if self.unrecorded_bets:
            parts.append(
                f"{plural(self.unrecorded_bets, 'bet')} won a prize whose dividend is not stored, "
                f"and got nothing for it: about {rules.money(round(self.unrecorded))}, "
                f"or {self.unrecorded_roi:.1%} of the stakes."
            )
        if self.unwon_tickets:
            parts.append(
                f"{plural(self.unwon_tickets, 'ticket')} held a winning combination that nobody had. "
                "What that would have paid is a guess, so only any lesser prize is counted."
            )
        return " ".join(parts)


def unpaid(ledger: pd.DataFrame) -> Unpaid | None:
    """Return what the ledger's payouts leave out, or None if that is nothing."""
    if "unrecorded" not in ledger:
        return None
    bets, total = int((ledger["unrecorded"] > 0).sum()), float(ledger["unrecorded"].sum())
    tickets = ledger["ticket"][ledger["unwon"].eq(True)].nunique()
    return Unpaid(bets, total, total / ledger["stake"].sum(), tickets) if bets or tickets else None


def with_unpaid_prizes(ledger: pd.DataFrame) -> pd.DataFrame | None:
    """Return the ledger as if its unpaid prizes had been paid as expected, or None if it has none."""
    if not unpaid(ledger):
        return None
    guess = (ledger["stake"] * ledger["odds"]).where(ledger["unwon"].eq(True), 0)
    missing = ledger["unrecorded"].fillna(0) + guess
    return ledger.assign(payout=ledger["payout"] + missing, outcome=ledger["outcome"].mask(missing > 0, WON))
