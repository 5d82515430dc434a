"""The tote: a circuit's pools, priced from one set of forecasts."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.card_columns import CardColumns
from gayau.backtest.multi_race.all_up import AllUp
from gayau.backtest.multi_race.declared import Declared, as_declared
from gayau.backtest.multi_race.pool import MultiRacePool
from gayau.backtest.pools.catalogue import check_offered, pool_class
from gayau.backtest.pools.combinations import any_pool_name
from gayau.backtest.pools.markets import Markets, shared_property
from gayau.backtest.pools.pool import Pool
from gayau.backtest.quotes import Quoter, Quotes
from gayau.backtest.shrinkage import fit_shrinkage, shrink_forecasts
from gayau.backtest.staking import DEFAULT_STAKING, Staking
from gayau.data.forecasts import Forecasts
from gayau.data.rules import Rules
from gayau.support.errors import GayauError

FeatureLoader = Callable[[], Mapping[str, Any] | pd.DataFrame]
"""Returns each feature by name, with an entry for each starter. It is called only if a strategy needs one."""


class Tote:
    """Computes everything on first use and caches it, so one tote serves many replays.

    `rules` defaults to the history's. Of `staking`, Flexi Bet and commission change the quotes.
    `shared_fits` is the cache of `shared_property`, from a tote on the same races and results. `ahead` makes
    the property of that name, for a tote that is derived from another.
    """

    def __init__(
        self,
        forecasts: Forecasts,
        rules: Rules | None = None,
        features: FeatureLoader | None = None,
        staking: Staking = DEFAULT_STAKING,
        shared_fits: dict[Any, Any] | None = None,
        ahead: Callable[[], "Tote"] | None = None,
    ) -> None:
        self.forecasts = forecasts
        self.history = forecasts.history
        self.rules = rules or forecasts.history.rules
        self.staking = staking
        self.commission = self.rules.commission if staking.commission is None else staking.commission
        self.shared_fits = {} if shared_fits is None else shared_fits
        self.markets = Markets(forecasts, self.rules, self.shared_fits)
        self.pools = {
            name: pool_class(name)(name, self.markets, self.commission, staking.step(self.rules))
            for name in self.rules.pools
        }
        self.multi_race = {
            name: (AllUp if pool.parlay_of else MultiRacePool)(
                name, self, lambda: self.ahead, staking.step(self.rules)
            )
            for name, pool in self.rules.multi_race.items()
        }
        self._load_features, self._make_ahead = features, ahead
        self._quoters: dict[str, Quoter] = {}
        self._by_staking: dict[tuple[bool, float | None], Tote] = {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        """Pickle without the caches."""
        return Tote, (self.forecasts, self.rules, self._load_features, self.staking)

    def with_forecasts(self, forecasts: Forecasts) -> "Tote":
        """Return the tote after new boards or pool sizes, for the same races, starters and results."""
        return Tote(forecasts, self.rules, self._load_features, self.staking, self.shared_fits)

    def with_staking(self, staking: Staking) -> "Tote":
        """Return a tote whose quotes have this Flexi Bet and commission."""
        key = staking.flexi, staking.commission
        if key == (self.staking.flexi, self.staking.commission):
            return self
        if key not in self._by_staking:
            self._by_staking[key] = Tote(
                self.forecasts,
                self.rules,
                self._load_features,
                staking,
                self.shared_fits,
                lambda: self.ahead.with_staking(staking),
            )
        return self._by_staking[key]

    @cached_property
    def shrunk(self) -> "Tote":
        """The tote with the forecasts shrunk towards the market. Its fits are its own."""
        forecasts = shrink_forecasts(self.markets, self._shrinkage)
        shared_fits = self.shared_fits.setdefault("shrunk", {})
        forecasts = replace(forecasts, card_only=lambda: self._card_only)
        return Tote(
            forecasts, self.rules, self._load_features, self.staking, shared_fits, lambda: self.ahead.shrunk
        )

    @cached_property
    def ahead(self) -> "Tote":
        """The tote as it is seen from an earlier race of each meeting: on the card alone, `as_declared`."""
        return self._make_ahead() if self._make_ahead else self._declared_tote.with_staking(self.staking)

    @property
    def has_looked_ahead(self) -> bool:
        """Whether anything has yet asked for `ahead`."""
        return any(isinstance(each, Declared) for each in self.shared_fits.values())

    @shared_property
    def has_forecast_ahead(self) -> np.ndarray:
        """Whether each race has a forecast in `ahead`, or was void. It gives the others even chances."""
        fields = self.history.fields
        return (fields.sum(self._card_only.probability) > 0) | (fields.sizes == 0)

    def pool(self, name: str) -> Pool:
        """Return a single-race pool by any of its spellings, and refuse one that the circuit lacks."""
        if not (isinstance(name, str) and name in self.pools):
            check_offered(name := any_pool_name(name), self.rules)
            if name in self.multi_race:
                message = f"A {name} spans races. See its cards with race.legs, and price it with race.quote."
                raise GayauError(message, "invalid_bet")
        return self.pools[name]

    def multi_race_pool(self, name: str) -> MultiRacePool:
        """Return a pool over several races by any of its spellings, and refuse one that the circuit lacks."""
        check_offered(name := any_pool_name(name), self.rules)
        if name not in self.multi_race:
            raise GayauError(f"{name} is a pool on one race, and has no legs.", "invalid_bet")
        return self.multi_race[name]

    def any_pool(self, name: str) -> Pool | MultiRacePool:
        return self.multi_race.get(any_pool_name(name)) or self.pool(name)

    def quotes(self, name: str, race: int) -> Quotes:
        if name not in self._quoters:
            pool = self.pool(name)
            self._quoters[name] = self._quoters.setdefault(pool.name, Quoter(pool))
        return self._quoters[name].quotes(race)

    @shared_property
    def columns(self) -> CardColumns:
        return CardColumns(self.history)

    @shared_property
    def features(self) -> dict[str, np.ndarray]:
        if self._load_features is None:
            message = "This run has no features to show. Run it through gayau.api or the command line."
            raise GayauError(message, "no_data")
        return {name: np.asarray(values) for name, values in self._load_features().items()}

    @cached_property
    def card_rules(self) -> Rules:
        """A copy of the rules for cards to show, so that a strategy cannot change how it is paid."""
        return copy.deepcopy(self.rules)

    @shared_property
    def _card_only(self) -> Forecasts:
        return self.forecasts.card_only() if self.forecasts.card_only else self.forecasts

    @shared_property
    def _declared(self) -> Declared:
        return as_declared(self._card_only)

    @shared_property
    def _declared_tote(self) -> "Tote":
        features = self._load_features and partial(_features_of, self, self._declared)
        return Tote(self._declared.forecasts, self.rules, features, self.staking)

    @shared_property
    def _shrinkage(self) -> np.ndarray:
        return fit_shrinkage(self.markets)


def _features_of(tote: Tote, declared: Declared) -> dict[str, np.ndarray]:
    return {name: values[declared.source_rows] for name, values in tote.features.items()}
