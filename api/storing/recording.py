from gayau.api.recording import record  # noqa: F401  SHIM
