"""A run as the user asked for it, read and checked once. Every command that bets shares it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any, TypedDict, Unpack

from gayau.api.fitting.forecasts import OwnForecasts, load_forecasts
from gayau.api.fitting.models import check_model
from gayau.api.races import Stored
from gayau.api.strategies import AnyStrategy, load_strategy
from gayau.backtest.staking import Staking
from gayau.backtest.strategy import Strategy
from gayau.backtest.tote import Tote
from gayau.data.history import Odds
from gayau.data.rules import Rules, load_rules
from gayau.support.errors import unknown
from gayau.support.jobs import Workers
from gayau.support.period import Day, as_day


class Choices(TypedDict, total=False):
    """The keywords of every command that runs a strategy."""

    settings: Mapping[str, Any] | None
    model: str | None
    forecasts: OwnForecasts | None
    odds: Odds | None
    start: Day
    end: Day
    pools: str | Iterable[str] | None
    stake: float | None
    bankroll: float | None
    rebate: bool
    rules: str | Path | None


@dataclass(frozen=True, eq=False)
class RunSpec:
    given: AnyStrategy
    """The strategy's name, file, class or object."""
    settings: Mapping[str, Any]
    strategy: Strategy
    staking: Staking
    model: str | None
    forecasts: OwnForecasts | None
    odds: Odds
    start: date | None
    end: date | None
    rules: Rules
    rules_file: str | None

    @classmethod
    def of(cls, strategy: AnyStrategy, **choices: Unpack[Choices]) -> "RunSpec":
        """A fit can take minutes, so whatever can be refused without one is refused here."""
        for name in choices.keys() - Choices.__annotations__:
            raise unknown("keyword", name, Choices.__annotations__)
        get = choices.get
        settings, rules = get("settings") or {}, get("rules")
        check_model(get("model"))
        spec = cls(
            given=strategy,
            settings=settings,
            strategy=load_strategy(strategy, settings),
            staking=Staking.of(get("pools"), get("stake"), get("bankroll"), get("rebate", False)),
            model=get("model"),
            forecasts=get("forecasts"),
            odds=get("odds") or "preoff",
            start=as_day(get("start")),
            end=as_day(get("end")),
            rules=load_rules(rules),
            rules_file=str(rules) if rules else None,
        )
        spec.staked()
        return spec

    def staked(self) -> Strategy:
        """A fresh copy of the strategy that knows its stake and its pools."""
        return self.staking.start(self.strategy, self.rules)[0]

    def reloaded(self) -> "RunSpec":
        """With the strategy made again, so that whatever it reads as it is made, it reads again."""
        return replace(self, strategy=load_strategy(self.given, self.settings))

    def load(self, stored: Stored, workers: Workers | None = None) -> Tote:
        """The forecasts to bet on, under the rules. A fit that is missing or stale is run first."""
        shares = self.strategy.needs_shares
        forecasts = load_forecasts(
            self.model, self.forecasts, self.odds, shares, stored=stored, workers=workers
        )
        return Tote(forecasts, self.rules)
