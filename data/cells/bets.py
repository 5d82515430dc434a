"""Pools and their combinations."""

import re

from gayau.data.cells.text import BadCell, plain
from gayau.data.tables import POOLS

_POOLS = {
    **{name.upper().replace("_", ""): name for name in POOLS},
    **dict(
        zip(
            ["獨贏", "位置", "連贏", "位置Q", "二重彩", "單T", "三重彩", "四連環", "四重彩"],
            POOLS,
            strict=True,
        )
    ),
    **dict(zip(["WIN", "PLA", "QIN", "QPL", "FCT", "TRI", "TCE", "FF", "QTT"], POOLS, strict=True)),
    "FIRSTFOUR": "first4",
    "EXACTA": "forecast",
    "TRIFECTA": "tierce",
}
_OTHER_POOLS = re.compile("DOUBLE|TREBLE|TRIPLE|SIXUP|CHALLENGE|PICK|COMPOSITE|[孖揀]|三[寶T]|六環|師王|組合")


def pool(cell: str) -> str | None:
    """One of `POOLS`, or None for a pool that spans races or groups horses."""
    text = re.sub(r"[\s_-]", "", plain(cell))
    if text not in _POOLS and not _OTHER_POOLS.search(text):
        raise BadCell(f"is not a pool. Choose from: {', '.join(POOLS)}")
    return _POOLS.get(text)


def combination(cell: str, pool: str) -> str | None:
    """Horse numbers joined by '-', ascending where the pool takes them in any order.

    F stands for any horse, and a last M for any order.
    """
    picks, _, ordered = POOLS[pool]
    text = plain(cell).removesuffix(".0")
    if not text:
        return None
    named = [pick.lstrip("0") for pick in re.split(r"[\s,;/+>.-]+", text.strip("[]()"))]
    any_order = ["M"] * ("M" in named and ordered)
    named = [pick for pick in named if pick != "M"]
    numbers = [pick for pick in named if pick != "F"]
    valid = all(re.fullmatch("[0-9]{1,3}", pick) for pick in numbers) and len(set(numbers)) == len(numbers)
    if not (valid and numbers and len(named) == picks):
        example = "-".join("7314"[:picks])
        raise BadCell(f"is not a {pool} combination, such as {example}")
    return "-".join(
        named + any_order if ordered else sorted(named, key=lambda pick: (pick == "F", len(pick), pick))
    )
