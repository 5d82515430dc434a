"""Forecasts and a circuit's rules, prepared once and replayed many times."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from gayau.backtest.card.events import ProgrammeHandle, RaceCard, cards
from gayau.backtest.card.past_runs import PastRuns
from gayau.backtest.card.programme import Programme, column
from gayau.backtest.card.quotes import Quotes, quoter
from gayau.backtest.pools import combinations
from gayau.backtest.pools.circuit import check_offered, pools_of
from gayau.backtest.pools.combinations import pool_name
from gayau.backtest.pools.pool_history import PoolHistory
from gayau.backtest.pools.snapshots import PastMarkets, Snapshot
from gayau.backtest.pools.tote_pool import TotePool
from gayau.backtest.shrinkage import Trust
from gayau.backtest.staking import Staking
from gayau.data.forecasts import Forecasts
from gayau.data.rules import Rules
from gayau.data.tables import Pool
from gayau.support.errors import GayauError

_THE_HISTORYS: Any = None

Features = Callable[[], Mapping[str, Any] | pd.DataFrame]
"""Gives each feature by name, with one entry a starter. It is called only if a strategy asks for one."""


@dataclass(frozen=True, eq=False)
class Tote:
    """Nothing is worked out until a strategy asks for it, and then it is kept."""

    forecasts: Forecasts
    rules: Rules = _THE_HISTORYS
    features: Features | None = None
    staking: Staking = field(default_factory=Staking)
    """Its Flexi Bet and commission change the quotes, and its rebate is the favourite's too."""
    learnt: "Tote | None" = None
    """A tote on the same races and results, whose fits to them serve again."""

    def __post_init__(self) -> None:
        if self.rules is _THE_HISTORYS:
            object.__setattr__(self, "rules", self.forecasts.history.rules)

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return Tote, (self.forecasts, self.rules, self.features, self.staking)

    def on(self, forecasts: Forecasts) -> "Tote":
        """The tote once new boards or pool sizes have come in, for the same races, starters and results."""
        return replace(self, forecasts=forecasts, learnt=self.learnt or self)

    def under(self, staking: Staking, shrink: bool = False) -> "Tote":
        """The tote as a run that is staked in this way sees it."""
        tote, key = self._shrunk if shrink else self, (staking.flexi, staking.commission)
        if key == (tote.staking.flexi, tote.staking.commission):
            return tote
        return tote._variants.setdefault(key, replace(tote, staking=staking, learnt=tote.learnt or tote))

    def card(self, race: int) -> RaceCard:
        return next(cards(ProgrammeHandle(self.programme), self.forecasts.history.fields, np.array([race])))

    def pool(self, name: str) -> TotePool:
        """By any of its names. One that the circuit lacks is refused."""
        if not (isinstance(name, str) and name in self.pools):
            check_offered(name := pool_name(name), self.rules)
        return self.pools[name]

    @property
    def commission(self) -> float:
        return self.rules.commission if self.staking.commission is None else self.staking.commission

    @cached_property
    def pools(self) -> dict[str, TotePool]:
        step, learnt = self.staking.step(self.rules), self.learnt.pools if self.learnt else {}
        return {
            name: TotePool(record, self.forecasts, *self._snapshots, self.commission, step, learnt.get(name))
            for name, record in self._records.items()
        }

    @cached_property
    def programme(self) -> Programme:
        forecasts, history, (line, board) = self.forecasts, self.forecasts.history, self._snapshots

        @cache
        def quoter_of(name: str) -> Callable[[int], Quotes]:
            tote_pool = self.pool(name)
            return quoter(tote_pool) if name == tote_pool.name else quoter_of(tote_pool.name)

        return Programme(
            numbers=history.starters["number"].to_numpy(np.int64).tobytes(),
            odds=_packed(board.odds),
            market=_packed(board.market.win),
            line=_packed(line.market.win),
            probability=_packed(line.forecast.win),
            share=None if forecasts.share is None else _packed(forecasts.share),
            policy=forecasts.policy,
            commission=self.commission,
            preoff=~line.final,
            rules=copy.deepcopy(self.rules),
            column=cache(partial(column, history)),
            quoter=quoter_of,
            orders=self._orders,
            boards=self._boards,
            features=lambda: self._features,
            past=self.learnt.programme.past if self.learnt else PastRuns(history),
        )

    @cached_property
    def outcomes(self) -> np.ndarray:
        """Each starter's position, final odds and whether it was placed."""
        return self.forecasts.history.starters[["position", "win_odds", "placed"]].to_numpy().T

    def _orders(self, race: int, places: int) -> np.ndarray:
        if places not in (1, 2, 3, 4):
            raise GayauError(f"Orders are known for the first 1 to 4 places, not {places}.")
        fields, pool = self.forecasts.history.fields, Pool(places, places, True)
        rows = combinations.listed(pool, int(fields.sizes[race])) + fields.offsets[race]
        return self._snapshots[0].forecast.of(pool, rows)

    def _boards(self, race: int, pool: str) -> pd.DataFrame:
        return self.forecasts.board.so_far(race, self.pool(pool).name)

    @cached_property
    def _features(self) -> dict[str, np.ndarray]:
        if self.learnt:
            return self.learnt._features
        if self.features is None:
            raise GayauError(
                "This run has no features to show. Run it through gayau.api or the command line."
            )
        return {name: np.asarray(values) for name, values in self.features().items()}

    @cached_property
    def _past(self) -> PastMarkets:
        return self.learnt._past if self.learnt else PastMarkets(self.forecasts, self.rules)

    @cached_property
    def _records(self) -> dict[str, PoolHistory]:
        return self.learnt._records if self.learnt else pools_of(self._past)

    @cached_property
    def _snapshots(self) -> tuple[Snapshot, Snapshot]:
        """At the line, and by the board."""
        line = self._past.at_the_line(self.forecasts)
        return line, self._past.at_the_board(self.forecasts, line)

    @cached_property
    def _trust(self) -> Trust:
        return self.learnt._trust if self.learnt else Trust.learnt(self._past)

    @cached_property
    def _shrunk(self) -> "Tote":
        forecasts = self._trust.shrink(self.forecasts, self._snapshots[0])
        return replace(self, forecasts=forecasts, learnt=self.learnt and self.learnt._shrunk)

    @cached_property
    def _variants(self) -> dict[tuple[bool, float | None], "Tote"]:
        return {}


def _packed(values: np.ndarray) -> bytes:
    return values.astype(float, copy=False).tobytes()
