from gayau.research.stored_races import StoredRaces as Stored  # noqa: F401  SHIM
from gayau.research.stored_races import open_races  # noqa: F401  SHIM
from gayau.research.stored_races import open_store  # noqa: F401  SHIM
