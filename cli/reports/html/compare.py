from gayau.cli.reports.workbench.compare import report as page  # noqa: F401  SHIM
