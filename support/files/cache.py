from gayau.support.cache import Frames  # noqa: F401  SHIM
from gayau.support.cache import cached_frames as remembered  # noqa: F401  SHIM
