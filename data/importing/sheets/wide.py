from gayau.data.importing.sheets.reshaping import SET  # noqa: F401  SHIM
from gayau.data.importing.sheets.reshaping import wide_to_long as unfolded  # noqa: F401  SHIM
