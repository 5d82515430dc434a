"""The keywords that several functions share, documented once."""

import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

from gayau.support.errors import unknown

Function = TypeVar("Function", bound=Callable[..., Any])

_DESCRIPTIONS = {
    "strategy": "A built-in strategy's name, a `.py` file, a `Strategy` subclass or an instance of one.",
    "settings": "Values for the strategy's fields, such as `{'threshold': 0.1}`.",
    "model": "A built-in model, a named fit or a `.py` file. The default is `ensemble`.",
    "forecasts": "Your own forecasts in place of a model's, as a file or a data frame.",
    "blend": "Whether to blend your forecasts or model with `ensemble`.",
    "odds": "The odds that each race is decided on: `preoff`, `none`, `final` or `any`.",
    "at": "Use the last board read this long before the off (`'10m'`), or by this time (`'12:00'`).",
    "start": "The first day, as a date or text such as `'2018-09-01'`.",
    "end": "The last day, included.",
    "venues": "Only races at these venues.",
    "where": "Only races that meet these conditions, such as `'distance >= 1600'`.",
    "pools": "The pools to bet in. The default is Win.",
    "stake": "The stake on each bet. The default is 100.",
    "bankroll": "The money to start with. The default is no limit, or 100,000 for `kelly`.",
    "rebate": "Whether to apply the tote's rebates on large losing tickets.",
    "tickets": 'The most tickets in one pool of one race, or "all". It is 3 for the built-in strategies.',
    "flexi": "Whether to spread a ticket's total over its combinations, at under a unit each.",
    "commission": "An exchange's charge on net winnings, as a fraction. The default is the circuit's.",
    "rules": "A circuit's name or a `.toml` file, in place of the store's rules.",
    "late_money": "The cut that a profit must survive in the returns of bets chosen on final odds.",
    "by": "What to break the result down by: `season`, `month`, `odds`, `pool` or a pre-race column.",
    "card": "A file, a data frame, or a date whose card is to be fetched.",
    "races": "Only these races, each named by its number or, where races go by it, its off time.",
    "journal": "Whether to record the advised tickets in the journal.",
    "mapping": "The column that each of the card's headers stands for, as in `import_data`.",
    "date_order": "The order of the parts of the card's dates, as in `import_data`.",
    "legs": "The races of a pool over several, as `'treble=2/3/4'`, in place of the rules' usual ones.",
    "columns": "Numeric pre-race columns of your own table, to add as features.",
    "features": "A `.py` file whose `features(runners)` function adds features.",
    "jobs": "The number of processes to use. The default is one for each core.",
    "scheduler": "The address of a Dask cluster to run on instead.",
}


def with_shared_keywords(function: Function) -> Function:
    """Add the shared keywords to a docstring that ends with `Args:`, and refuse a mistyped keyword."""
    names, own = inspect.signature(function).parameters, inspect.getdoc(function) or ""

    @wraps(function)
    def checked(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords.keys() - names:
            raise unknown("keyword", name, (each for each in names if each != "cls"))
        return function(*arguments, **keywords)

    shared = [name for name in names if name in _DESCRIPTIONS and f"\n    {name}: " not in own]
    checked.__doc__ = "\n    ".join([own, *(f"{name}: {_DESCRIPTIONS[name]}" for name in shared)])
    return cast(Function, checked)
