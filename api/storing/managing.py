from gayau.api.data import (
    remove,  # noqa: F401  SHIM
    stores,  # noqa: F401  SHIM
    undo,  # noqa: F401  SHIM
    use_store,  # noqa: F401  SHIM
)
