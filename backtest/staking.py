"""The staking options of a run, whatever its strategy, and the rounding of stakes."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from gayau.backtest.pools.catalogue import check_offered
from gayau.backtest.pools.combinations import pool_name
from gayau.data.rules import Rules
from gayau.support.arguments import as_list
from gayau.support.errors import GayauError

MAX_MONEY = 1e12
"""The largest stake or bankroll. Its cents are still exact in a float."""
_CENT = 0.01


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

    @classmethod
    def of(
        cls,
        pools: str | Iterable[str] | None = None,
        stake: float | None = None,
        bankroll: float | None = None,
        rebate: bool = False,
        flexi: bool = False,
        commission: float | None = None,
    ) -> "Staking":
        """Validate and parse the options as a user gives them."""
        for option, amount in (("--stake", stake), ("--bankroll", bankroll)):
            if amount is not None and not 0 < amount <= MAX_MONEY:
                raise GayauError(f"{option} must be above 0 and at most {MAX_MONEY:,.0f}, not {amount:g}.")
        if commission is not None and not 0 <= commission < 1:
            raise GayauError(f"--commission cannot be {commission:g}. It is a fraction: write 5% as 0.05.")
        names = dict.fromkeys(pool_name(name) for listed in as_list(pools) for name in listed.split(","))
        return cls(tuple(names) or None, stake, bankroll, rebate, flexi, commission)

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


def check_flexi(rules: Rules) -> None:
    if not rules.flexi:
        raise GayauError(
            f"The rules of {rules.title} have no Flexi Bet. Stake whole units on each combination.",
            "conflicting_arguments",
        )


def round_stakes(stakes: np.ndarray, limit: float, unit: float) -> np.ndarray:
    """Round stakes to the nearest whole units, scaled down together if need be to total at most `limit`."""
    allowed = max(int(limit / unit + 1e-9), 0)
    wanted = stakes / unit
    if (total := sum(wanted.tolist())) > allowed:
        wanted *= allowed / total
    units = np.floor(wanted + 0.5)
    if (excess := int(sum(units.tolist())) - allowed) > 0:
        # Take the excess from those that were rounded up the most.
        units[np.argsort(wanted - units, kind="stable")[:excess]] -= 1
    return units * unit
