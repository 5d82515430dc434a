"""How much of a forecast's edge to believe."""

from dataclasses import dataclass

from gayau.backtest.pools.outlook import Outlook, Past
from gayau.data.forecasts import Forecasts


@dataclass(frozen=True, eq=False)
class Trust:
    @classmethod
    def learnt(cls, past: Past) -> "Trust":
        return cls()

    def shrink(self, forecasts: Forecasts, line: Outlook) -> Forecasts:
        return forecasts
