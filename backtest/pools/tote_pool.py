"""A pool as one run meets it: its size, its prices when the bets are struck, and what it pays a stake."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gayau.backtest.pools.chances import Rows
from gayau.backtest.pools.expectation import Expectation, Predictors
from gayau.backtest.pools.pool_board import PoolBoard, lasting
from gayau.backtest.pools.pool_history import PoolHistory, Prices
from gayau.backtest.pools.snapshots import Snapshot
from gayau.backtest.pools.terms import UNDILUTED, Terms
from gayau.data.forecasts import Forecasts
from gayau.data.tables import Pool


@dataclass(frozen=True, eq=False)
class TotePool:
    record: PoolHistory
    forecasts: Forecasts
    line: Snapshot
    board: Snapshot
    commission: float
    step: float
    """What one combination's stake is a multiple of."""
    learnt: "TotePool | None"
    """The same pool on the same past, whose fits to it serve again."""

    @cached_property
    def name(self) -> str:
        return self.record.name

    @property
    def kind(self) -> Pool:
        return self.record.kind

    @property
    def open(self) -> np.ndarray:
        return self.record.open

    @cached_property
    def market(self) -> str:
        """The pool whose money this one shares, or itself."""
        return self.record.rules.shares or self.name

    def terms(self, races: int | np.ndarray) -> Terms:
        """As they were known when the bets were struck."""
        return self._terms(self._sizes[0], races)

    def closing_terms(self, races: int | np.ndarray) -> Terms:
        return self._terms(self._sizes[1], races)

    def paying_terms(self, races: np.ndarray) -> Terms:
        """Once the result is known. A dead heat leaves each winner a smaller share of the pool."""
        return self.closing_terms(races)._replace(share=self.record.paid_out[races] / self.record.paid[races])

    def prices(self, races: np.ndarray, rows: Rows) -> Prices:
        """The prices of combinations, each a race and its starters. The market is the board's."""
        probability, market, odds = self.record.prices(self.line, races, rows)
        if self._boarded[races].any():
            market = self.record.chance(self.board.market, races, rows)
        return Prices(
            probability, market, self._returned(self._sharpened(races, rows, odds), self.terms(races))
        )

    def closing_prices(self, races: np.ndarray, rows: Rows) -> Prices:
        """The same had the final Win odds been seen as well."""
        probability, market, odds = self.record.prices(self.record.past.closing, races, rows)
        odds = self._returned(self._sharpened(races, rows, odds), self.closing_terms(races))
        return Prices(probability, market, odds)

    def price_paid(self, race: int, odds: float, stake: float) -> float:
        """The return on 1 of a winning stake whose official dividend returned `odds`, on `paying_terms`."""
        share = self.record.paid_out.item(race) / self.record.paid.item(race)
        terms = Terms(self._sizes[1].item(race), share, 0, *self._fixed)
        return odds if terms.kept(odds, stake) > UNDILUTED else float(terms.price(odds, stake))

    def _sharpened(self, races: np.ndarray, rows: Rows, odds: np.ndarray) -> np.ndarray:
        if not ((own := self._own_board) and own.covers[races].any()):
            return odds
        implied = self.record.prices(self.board, races, rows).odds
        return self._lasting.of(races, Predictors(odds, own.departure(rows, implied)))

    def _returned(self, odds: np.ndarray, terms: Terms) -> np.ndarray:
        # A lone ticket can take no more than the pool.
        odds = np.maximum(np.minimum(odds, terms.size * terms.share / terms.unit), max(terms.least_odds, 1))
        return odds - (odds - 1) * self.commission if self.commission else odds

    def _terms(self, sizes: np.ndarray, races: int | np.ndarray) -> Terms:
        share = self.record.paid_out[races] / self.record.winners[races]
        return Terms(sizes[races], share, self._rebate[races], *self._fixed)

    @cached_property
    def _fixed(self) -> tuple[float, float, float, float]:
        rules = self.record.past.rules
        return rules.rebate_least_loss, self.record.least_odds, rules.unit, self.step

    @cached_property
    def _rebate(self) -> np.ndarray:
        return self.record.rules.rebate.on(self.forecasts.history.days).astype(float)

    @cached_property
    def _sizes(self) -> tuple[np.ndarray, np.ndarray]:
        """Each race's size as last read by the time of its board, and as last read at all, or the rules'."""
        history, board = self.forecasts.history, self.forecasts.board
        known = self.record.rules.size.on(history.days).astype(float)
        pools = self.record.past.rules.pools
        merged = [name for name, rules in pools.items() if (rules.shares or name) == self.market]
        last, read = known.copy(), history.sizes_by(merged, board.read_at)
        if len(read):
            read = read[read["size"] > 0].sort_values(["read_at", "size"], na_position="first")
            race, when = read["race"].to_numpy(), read["read_at"].to_numpy()
            in_time = np.isnat(when) | (when <= board.read_at[race]) | ~board.preoff[race]
            for sizes, readings in ((known, read[in_time]), (last, read)):
                latest = readings.drop_duplicates("race", keep="last")
                sizes[latest["race"]] = latest["size"]
        return known, last

    @cached_property
    def _boarded(self) -> np.ndarray:
        """The races that have a pre-off Win board, which differs from their line."""
        board = self.forecasts.board
        return board.preoff & board.priced(self.forecasts.history.fields)

    @cached_property
    def _own_board(self) -> PoolBoard | None:
        return (
            None if self.market == "win" else PoolBoard.of(self.record, self.forecasts.board.pool(self.name))
        )

    @cached_property
    def _lasting(self) -> Expectation:
        """How earlier dividends followed the pool's own board, given the final Win odds.

        A runner that drifts in every pool pays more but also wins less, so that part must not count.
        """
        if self.learnt:
            return self.learnt._lasting
        record, own, (race, rows, paid) = self.record, self._own_board, self.record.ordinary
        listed = own.quoted(rows) > 0 if own else np.zeros(len(race), bool)
        race, rows, paid = race[listed], rows[:, listed], paid[listed]
        guess, implied = (
            record.prices(snapshot, race, rows).odds for snapshot in (record.past.closing, self.board)
        )
        departure = own.departure(rows, implied) if own else [guess, guess]
        return Expectation(
            record.past.step, race, Predictors(guess, departure), paid, lasting(self.kind.picks)
        )
