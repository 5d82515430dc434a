"""Reading gear codes."""

import pandas as pd

from gayau.model.features.past import Columns

_GEAR = {
    "blinkers first time": r"\b(?:B|V)1",
    "other headgear first time": r"\b(?:CP|PC|P|H|SR|E|BO)1",
    "tongue tie or noseband first time": r"\b(?:TT|XB)1",
    "gear back on": r"[A-Z]2",
    "blinkers off": r"\b(?:B|V)-",
    "other gear off": r"\b(?:CP|PC|P|H|SR|E|BO|TT|XB)-",
    "blinkers": r"\b(?:B|V)[12]?(?:$|[^-A-Z])",
    "hood": r"\bH[12]?(?:$|[^-A-Z])",
    "tongue tie": r"\bTT[12]?(?:$|[^-A-Z])",
}


def worn(gear: pd.Series) -> Columns:
    """What each starter wears, and what has changed. A blank is no gear, so it singles nobody out."""
    codes, distinct = pd.factorize(gear.fillna(""))
    return {name: distinct.str.contains(pattern, case=False)[codes] for name, pattern in _GEAR.items()}
