from tests.data.circuits.hong_kong import invented_pages  # noqa: F401  SHIM
