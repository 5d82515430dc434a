"""How a run is staked, whatever the strategy."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass

from gayau.backtest.pools.combinations import pool_name
from gayau.backtest.strategy import Strategy
from gayau.data.rules import Rules
from gayau.support.errors import GayauError

MOST_DOLLARS = 1e12


@dataclass(frozen=True)
class Staking:
    """None leaves a choice to the strategy."""

    pools: tuple[str, ...] | None = None
    """Bets in other pools are not taken."""
    stake: float | None = None
    bankroll: float | None = None
    rebate: bool = False

    @classmethod
    def of(
        cls,
        pools: str | Iterable[str] | None = None,
        stake: float | None = None,
        bankroll: float | None = None,
        rebate: bool = False,
    ) -> "Staking":
        """From the values as a user gives them."""
        for option, dollars in (("--stake", stake), ("--bankroll", bankroll)):
            if dollars is not None and not 0 < dollars <= MOST_DOLLARS:
                raise GayauError(
                    f"{option} must be above 0 and at most {MOST_DOLLARS:,.0f}, not {dollars:g}."
                )
        given = [pools] if isinstance(pools, str) else pools or ()
        names = dict.fromkeys(pool_name(name) for listed in given for name in listed.split(","))
        return cls(tuple(names) or None, stake, bankroll, rebate)

    def start(self, strategy: Strategy, rules: Rules) -> tuple[Strategy, float | None]:
        """A fresh copy of the strategy that knows of these choices, and the bankroll that it starts with."""
        if not set(self.pools or ()) <= set(strategy.only_pools):
            raise GayauError(f"This strategy bets only in {', '.join(strategy.only_pools)}. Drop --pool.")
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
        if self.stake is not None and not math.isclose(
            self.stake / rules.unit, round(self.stake / rules.unit)
        ):
            raise GayauError(f"--stake must be a multiple of the ${rules.unit:g} unit, not {self.stake:g}.")
        bankroll = strategy.default_bankroll if self.bankroll is None else self.bankroll
        if bankroll is not None and bankroll < rules.unit:
            raise GayauError(f"A bankroll of ${bankroll:g} is under the least stake, ${rules.unit:g}.")
        return fresh, bankroll
