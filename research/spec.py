"""A run as the user asked for it, read and checked once. Every command that bets shares it."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypedDict, Unpack, cast

import numpy as np
import pandas as pd

from gayau.backtest.staking import Staking
from gayau.backtest.strategy import Strategy
from gayau.backtest.tote import Tote
from gayau.data.boards import Odds, check_odds
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.rules import Rules, load_rules
from gayau.data.source import Source
from gayau.data.store import Store
from gayau.research.checking import Checked, load_checked
from gayau.research.fits.forecasts import OwnForecasts, Pipeline
from gayau.research.fits.models import check_model
from gayau.research.race_filter import RaceFilter
from gayau.research.races import Stored, open_races
from gayau.research.strategies import (
    AnyStrategy,
    load_strategy,
    plain_attributes,
    strategy_files,
    strategy_name,
)
from gayau.support.arguments import Day, as_day
from gayau.support.digests import digest
from gayau.support.errors import unknown
from gayau.support.file_reads import file_digest
from gayau.support.jobs import Workers

_FIRST_ROWS = 100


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
        """As asked or else the default. `pipeline` and `checked` may find that a run needs later odds."""
        default = "any" if check_model(self.model).takes_odds else cast(Odds, self.strategy.default_odds)
        return self.asked_odds or default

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
        pipeline = Pipeline.of(*given, at=self.at, blend=self.blend, stored=stored, workers=workers)
        return self._with_prices(pipeline)

    def checked(self, pipelines: Sequence[Pipeline]) -> Checked:
        """The forecasts to bet on, tested for look-ahead. A fit that is missing or stale is run first."""
        history = pipelines[0].history
        # A condition that cannot be read is better heard of before the fit.
        self.race_filter.races(history)
        period = history.between(self.start, self.end)
        priced = [self._with_prices(each, period) for each in pipelines]
        return load_checked(priced, self.start, self.end, default_odds=self.asked_odds is None)

    def _with_prices(self, pipeline: Pipeline, period: np.ndarray | None = None) -> Pipeline:
        """By default, a run that can have no line takes the final odds where it has no board."""
        unpriced = self.asked_odds is None and pipeline.odds == "preoff" and pipeline.lacks_line(period)
        return pipeline.changed(odds="any") if unpriced else pipeline

    def tote(self, forecasts: Forecasts) -> Tote:
        return Tote(forecasts, self.rules, partial(_features, forecasts.history), self.staking)

    def load(self, stored: Stored, workers: Workers | None = None) -> Tote:
        """The forecasts to bet on, under the rules."""
        return self.tote(self.checked([self.pipeline(stored, workers)]).forecasts[0])

    def races(self, forecasts: Forecasts) -> np.ndarray:
        """The races to bet on."""
        return self.race_filter.among(forecasts.history, forecasts.races(self.start, self.end))

    def variant(self, forecasts: Forecasts) -> str:
        """A digest of what is being tried. It leaves out the stake, the bankroll and the stored races."""
        strategy, fit = self.staked(), check_model(self.model).fit
        options = (
            strategy_name(strategy),
            {name: value for name, value in plain_attributes(strategy).items() if name != "stake"},
            (strategy.pools, self.staking.flexi, self.staking.commission, self.rules_file),
            (self.blend, self.odds, self.at, self.start, self.end, self.race_filter),
            fit.settings if fit else self.model,
        )
        files = [*(fit.settings.files if fit else []), *strategy_files(self.given)]
        # A file of forecasts grows with the store, so it is known by its first rows.
        own = (
            b"" if self.forecasts is None else forecasts.probability[forecasts.probability > 0][:_FIRST_ROWS]
        )
        return digest(repr(options), own, *map(file_digest, files))[:16]

    def source(self, history: History, races: np.ndarray, end: date | None = None) -> Source:
        return Source.of(history, races, self.start, end or self.end, self.race_filter.races(history))


def _features(history: History) -> pd.DataFrame:
    # They bring in scipy, which only a strategy that asks for them should wait for.
    from gayau.model.features.named import named_features

    return named_features(history)
