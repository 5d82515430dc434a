from gayau.data.importing.cells import BadCell  # noqa: F401  SHIM
from gayau.data.text import canonical as plain  # noqa: F401  SHIM
from gayau.data.text import free_text as words  # noqa: F401  SHIM
from gayau.data.text import identifier  # noqa: F401  SHIM
from gayau.data.text import name_key as spelling  # noqa: F401  SHIM
from gayau.data.text import normalise_text as ordinary  # noqa: F401  SHIM
