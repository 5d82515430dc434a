"""Forecasts and a tote's rules, prepared once and replayed many times."""

import copy
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from gayau.backtest.events import RaceCard
from gayau.backtest.pools import combinations
from gayau.backtest.pools.chances import Chances, fit_discounts
from gayau.backtest.pools.combinations import frozen, pool_name
from gayau.backtest.pools.tote_pool import TotePool
from gayau.backtest.programme import Programme
from gayau.backtest.quotes import quoter
from gayau.data.forecasts import Forecasts
from gayau.data.history import History
from gayau.data.rules import Rules, load_rules
from gayau.data.tables import AFTER_THE_OFF, COLUMNS, POOLS, Pool
from gayau.support.errors import GayauError, unknown

_HIDDEN = (*AFTER_THE_OFF, "win_odds", "preoff_odds")
"""Odds reach a card only as its board. A pre-off price may be missing because of how the horse ran."""


@dataclass(frozen=True, eq=False)
class Tote:
    """Nothing is worked out until a strategy asks for it, and then it is kept."""

    forecasts: Forecasts
    rules: Rules = field(default_factory=load_rules)

    def __reduce__(self) -> tuple[type, tuple[Forecasts, Rules]]:
        return Tote, (self.forecasts, self.rules)

    def card(self, race: int) -> RaceCard:
        return RaceCard(self.programme, int(race), slice(*self.forecasts.history.fields.offsets[race:][:2]))

    @cached_property
    def pools(self) -> dict[str, TotePool]:
        history, board, probability = self.forecasts.history, self.forecasts.board, self.forecasts.probability
        # Races from before the first forecast still teach how places fall and what pools pay.
        forecast, market = (
            Chances(history.fields, win, partial(fit_discounts, history, win))
            for win in (np.where(np.isnan(probability), board.market, probability), board.market)
        )
        return {name: TotePool(name, history, board, forecast, market, self.rules) for name in POOLS}

    @cached_property
    def programme(self) -> Programme:
        forecasts, history, board = self.forecasts, self.forecasts.history, self.forecasts.board
        numbers = frozen(history.starters["number"].to_numpy())

        @cache
        def quoter_of(name: str) -> Any:
            if name not in POOLS:
                return quoter_of(pool_name(name))
            return quoter(self.pools[name], numbers, history.fields.sum(forecasts.probability) > 0)

        def orders(race: int, places: int) -> np.ndarray:
            if places not in (1, 2, 3, 4):
                raise GayauError(f"Orders are known for the first 1 to 4 places, not {places}.")
            pool = Pool(places, places, True)
            rows = combinations.listed(pool, int(history.fields.sizes[race])) + history.fields.offsets[race]
            return self.pools["win"].forecast.of(pool, rows)

        return Programme(
            numbers,
            frozen(board.odds),
            frozen(board.market),
            frozen(forecasts.probability),
            None if forecasts.share is None else frozen(forecasts.share),
            frozen(board.preoff),
            copy.deepcopy(self.rules),
            cache(lambda name: _column(history, name)),
            quoter_of,
            orders,
        )

    @cached_property
    def starters(self) -> list[frozenset[int]]:
        """Each race's numbers. Races that are numbered from 1 without a gap share their sets."""
        numbers, fields = self.programme.numbers, self.forecasts.history.fields
        unbroken = [frozenset(range(1, size + 1)) for size in range(fields.sizes.max() + 1)]
        starters = [unbroken[size] for size in fields.sizes.tolist()]
        gaps = np.flatnonzero(numbers != np.arange(len(numbers)) - fields.offsets[fields.race] + 1)
        for race in set(fields.race[gaps].tolist()):
            starters[race] = frozenset(numbers[fields.offsets[race] : fields.offsets[race + 1]].tolist())
        return starters

    @cached_property
    def outcomes(self) -> np.ndarray:
        """Each starter's position and final odds."""
        return self.forecasts.history.starters[["position", "win_odds"]].to_numpy().T

    @cached_property
    def withdrawn(self) -> set[tuple[int, int]]:
        """Races and numbers."""
        withdrawn = self.forecasts.history.withdrawn
        return set(zip(withdrawn["race"].tolist(), withdrawn["number"].tolist(), strict=True))


def _column(history: History, name: str) -> list[Any] | np.ndarray:
    known = [name for table in ("races", "runners") for name in COLUMNS[table] if name not in _HIDDEN]
    if name not in known:
        raise unknown("column of the card", name, dict.fromkeys(known))
    if name == "date":
        return history.days.tolist()
    column = (history.races if name in history.races else history.starters)[name]
    values = (
        column.fillna("").to_numpy(object, copy=True) if column.dtype == "str" else frozen(column.to_numpy())
    )
    values.flags.writeable = False
    return values.tolist() if name in history.races else values
