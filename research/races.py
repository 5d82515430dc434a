from gayau.research.stored_races import StoredRaces as Stored  # noqa: F401  SHIM
from gayau.research.stored_races import open_races as open_races
from gayau.research.stored_races import open_store as open_store
