"""Merging the runners: numbering them, resolving conflicts between sources, and adding records of horses."""

import numpy as np
import pandas as pd

from gayau.data.horses import match_rows, name_keys
from gayau.data.importing.merging.flattening import Disagreement, flatten
from gayau.data.importing.merging.identities import REUSED_AFTER, all_distinct, brands_of
from gayau.data.importing.merging.ranks import RANKS, encode_ranks
from gayau.data.importing.merging.stack import STORED, Stack, count_new_rows
from gayau.data.importing.readers.parts import Part
from gayau.data.prerace import LIFELONG
from gayau.data.tables import COLUMNS, ODDS_CAP, WITHDRAWN
from gayau.support.errors import GayauError
from gayau.support.keys import pair_keys
from gayau.support.messages import plural


def assign_numbers(runners: pd.DataFrame, made_up: np.ndarray) -> tuple[pd.Series, np.ndarray]:
    """Return each row's number, and which races now have generated numbers. `made_up` is for stored rows.

    A runner takes the number that another source gives it. Failing that, numbers follow the names: a file
    is usually in finishing order, which must not leak into them.
    """
    race, number = runners["race"].to_numpy(), runners["number"].copy()
    generated = made_up[race] & (runners["layer"] == STORED)
    if not (generated.any() or number.isna().any()):
        return number, np.zeros_like(made_up)
    affected = np.isin(race, race[generated | number.isna()])
    if not affected.all():
        number[affected], made_up = assign_numbers(runners[affected], made_up)
        return number, made_up
    real = np.isin(np.arange(len(made_up)), race[number.notna() & ~generated])
    number[generated & real[race]] = np.nan

    clues = runners[["race", "horse_id", "position"]].assign(
        name=name_keys(runners["horse"]), odds=runners["win_odds"].clip(upper=ODDS_CAP)
    )
    for layer in np.unique(runners["layer"][number.isna()]):
        own = runners["layer"] == layer
        for key in (["horse_id"], ["name"], ["position", "odds"]):
            numbered = clues[["race", *key]].assign(number=number)
            others = numbered[~own].dropna().drop_duplicates()
            wanted = numbered[own & number.isna()].drop_duplicates(keep=False)
            wanted["number"] = others["number"].array.take(match_rows(wanted, others, key), allow_fill=True)
            in_use = numbered.loc[own, ["race", "number"]].drop_duplicates()
            free = match_rows(wanted, in_use, ["number"]) < 0
            number = number.fillna(wanted["number"][free])
        rest = clues[own & number.isna()]
        order = rest["name"].fillna(rest["horse_id"]).groupby(rest["race"]).rank(method="dense")
        highest = number.groupby(race).transform("max").fillna(0)
        number = number.fillna(order + highest[rest.index])
    return number, ~real & np.isin(np.arange(len(made_up)), race)


def flatten_runners(stack: Stack, runners: pd.DataFrame) -> tuple[pd.DataFrame, list[Disagreement]]:
    """Return one row for each runner, and where the sources disagreed."""
    runners, conflicts = _drop_conflicts(stack, runners)
    runners, disagreements = flatten(stack, runners, ["race", "number"])
    if (nameless := runners["horse_id"].isna()).any():
        race, number = runners.loc[nameless, ["race", "number"]].iloc[0]
        which = "a runner" if np.isnan(number) else f"no. {number:.0f}"
        raise GayauError(
            f"Nothing says which horse is {which} in {stack.race_name(int(race))}.\n"
            "Give its name or id in a horse or horse_id column, or name that column with --map.",
            "missing_column",
        )
    # A result lists who ran, so a horse that only the card lists did not.
    ran = runners["status"].notna() | runners["win_odds"].notna()
    in_result = runners["position"].notna() & runners["win_odds"].notna()
    if (absent := in_result.groupby(runners["race"]).transform("any") & ~ran).any():
        race = stack.race_name(runners["race"][absent].iloc[0])
        stack.remarks.append(
            f"{absent.sum():,} runners are on a card but not in its result, and are left out, as in {race}."
        )
        stack.left_out["on a card but not in its result"] += count_new_rows(runners[absent])
        runners = runners[~absent]
    return runners, conflicts + disagreements


def _drop_conflicts(stack: Stack, runners: pd.DataFrame) -> tuple[pd.DataFrame, list[Disagreement]]:
    """Drop the rows that give a number to another horse, or a horse another number, than a better source."""
    disagreements = []
    for key, column in (("number", "horse_id"), ("horse_id", "number")):
        if all_distinct(pair_keys(runners["race"].to_numpy(), runners[key].factorize()[0] + 1)):
            continue
        rivals = runners[["race", "layer", "priority", "status", key, column]].dropna(subset="horse_id")
        rivals = rivals[rivals.duplicated(["race", key], keep=False)]
        rivals = rivals[rivals.groupby(["race", key])[column].transform("nunique") > 1]
        # A row without a result never displaces one with a result, whatever their sources.
        rivals["has_result"] = rivals["status"].notna()
        order = ["race", key, "has_result", "priority"]
        rivals = rivals[::-1].sort_values(order, ascending=[True, True, False, False])
        best = rivals.groupby(["race", key])[[column, "layer"]].transform("first")
        lost = rivals[(rivals[column] != best[column]) & (rivals["layer"] != best["layer"])]
        if len(lost):
            row = lost.index[0]
            values = (
                f"{side[column][row]} ({stack.layer_names[side['layer'][row]]})" for side in (best, lost)
            )
            example = f"{stack.race_name(lost['race'][row])}: {' over '.join(values)}"
            disagreements.append(Disagreement(column, len(lost), example))
            runners = runners.drop(lost.index)
    return runners, disagreements


def add_horse_records(
    stack: Stack, races: pd.DataFrame, runners: pd.DataFrame, parts: list[Part], aliases: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add form records and profiles, which name horses and not races, to the flattened races and runners.

    They were collected long after the races, and which horses they cover depends on how their careers went.
    So a value is added only if every starter of its race then has one (see also `gayau.data.prerace`).
    """
    runners, brands = runners.reset_index(drop=True), stack.spellings.brands
    # A horse with a user's own id may have its brand as an alias.
    aliased = brands_of(aliases["alias"], brands).groupby(aliases["name"]).last()
    brand = brands_of(runners["horse_id"], brands).fillna(runners["horse_id"].map(aliased))
    runs = pd.DataFrame({"date": stack.keys["date"].to_numpy()[runners["race"]], "horse_id": brand})
    runs = runs.reset_index(names="run").dropna().sort_values("date")
    race_rows, runner_rows = [], []
    for format in dict.fromkeys(part.format for part in parts):
        given = pd.concat([part.frame for part in parts if part.format is format], ignore_index=True)
        lifelong = given.columns.isin(LIFELONG).any()
        within = pd.Timedelta(REUSED_AFTER if lifelong else 0)
        rows = given.dropna(subset=["date", "horse_id"]).sort_values("date", kind="stable")
        rows = pd.merge_asof(rows, runs, on="date", by="horse_id", tolerance=within, direction="nearest")
        rows = rows.dropna(subset="run").astype({"run": np.int64})
        stack.left_out[f"of {format.name} that match no stored run"] += len(given) - len(rows)
        if lifelong:
            horses = runners["horse_id"].array.take(rows.pop("run").to_numpy())
            rows = runners[["horse_id"]].reset_index(names="run").merge(rows.assign(horse_id=horses))
        rows = rows.drop(columns=["date", "horse_id"]).drop_duplicates("run", keep="last").set_index("run")
        # Only these cells have the format's rank. It says nothing of which horse ran.
        ranks = encode_ranks(dict.fromkeys(rows, np.array([format.rank])), 1)[0]
        source = runners[["race", "number"]].assign(layer=STORED, priority=0, **{RANKS: ranks})
        of_race = rows.columns.intersection(list(COLUMNS["races"]))
        race_rows.append(source.drop(columns="number").join(rows[of_race].dropna(how="all"), how="inner"))
        values = _only_whole_fields(stack, rows.drop(columns=of_race), runners)
        runner_rows.append(source.join(values.dropna(how="all"), how="inner"))
    return _fill(stack, races, race_rows, ["race"]), _fill(stack, runners, runner_rows, ["race", "number"])


def _only_whole_fields(stack: Stack, values: pd.DataFrame, runners: pd.DataFrame) -> pd.DataFrame:
    """Blank each column in the races where a starter would still lack it."""
    values, started = values.reindex(runners.index), ~runners["status"].isin(WITHDRAWN)
    withheld = []
    for name in values:
        gaps = runners["race"][started & values[name].isna() & runners[name].isna()]
        partial = runners["race"].isin(gaps) & values[name].notna()
        values[name] = values[name].mask(partial)
        if partial.any():
            withheld.append(f"{name} of {plural(runners['race'][partial].nunique(), 'race')}")
    if withheld:
        stack.remarks.append(
            f"Left out, since a starter lacks it and the gap would leak: {', '.join(withheld)}."
        )
    return values


def _fill(stack: Stack, flat: pd.DataFrame, rows: list[pd.DataFrame], key: list[str]) -> pd.DataFrame:
    """Merge more rows into a flattened frame. They come first, so they lose to a source of the same rank."""
    added = [frame.drop_duplicates(key).reindex(columns=flat.columns).astype(flat.dtypes) for frame in rows]
    return flatten(stack, pd.concat([*added, flat], ignore_index=True), key)[0]
