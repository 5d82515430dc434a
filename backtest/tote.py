"""The tote: a circuit's pools, priced from one set of forecasts."""

import copy
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.card_columns import CardColumns
from gayau.backtest.pools.catalogue import check_offered, pool_class
from gayau.backtest.pools.combinations import pool_name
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
    `shared_fits` is the cache of `shared_property`, from a tote on the same races and results.
    """

    def __init__(
        self,
        forecasts: Forecasts,
        rules: Rules | None = None,
        features: FeatureLoader | None = None,
        staking: Staking = DEFAULT_STAKING,
        shared_fits: dict[Any, Any] | None = None,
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
        self._load_features = features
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
            tote = Tote(self.forecasts, self.rules, self._load_features, staking, self.shared_fits)
            self._by_staking[key] = tote
        return self._by_staking[key]

    @cached_property
    def shrunk(self) -> "Tote":
        """The tote with the forecasts shrunk towards the market. Its fits are its own."""
        forecasts = shrink_forecasts(self.markets, self._shrinkage)
        shared_fits = self.shared_fits.setdefault("shrunk", {})
        return Tote(forecasts, self.rules, self._load_features, self.staking, shared_fits)

    def pool(self, name: str) -> Pool:
        """Return a pool by any of its spellings, and refuse one that the circuit lacks."""
        if not (isinstance(name, str) and name in self.pools):
            name = pool_name(name)
            check_offered(name, self.rules)
        return self.pools[name]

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
    def _shrinkage(self) -> np.ndarray:
        return fit_shrinkage(self.markets)
