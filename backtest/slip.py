from gayau.backtest.tickets import ticket_table as tickets  # noqa: F401  SHIM
from gayau.backtest.tickets import to_slip as on_slip  # noqa: F401  SHIM
