"""The staking options of a run, whatever its strategy, and the rounding of stakes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gayau.backtest.pools.catalogue import check_offered
from gayau.backtest.pools.combinations import any_pool_name
from gayau.backtest.pools.terms import Terms
from gayau.data.rules import Rules
from gayau.support.arguments import as_list
from gayau.support.errors import GayauError

MAX_MONEY = 1e12
"""The largest stake or bankroll. Its cents are still exact in a float."""
_CENT = 0.01
_TOLERANCE = 1e-6
_MOST_TICKETS = 1000
"""A guard against a typo. Each further ticket takes another search."""
_ROUND_SUMS = np.append(
    np.arange(10), np.outer(10.0 ** np.arange(15), [10, 12, 15, 20, 25, 30, 40, 50, 60, 80])
)
"""In units. No stake is more than 15% from one, and a Kelly stake that far out keeps 98% of its growth."""
_SMALLEST_PART = 0.02
"""A judgement: a ticket with less than this part of the money that it is chosen with is not worth placing."""

Tickets = int | Literal["all"]


@dataclass(frozen=True)
class Staking:
    """The staking options of a run. None leaves an option to the strategy."""

    pools: tuple[str, ...] | None = None
    """Bets in other pools are not taken."""
    stake: float | None = None
    bankroll: float | None = None
    rebate: bool = False
    flexi: bool = False
    """Whether a ticket's combinations may each carry less than the unit."""
    commission: float | None = None
    """The fraction of a market's net winnings that is charged. None leaves it to the rules."""
    tickets: Tickets | None = None
    """The most tickets in one pool of one race."""

    @classmethod
    def of(
        cls,
        pools: str | Iterable[str] | None = None,
        stake: float | None = None,
        bankroll: float | None = None,
        rebate: bool = False,
        flexi: bool = False,
        commission: float | None = None,
        tickets: int | str | None = None,
    ) -> "Staking":
        """Validate and parse the options as a user gives them."""
        for option, amount in (("--stake", stake), ("--bankroll", bankroll)):
            if amount is not None and not 0 < amount <= MAX_MONEY:
                raise GayauError(f"{option} must be above 0 and at most {MAX_MONEY:,.0f}, not {amount:g}.")
        if commission is not None and not 0 <= commission < 1:
            raise GayauError(f"--commission cannot be {commission:g}. It is a fraction: write 5% as 0.05.")
        names = dict.fromkeys(any_pool_name(name) for listed in as_list(pools) for name in listed.split(","))
        return cls(tuple(names) or None, stake, bankroll, rebate, flexi, commission, parse_tickets(tickets))

    def check(self, rules: Rules) -> None:
        """Refuse pools, a Flexi Bet or a stake that the rules do not allow."""
        for pool in self.pools or ():
            check_offered(pool, rules)
        if self.flexi:
            check_flexi(rules)
        step = self.step(rules)
        if self.stake is not None and not math.isclose(self.stake / step, round(self.stake / step)):
            message = f"--stake must be a multiple of {rules.money(step)}, not {self.stake:g}."
            if rules.flexi and not self.flexi:
                message += " Give --flexi to stake less on each combination."
            raise GayauError(message)

    def step(self, rules: Rules) -> float:
        """Return the amount that a combination's stake must be a multiple of."""
        return _CENT if self.flexi else rules.unit


DEFAULT_STAKING = Staking()


def parse_tickets(tickets: int | str | None) -> Tickets | None:
    if tickets is None:
        return None
    if (text := str(tickets).strip().lower()) == "all":
        return "all"
    if not (text.isdecimal() and len(text) < 9 and 1 <= int(text) <= _MOST_TICKETS):
        raise GayauError(
            f"--tickets cannot be {text:.20}. Give a number from 1 to {_MOST_TICKETS:,}, or all."
        )
    return int(text)


def check_flexi(rules: Rules) -> None:
    if not rules.flexi:
        raise GayauError(
            f"The rules of {rules.title} have no Flexi Bet. Stake whole units on each combination.",
            "conflicting_arguments",
        )


def round_stakes(stakes: np.ndarray, limit: float, unit: float) -> np.ndarray:
    """Round stakes to the nearest whole units, scaled down together if need be to total at most `limit`."""
    return _round_within(stakes / unit, np.ones(len(stakes)), limit / unit, round_sums=False) * unit


def round_tickets(stakes: np.ndarray, counts: np.ndarray, limit: float, terms: Terms) -> np.ndarray:
    """Round tickets' stakes on each of `counts` combinations to round sums that total at most `limit`.

    With Flexi Bet it is the ticket's total that is round. A ticket that is too small to matter gets 0.
    """
    totals, spread = stakes * counts, _units_per_stake(counts, terms)
    wanted = stakes * spread * (totals >= _SMALLEST_PART * sum(totals.tolist()))
    return _round_within(wanted, counts / spread / terms.unit, limit / terms.unit, round_sums=True) / spread


def round_up(stakes: np.ndarray, counts: np.ndarray, terms: Terms) -> np.ndarray:
    """Return the least stakes that `round_tickets` could give, and that are at least these."""
    spread = _units_per_stake(counts, terms)
    return _ROUND_SUMS[_ROUND_SUMS.searchsorted(stakes * spread - _TOLERANCE)] / spread


def _units_per_stake(counts: np.ndarray, terms: Terms) -> np.ndarray | float:
    """Return the factor from a stake on each combination to the units that must be a round number."""
    return (counts if terms.flexi else 1) / terms.unit


def _round_within(wanted: np.ndarray, counts: np.ndarray, limit: float, round_sums: bool) -> np.ndarray:
    """Round units that each cost `counts` times as much, so that they cost at most `limit` in all."""
    allowed = max(np.floor(limit + _TOLERANCE), 0)
    if (total := wanted.dot(counts)) > allowed:
        wanted = wanted * (allowed / total)
    if round_sums:
        above = _ROUND_SUMS.searchsorted(wanted, "right")
        low, high = _ROUND_SUMS[above - 1], _ROUND_SUMS[above]
    else:
        high = (low := np.floor(wanted)) + 1
    units = np.where(wanted - low < high - wanted, low, high)
    if (excess := units.dot(counts) - allowed) > _TOLERANCE:
        # Take the excess from those that were rounded up the most.
        order = np.argsort((wanted - units) / (high - low), kind="stable")
        saved = ((units - low) * counts)[order].cumsum()
        lowered = order[: saved.searchsorted(excess - _TOLERANCE) + 1]
        units[lowered] = low[lowered]
    return units
