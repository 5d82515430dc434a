from gayau.cli.reports.output import Files  # noqa: F401  SHIM
