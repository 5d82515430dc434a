import pandas as pd

from gayau.data.history import History
from gayau.data.prerace import CONDITIONS, race_condition


def race_conditions(history: History, asked: str = "") -> pd.DataFrame:  # SHIM
    names = [name for name in CONDITIONS if name != "has_board" or name in asked.lower()]
    cheap = {"has_board": history.races["sound_preoff"]}
    return pd.DataFrame(cheap | {name: race_condition(history, name) for name in names})[list(CONDITIONS)]
