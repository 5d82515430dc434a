from gayau.support.messages import (
    say,  # noqa: F401  SHIM
    track,  # noqa: F401  SHIM
)
