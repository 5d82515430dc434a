"""The class of each pool, and what can be said of a pool from its name alone."""

from gayau.backtest.pools.bracket import BracketPool
from gayau.backtest.pools.place import EachWayPool, PlacePool
from gayau.backtest.pools.pool import Pool
from gayau.backtest.pools.win import LayPool, WinPool
from gayau.data.rules import Rules
from gayau.data.tables import MULTI_RACE_POOLS, POOLS
from gayau.support.errors import GayauError, unknown

_SUBCLASSES: dict[str, type[Pool]] = {
    "win": WinPool,
    "place": PlacePool,
    "bracket_quinella": BracketPool,
    "each_way": EachWayPool,
    "lay": LayPool,
}


def pool_class(name: str) -> type[Pool]:
    """Return the class that prices and settles a pool."""
    return _SUBCLASSES.get(name, Pool)


def several_can_win(name: str) -> bool:
    """Return whether different bets can win a single-race pool together, without a dead heat."""
    shape = POOLS.get(name)
    return shape is not None and (shape.picks < shape.places or shape.against)


def local_name(name: str, rules: Rules) -> str:
    """Return the name of a ticket's pool as the circuit prints it, such as `Wide` or `Win + Place`."""
    if "+" in name:
        return " + ".join(local_name(pool, rules) for pool in name.split("+"))
    title = rules.all_pools[name].title if name in rules.all_pools else ""
    return title or name.replace("_", " ").replace("4", " 4").title()


def check_offered(name: str, rules: Rules) -> None:
    if name in (pools := rules.all_pools):
        return
    if name not in POOLS and name not in MULTI_RACE_POOLS:
        raise unknown("pool", name, pools)
    raise GayauError(
        f"The rules of {rules.title} have no {name} pool. Choose from: {', '.join(pools)}.", "unknown_name"
    )
