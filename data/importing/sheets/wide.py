from gayau.data.importing.sheets.reshaping import SET  # noqa: F401  SHIM
from gayau.data.importing.sheets.reshaping import unfolded  # noqa: F401  SHIM
