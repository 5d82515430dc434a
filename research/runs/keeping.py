from gayau.research.runs.tracking import days_of  # noqa: F401  SHIM
