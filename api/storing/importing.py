from gayau.api.importing import Imported, Rows, import_data  # noqa: F401  SHIM
