from gayau.data.importing.merging.flattening import Disagreement  # noqa: F401  SHIM
