from gayau.data.prerace import GUARDED  # noqa: F401  SHIM
from gayau.data.prerace import visible_column as shown  # noqa: F401  SHIM
