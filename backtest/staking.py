"""How a run is staked, whatever the strategy."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass

from gayau.backtest.pools.circuit import check_offered
from gayau.backtest.pools.combinations import pool_name
from gayau.backtest.strategy import Strategy
from gayau.data.rules import Rules
from gayau.support.arguments import as_list
from gayau.support.errors import GayauError

MOST_MONEY = 1e12
CENT = 0.01


@dataclass(frozen=True)
class Staking:
    """None leaves a choice to the strategy."""

    pools: tuple[str, ...] | None = None
    """Bets in other pools are not taken."""
    stake: float | None = None
    bankroll: float | None = None
    rebate: bool = False
    flexi: bool = False
    """Whether a ticket's combinations may each carry less than the unit."""
    commission: float | None = None
    """The part of a market's net winnings that is charged. None leaves it to the rules."""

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
        """From the values as a user gives them."""
        for option, amount in (("--stake", stake), ("--bankroll", bankroll)):
            if amount is not None and not 0 < amount <= MOST_MONEY:
                raise GayauError(f"{option} must be above 0 and at most {MOST_MONEY:,.0f}, not {amount:g}.")
        if commission is not None and not 0 <= commission < 1:
            raise GayauError(f"--commission cannot be {commission:g}. It is a fraction: write 5% as 0.05.")
        names = dict.fromkeys(pool_name(name) for listed in as_list(pools) for name in listed.split(","))
        return cls(tuple(names) or None, stake, bankroll, rebate, flexi, commission)

    def start(self, strategy: Strategy, rules: Rules) -> tuple[Strategy, float | None]:
        """A fresh copy of the strategy that knows of these choices, and the bankroll that it starts with."""
        if not set(self.pools or ()) <= set(strategy.only_pools):
            raise GayauError(f"This strategy bets only in {', '.join(strategy.only_pools)}. Drop --pool.")
        for pool in self.pools or ():
            check_offered(pool, rules)
        if self.flexi:
            check_flexi(rules)
        try:
            fresh = copy.deepcopy(strategy)
        except Exception as error:
            raise GayauError(
                f"Each run needs a fresh copy of {type(strategy).__name__}, which cannot be made: {error}.\n"
                "Keep open files and connections out of its attributes."
            ) from error
        for name, value in (("pools", self.pools), ("stake", self.stake), ("rebate", self.rebate or None)):
            if value is not None:
                # The strategy may be a frozen dataclass.
                object.__setattr__(fresh, name, value)
        step = self.step(rules)
        if self.stake is not None and not math.isclose(self.stake / step, round(self.stake / step)):
            cure = (
                " Give --flexi to stake less on each combination." if rules.flexi and not self.flexi else ""
            )
            raise GayauError(f"--stake must be a multiple of {rules.money(step)}, not {self.stake:g}.{cure}")
        bankroll = strategy.default_bankroll if self.bankroll is None else self.bankroll
        if bankroll is not None and bankroll < rules.unit:
            raise GayauError(
                f"A bankroll of {rules.money(bankroll)} is under the least stake, {rules.money(rules.unit)}."
            )
        return fresh, bankroll

    def step(self, rules: Rules) -> float:
        """What one combination's stake is a multiple of."""
        return CENT if self.flexi else rules.unit


def check_flexi(rules: Rules) -> None:
    if not rules.flexi:
        raise GayauError(
            f"The rules of {rules.title} have no Flexi Bet. Stake whole units on each combination."
        )
