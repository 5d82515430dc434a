"""Files that are about horses, not races: form records and profiles.

They were collected long after the races, and which horses they cover depends on how their careers went. So
what they say of a race's runners is kept only if every starter then has it (see also `gayau.data.gaps`).
"""

from collections import Counter

import numpy as np
import pandas as pd

from gayau.data.gaps import LIFELONG
from gayau.data.importing.merging.horses import REUSE, brands
from gayau.data.importing.merging.overlay import flatten
from gayau.data.importing.merging.ranks import RANKS, written
from gayau.data.importing.merging.stack import STORED, Stack
from gayau.data.importing.readers.parts import Part
from gayau.data.tables import COLUMNS, WITHDRAWN
from gayau.support.words import counted


def look_up(
    stack: Stack,
    races: pd.DataFrame,
    runners: pd.DataFrame,
    parts: list[Part],
    aliases: pd.DataFrame,
    remarks: list[str],
    left_out: Counter[str],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The flattened races and runners, with what the parts add to them."""
    runners = runners.reset_index(drop=True)
    days = stack.keys["date"].to_numpy()[runners["race"]]
    runs = pd.DataFrame({"date": days, "horse_id": brands(runners["horse_id"], aliases)})
    runs = runs.reset_index(names="run").dropna().sort_values("date")
    of_races, of_runners = [], []
    for format in dict.fromkeys(part.format for part in parts):
        given = pd.concat([part.frame for part in parts if part.format is format], ignore_index=True)
        lifelong = given.columns.isin(LIFELONG).any()
        rows = _matched(given, runs, pd.Timedelta(REUSE if lifelong else 0))
        left_out[f"of {format.name} that match no stored run"] += len(given) - len(rows)
        if lifelong:
            horses = runners["horse_id"].array.take(rows.pop("run").to_numpy())
            rows = runners[["horse_id"]].reset_index(names="run").merge(rows.assign(horse_id=horses))
        rows = rows.drop(columns=["date", "horse_id"]).drop_duplicates("run", keep="last").set_index("run")
        # Only these cells have the format's rank. It says nothing of which horse ran.
        ranks = written(dict.fromkeys(rows, np.array([format.rank])), 1)[0]
        source = runners[["race", "number"]].assign(layer=STORED, priority=0, **{RANKS: ranks})
        facts = rows.columns.intersection(list(COLUMNS["races"]))
        of_races.append(source.drop(columns="number").join(rows[facts].dropna(how="all"), how="inner"))
        values = _whole_fields(rows.drop(columns=facts), runners, remarks)
        of_runners.append(source.join(values.dropna(how="all"), how="inner"))
    return _under(stack, races, of_races, ["race"]), _under(stack, runners, of_runners, ["race", "number"])


def _matched(rows: pd.DataFrame, runs: pd.DataFrame, within: pd.Timedelta) -> pd.DataFrame:
    """The rows whose brand ran so near their date, each with the nearest such `run`."""
    rows = rows.dropna(subset=["date", "horse_id"]).sort_values("date", kind="stable")
    rows = pd.merge_asof(rows, runs, on="date", by="horse_id", tolerance=within, direction="nearest")
    return rows.dropna(subset="run").astype({"run": np.int64})


def _whole_fields(values: pd.DataFrame, runners: pd.DataFrame, remarks: list[str]) -> pd.DataFrame:
    values, started = values.reindex(runners.index), ~runners["status"].isin(WITHDRAWN)
    withheld = []
    for name in values:
        gaps = runners["race"][started & values[name].isna() & runners[name].isna()]
        partial = runners["race"].isin(gaps) & values[name].notna()
        values[name] = values[name].mask(partial)
        if partial.any():
            withheld.append(f"{name} of {counted(runners['race'][partial].nunique(), 'race')}")
    if withheld:
        remarks.append(f"Left out, since a starter lacks it and the gap would leak: {', '.join(withheld)}.")
    return values


def _under(stack: Stack, flat: pd.DataFrame, rows: list[pd.DataFrame], key: list[str]) -> pd.DataFrame:
    """The added rows come first, so that they give way to a source of the same rank that has the race."""
    added = [frame.drop_duplicates(key).reindex(columns=flat.columns).astype(flat.dtypes) for frame in rows]
    return flatten(stack, pd.concat([*added, flat], ignore_index=True), key)[0]
