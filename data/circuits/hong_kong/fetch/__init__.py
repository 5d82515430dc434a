from gayau.data import updating as hkjc  # noqa: F401  SHIM
