from gayau.backtest.statistics.interval import LEAST_DAYS  # noqa: F401  SHIM
from gayau.backtest.statistics.interval import LEAST_RACES  # noqa: F401  SHIM
from gayau.backtest.statistics.interval import LEAST_WINNING_RACES  # noqa: F401  SHIM
from gayau.backtest.statistics.interval import critical_value  # noqa: F401  SHIM
from gayau.backtest.statistics.interval import small_sample_factor as few_days  # noqa: F401  SHIM
