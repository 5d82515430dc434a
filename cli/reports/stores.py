from gayau.cli.reports.data import show_change, show_stores  # noqa: F401  SHIM
