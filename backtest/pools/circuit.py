"""A circuit's pools, each of the kind that prices and settles it."""

from gayau.backtest.pools.bracket import BracketPool
from gayau.backtest.pools.place import EachWayPool, PlacePool
from gayau.backtest.pools.pool_history import PoolHistory
from gayau.backtest.pools.snapshots import PastMarkets
from gayau.backtest.pools.win import LayPool, WinPool
from gayau.data.rules import Rules
from gayau.data.tables import BRACKET_POOL
from gayau.support.errors import GayauError


def pools_of(past: PastMarkets) -> dict[str, PoolHistory]:
    win = WinPool("win", past)
    special = [
        win,
        PlacePool("place", past),
        BracketPool(BRACKET_POOL, past),
        EachWayPool("each_way", past, win),
        LayPool("lay", past, win),
    ]
    by_name = {pool.name: pool for pool in special}
    return {name: by_name.get(name) or PoolHistory(name, past) for name in past.rules.pools}


def check_offered(name: str, rules: Rules) -> None:
    if name not in rules.pools:
        raise GayauError(
            f"The rules of {rules.title} have no {name} pool. Choose from: {', '.join(rules.pools)}."
        )
