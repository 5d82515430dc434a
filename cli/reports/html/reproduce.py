from gayau.cli.reports.reproduce import ga_yau_report as ga_yau  # noqa: F401  SHIM
from gayau.cli.reports.reproduce import profit_loss_report as profit_loss  # noqa: F401  SHIM
