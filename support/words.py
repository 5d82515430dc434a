from gayau.support.messages import (
    FORMULA,  # noqa: F401  SHIM
    money,  # noqa: F401  SHIM
)
from gayau.support.messages import plural as counted  # noqa: F401  SHIM
