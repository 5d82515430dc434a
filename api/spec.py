"""A run as the user asked for it, read and checked once. Every command that bets shares it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

import numpy as np
import pandas as pd

from gayau.api.fitting.forecasts import OwnForecasts, Pipeline
from gayau.api.fitting.models import check_model
from gayau.api.plausibility import suspect_forecasts
from gayau.api.race_filter import RaceFilter
from gayau.api.races import Stored, open_races
from gayau.api.strategies import AnyStrategy, load_strategy
from gayau.backtest.staking import Staking
from gayau.backtest.strategy import Strategy
from gayau.backtest.tote import Tote
from gayau.data.boards import Odds, check_odds
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.rules import Rules, load_rules
from gayau.data.source import Source
from gayau.data.store import Store
from gayau.support.arguments import Day, as_day
from gayau.support.errors import unknown
from gayau.support.jobs import Workers


class Choices(TypedDict, total=False):
    """The keywords of every command that runs a strategy."""

    settings: Mapping[str, Any] | None
    model: str | None
    forecasts: OwnForecasts | None
    blend: bool
    odds: Odds | None
    at: str | None
    start: Day
    end: Day
    venues: str | Iterable[str] | None
    where: str | Iterable[str] | None
    pools: str | Iterable[str] | None
    stake: float | None
    bankroll: float | None
    rebate: bool
    flexi: bool
    commission: float | None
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
    blend: bool
    asked_odds: Odds | None
    at: str | None
    start: date | None
    end: date | None
    race_filter: RaceFilter
    rules: Rules
    rules_file: str | None

    @classmethod
    def of(cls, strategy: AnyStrategy, **choices: Unpack[Choices]) -> "RunSpec":
        """A fit can take minutes, so whatever can be refused without one is refused here."""
        for name in choices.keys() - Choices.__annotations__:
            raise unknown("keyword", name, Choices.__annotations__)
        get = cast(dict[str, Any], choices).get
        settings, rules = get("settings") or {}, get("rules")
        spec = cls(
            given=strategy,
            settings=settings,
            strategy=load_strategy(strategy, settings),
            staking=Staking.of(
                get("pools"),
                get("stake"),
                get("bankroll"),
                get("rebate", False),
                get("flexi", False),
                get("commission"),
            ),
            model=get("model"),
            forecasts=get("forecasts"),
            blend=get("blend", False),
            asked_odds=get("odds"),
            at=get("at"),
            start=as_day(get("start")),
            end=as_day(get("end")),
            race_filter=RaceFilter.of(get("venues"), get("where")),
            rules=load_rules(rules, Store.home().rules()),
            rules_file=str(rules) if rules else None,
        )
        spec.staked()
        check_odds(spec.odds, spec.at)
        return spec

    @cached_property
    def odds(self) -> Odds:
        """As asked or, by default, without hindsight unless real prices are the point."""
        needs_prices = check_model(self.model).takes_odds or self.forecasts is not None
        return self.asked_odds or ("any" if needs_prices else cast(Odds, self.strategy.default_odds))

    def staked(self) -> Strategy:
        """A fresh copy of the strategy that knows its stake and its pools."""
        return self.staking.start(self.strategy, self.rules)[0]

    def reloaded(self) -> "RunSpec":
        """With the strategy made again, so that whatever it reads as it is made, it reads again."""
        return replace(self, strategy=load_strategy(self.given, self.settings))

    def open(self) -> Stored:
        """The stored races, under the run's rules."""
        return open_races().under(self.rules)

    def pipeline(self, stored: Stored, workers: Workers | None = None) -> Pipeline:
        """The way from the stored history, or from another, to the run's forecasts."""
        given = self.model, self.forecasts, self.odds, self.strategy.needs_shares
        return Pipeline.of(*given, at=self.at, blend=self.blend, stored=stored, workers=workers)

    def tote(self, forecasts: Forecasts) -> Tote:
        return Tote(forecasts, self.rules, partial(_features, forecasts.history), self.staking)

    def load(self, stored: Stored, workers: Workers | None = None) -> Tote:
        """The forecasts to bet on, under the rules. A fit that is missing or stale is run first."""
        # A condition that cannot be read is better heard of before the fit.
        self.race_filter.races(stored.history)
        return self.tote(self.pipeline(stored, workers).forecasts())

    def races(self, forecasts: Forecasts) -> np.ndarray:
        """The races to bet on."""
        return self.race_filter.among(forecasts.history, forecasts.races(self.start, self.end))

    def suspect_forecasts(self, forecasts: Forecasts) -> list[str]:
        """Signs of look-ahead in whatever the user brought: forecasts, features or a model."""
        if not check_model(self.model).own and self.forecasts is None:
            return []
        return suspect_forecasts(forecasts, forecasts.races(self.start, self.end))

    def source(self, history: History, races: np.ndarray, end: date | None = None) -> Source:
        return Source.of(history, races, self.start, end or self.end, self.race_filter.races(history))


def _features(history: History) -> pd.DataFrame:
    # They bring in scipy, which only a strategy that asks for them should wait for.
    from gayau.model.features.named import named_features

    return named_features(history)
