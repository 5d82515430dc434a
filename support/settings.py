from gayau.support.arguments import configure  # noqa: F401  SHIM
from gayau.support.arguments import parse_settings as convert  # noqa: F401  SHIM
from gayau.support.arguments import setting_names as names_of  # noqa: F401  SHIM
