"""Features of a horse's age and sex, whose worth changes with the month and the surface."""

import numpy as np

from gayau.data.gaps import shown
from gayau.model.features import memories
from gayau.model.features.entries import Entries
from gayau.model.features.past import Columns, key_of

_VETERAN = 7
"""Older horses are too few to tell apart."""


def age_and_sex(entries: Entries, result: Columns) -> Columns:
    age, sex = shown(entries.history, "age").to_numpy(), shown(entries.history, "sex")
    young, four, old = (np.where(age > 0, is_so, np.nan) for is_so in (age <= 3, age == 4, age >= 6))
    female, gelding = (np.where(sex.notna(), sex == word, np.nan) for word in ("female", "gelding"))
    years = np.minimum(age, _VETERAN)
    peers = entries.past(key_of(years, sex), entries.month // 2, entries.surface)
    settings = {"in spring": entries.spring, "in winter": entries.winter, "off turf": entries.off_turf - 0.5}
    return {
        "age": age,
        "three or under": young,
        "four": four,
        "six or over": old,
        "female": female,
        "gelding": gelding,
        **{f"female {name}": female * setting for name, setting in settings.items()},
        **{f"young {name}": young * setting for name, setting in settings.items()},
        "its like at this time of year": peers.mean(result["margin over odds"], memories.PEERS),
    }
