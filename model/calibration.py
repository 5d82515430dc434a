from gayau.model.metrics import calibration_table as calibration  # noqa: F401  SHIM
