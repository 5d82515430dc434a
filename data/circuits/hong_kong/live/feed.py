from gayau.data.circuits.following import STALE, Follower, follow  # noqa: F401  SHIM
from gayau.data.rules import load_rules


class Feed(Follower):  # SHIM
    open = staticmethod(lambda *days: follow(load_rules(), days[0] if len(days) == 1 else None))
