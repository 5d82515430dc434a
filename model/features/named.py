from gayau.model.features.table import (
    identifiers,  # noqa: F401  SHIM
    named_features,  # noqa: F401  SHIM
)
