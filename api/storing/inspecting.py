from gayau.api.data import (
    check,  # noqa: F401  SHIM
    info,  # noqa: F401  SHIM
    tables,  # noqa: F401  SHIM
)
from gayau.data.summary import DataCheck  # noqa: F401  SHIM
from gayau.data.summary import check_history as check_of  # noqa: F401  SHIM
