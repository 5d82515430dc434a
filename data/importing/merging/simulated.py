"""Simulated races are never mixed with real ones, nor with another simulation's."""

import pandas as pd

from gayau.data.importing.merging.merge import Merged
from gayau.data.importing.readers.parts import Part
from gayau.data.tables import SIMULATED_ID
from gayau.support.errors import GayauError

_LEAST_SHARED_RUNNERS = 50
_LEAST_AGREEMENT = 0.9


def make_room(stored: Merged, parts: list[Part]) -> tuple[Merged, list[str]]:
    """What the parts may be merged with, and a remark if that is not what is stored."""
    frames = [part.frame for part in parts if part.table == "runners" and len(part.frame)]
    history = stored.history
    kinds = {simulated for frame in frames for simulated in _kinds(frame, history.simulated)}
    if True in kinds and (False in kinds or (len(history.starters) and not history.simulated)):
        raise GayauError(
            "Simulated races cannot be mixed with real ones.\n"
            "Import them by themselves, into another store: gayau --store NAME data import ."
        )
    if history.simulated and False in kinds:
        return Merged.of(None, {}, history.rules), [
            "The real races replace the simulated ones that were stored."
        ]
    if history.simulated and any(_another_simulation(stored, frame) for frame in frames):
        return Merged.of(None, {}, history.rules), ["This simulation replaces the one that was stored."]
    return stored, []


def _kinds(runners: pd.DataFrame, unknown: bool) -> set[bool]:
    """Whether the runners are simulated. Rows that name no horse only add to what is stored."""
    if "horse_id" in runners and runners["horse_id"].notna().any():
        return set(runners["horse_id"].dropna().str.startswith(SIMULATED_ID).unique().tolist())
    return {False} if "horse" in runners else {unknown}


def _another_simulation(stored: Merged, runners: pd.DataFrame) -> bool:
    compared = [name for name in ("horse_id", "position") if name in runners]
    if not compared or "number" not in runners:
        return False
    key = ["date", "race_no", "number"]
    old = stored.history.keyed(stored.history.starters[["race", "number", *compared]]).dropna()
    both = old.merge(runners[key + compared].dropna(), on=key)
    agreement = [(both[f"{name}_x"] == both[f"{name}_y"]).mean() for name in compared]
    return len(both) >= _LEAST_SHARED_RUNNERS and min(agreement) < _LEAST_AGREEMENT
