from gayau.cli.reports.evaluate import report as page  # noqa: F401  SHIM
