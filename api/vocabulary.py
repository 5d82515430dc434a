"""The names that a user's own strategy is written with."""

from gayau.backtest.bets import Bet as Bet
from gayau.backtest.race_card import RaceCard as RaceCard
from gayau.backtest.race_card import RaceResult as RaceResult
from gayau.backtest.strategy import Strategy as Strategy
from gayau.support.errors import GayauError as GayauError
