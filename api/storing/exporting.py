from gayau.api.data import (
    export,  # noqa: F401  SHIM
    simulate,  # noqa: F401  SHIM
)
