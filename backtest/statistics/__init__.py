"""What a ledger made, and how sure one can be of it. Everything here is deterministic, and needs no scipy."""

from gayau.backtest.statistics.money import Totals  # noqa: F401  SHIM
from gayau.backtest.statistics.money import totals  # noqa: F401  SHIM
from gayau.backtest.statistics.summary import Summary  # noqa: F401  SHIM
from gayau.backtest.statistics.verdict import Verdict  # noqa: F401  SHIM
