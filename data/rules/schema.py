from gayau.data.rules import POUNDS_A_KILOGRAM  # noqa: F401  SHIM
