"""Record linkage: one id for each horse, and one name for each jockey and trainer, across all sources.

A label is whatever a source calls a horse or person. An alias is a label that was replaced by a better one.
"""

import re
from collections import defaultdict
from enum import IntEnum
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from gayau.data.horses import NOT_LATIN, map_distinct, name_keys
from gayau.data.importing.merging.ranks import RANK_STEP
from gayau.data.importing.merging.stack import STORED, Stack
from gayau.data.importing.readers.parts import ANONYMOUS
from gayau.data.importing.readers.published_table import ID_MARK
from gayau.data.rules.spellings import Brands
from gayau.data.tables import WITHDRAWN
from gayau.data.text import name_key
from gayau.support.keys import pair_keys

ROLES = ("jockey", "trainer")
REUSED_AFTER = np.timedelta64(5 * 365, "D")
"""After this long without a run, a brand or name is another horse's. Hong Kong's longest lay-off is 3.4
years, and its quickest reuse of a brand 7.8."""

_NAME_PREFIX = "name:"
"""Starts the id of a horse that is known only by its name."""
_NOT_LATIN = re.compile(NOT_LATIN)
_MIN_SHARED_RUNS, _MIN_SHARED_SHARE = 3, 0.8
"""The runs that two labels must share, and their share of either's runs, to be more than a corrected entry.
Both are judgements: a change of jockey seldom puts the same two names together again and again."""
_TRUNCATED_LENGTH = 4
"""Japanese results print at most this many letters of a name."""
_PAIR_TYPES = {"label": "str", "other": "str", "runs": "int64", "apart": "bool", "steady": "bool"}

_Aliases = set[tuple[str, str]]


class _Kind(IntEnum):
    """The kinds of label for a horse, from the vaguest to the most precise."""

    ANONYMOUS = 0
    NON_LATIN_NAME = 1
    LATIN_NAME = 2
    BRAND = 3
    SOURCE_ID = 4
    OFFICIAL_ID = 5


def link_identities(
    stack: Stack, runners: pd.DataFrame, aliases: pd.DataFrame
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the stacked runners with one label for each horse and person, and the updated aliases."""
    known = {role: list(zip(of["alias"], of["name"], strict=True)) for role, of in aliases.groupby("role")}
    days = stack.keys["date"].to_numpy()[runners["race"]]
    ids, pairs = _link_horses(runners, days, set(known.get("horse", [])), stack.spellings.brands)
    runners = runners.assign(horse_id=ids, horse=_latin_names(runners["horse"], ids))
    learnt = [("horse", *pair) for pair in pairs]
    # A card's jockey may be replaced before the race, and a source that is read again cannot confirm itself.
    reread = (runners["layer"] == STORED) & (runners["priority"] // RANK_STEP).isin(stack.placeholder_ranks)
    is_evidence = runners["status"].notna() & ~reread
    for role in ROLES:
        glossary = stack.spellings.people[role]
        runners[role], own = _link_people(runners, role, dict(known.get(role, [])), glossary, is_evidence)
        learnt += [(role, *pair) for pair in own.items()]
    return runners, pd.DataFrame(sorted(learnt), columns=aliases.columns, dtype="str")


def brands_of(ids: pd.Series, brands: Brands | None) -> pd.Series:
    """Return the brand number in each horse's id, where it has one."""
    return map_distinct(ids, brands.brand_of) if brands else pd.Series(None, ids.index, "str")


def all_distinct(keys: np.ndarray) -> bool:
    """Return whether no integer is repeated. On 700,000 runners, sorting saves 70 ms on hashing."""
    return bool(np.diff(np.sort(keys)).all())


def _link_horses(
    runners: pd.DataFrame, days: np.ndarray, aliases: _Aliases, brands: Brands | None
) -> tuple[pd.Series, _Aliases]:
    """Return each row's `horse_id`, and the updated (alias, id) pairs. `days` holds each row's date."""
    names = _separate_namesakes(_NAME_PREFIX + name_keys(runners["horse"]), runners)
    permanent = {
        alias: horse for alias, horse in aliases if _kind(alias, brands) in (_Kind.SOURCE_ID, _Kind.ANONYMOUS)
    }
    ids = _rename(runners["horse_id"], permanent)
    if ids.isna().any():
        ids = ids.fillna(ids.groupby([runners["race"], runners["number"], names]).transform("first"))
    ids = _separate_careers(ids.fillna(names), days, brands)

    while merged := _find_links(runners, ids, names, days, aliases, brands) or _full_ids(ids, days, brands):
        aliases = {(alias, merged.get(horse, horse)) for alias, horse in aliases}
        aliases |= {(_reusable_stem(alias, brands) or alias, horse) for alias, horse in merged.items()}
        ids = _rename(ids, merged)

    # A name that will not be stored, being in another script or a worse source's, becomes an alias.
    called = pd.DataFrame({"alias": names, "id": ids}).dropna().drop_duplicates()
    return ids, aliases | set(called[called.duplicated("id", keep=False)].itertuples(index=False, name=None))


def _latin_names(names: pd.Series, ids: pd.Series) -> pd.Series:
    """Return each horse's name in Latin letters if any source gives one, and otherwise in any script."""
    latin = map_distinct(names, lambda name: None if _NOT_LATIN.search(name) else name)
    if latin.notna().all():
        return names
    names = latin.fillna(latin.groupby(ids).transform("first")).fillna(names)
    return names.fillna(names.groupby(ids).transform("first"))


def _kind(label: str, brands: Brands | None) -> _Kind:
    if label.startswith(_NAME_PREFIX):
        return _Kind.NON_LATIN_NAME if _NOT_LATIN.search(label) else _Kind.LATIN_NAME
    if label.startswith(ANONYMOUS):
        return _Kind.ANONYMOUS
    if brands and brands.is_full_id(label):
        return _Kind.OFFICIAL_ID
    return _Kind.BRAND if brands and brands.brand_of(label) else _Kind.SOURCE_ID


def _reusable_stem(label: str, brands: Brands | None) -> str | None:
    """Return a brand or name without any /YEAR suffix, or None for a label that is never reused."""
    reusable = _kind(label, brands) in (_Kind.NON_LATIN_NAME, _Kind.LATIN_NAME, _Kind.BRAND)
    return re.sub(r"/\d{4}$", "", label) if reusable else None


def _separate_namesakes(names: pd.Series, runners: pd.DataFrame) -> pd.Series:
    """Append the country to tell Lucky (IRE) from Lucky (FR). The first to be stored has the bare name."""
    ids = runners["horse_id"]
    bred = runners["country"].where(ids.isna() | ids.str.startswith(_NAME_PREFIX))
    if bred.isna().all():
        return names
    return names.mask(bred.notna() & (bred != bred.groupby(names).transform("first")), names + " " + bred)


def _separate_careers(ids: pd.Series, days: np.ndarray, brands: Brands | None) -> pd.Series:
    """Append /YEAR, that of its first run, to the label of each later horse that reuses a brand or name."""
    stems = map_distinct(ids, partial(_reusable_stem, brands=brands))
    runs = pd.DataFrame({"stem": stems, "day": days}).dropna().sort_values("day", kind="stable")
    if runs.empty:
        return ids
    reused = runs.groupby("stem")["day"].diff() > REUSED_AFTER
    since = runs["day"].dt.year.where(reused).groupby(runs["stem"]).ffill().dropna()
    stems[since.index] += "/" + since.astype(int).astype("str")
    return stems.fillna(ids)


def _find_links(
    runners: pd.DataFrame,
    ids: pd.Series,
    names: pd.Series,
    days: np.ndarray,
    aliases: _Aliases,
    brands: Brands | None,
) -> dict[str, str]:
    """Map ids to better ids of the same horse: by brand, then by a shared run, then by name."""
    kind, runs = partial(_kind, brands=brands), _shared_runs(runners, ids)
    if len(set(map(kind, ids.dropna().unique().tolist()))) <= 1 and runs.empty:
        return {}
    rows = pd.DataFrame({"label": ids, "day": days, "priority": runners["priority"]})
    horses = rows.groupby("label").agg(
        first=("day", "min"), last=("day", "max"), priority=("priority", "max")
    )
    labels = horses.index.to_series()
    horses = horses.assign(kind=map_distinct(labels, kind, "int64"), brand=brands_of(labels, brands))
    clues = pd.concat(
        [
            pd.DataFrame({"clue": names, "label": ids}).drop_duplicates(),
            pd.DataFrame({"clue": horses["brand"], "label": labels}),
            pd.DataFrame(sorted(aliases), columns=["clue", "label"], dtype="str"),
        ]
    )
    clues = clues[clues["label"].isin(labels)].dropna().drop_duplicates(ignore_index=True)

    def compatible(links: pd.DataFrame) -> pd.DataFrame:
        """Join both horses' details to the links, and drop those between different brands."""
        links = links.join(horses, on="label").join(horses.add_prefix("other_"), on="other")
        return links[
            links["brand"].isna() | links["other_brand"].isna() | (links["brand"] == links["other_brand"])
        ]

    clues = clues.join(horses["kind"], on="label")
    mixed = clues[clues.groupby("clue")["kind"].transform("nunique") > 1].drop(columns="kind")
    alike = compatible(mixed.merge(mixed.rename(columns={"label": "other"}), on="clue"))
    alike["gap"] = np.maximum(alike["first"] - alike["other_last"], alike["other_first"] - alike["last"])
    alike = alike[(alike["kind"] < alike["other_kind"]) & (alike["gap"] <= REUSED_AFTER)]
    alike = alike.sort_values("gap", kind="stable")
    by_name = alike["clue"].str.startswith(_NAME_PREFIX)

    shared = compatible(runs).sort_values("runs", ascending=False, kind="stable")
    name_clues = clues[clues["clue"].str.startswith(_NAME_PREFIX) & clues["label"].isin(shared["label"])]
    known_as = defaultdict(frozenset, name_clues.groupby("label")["clue"].agg(frozenset).to_dict())
    plausible = [
        (link.steady or not _names_conflict(known_as[link.label], known_as[link.other]))
        and (link.kind != link.other_kind or link.apart)
        for link in shared.itertuples()
    ]
    links = pd.concat([alike[~by_name], shared[np.array(plausible, dtype=bool)], alike[by_name]])
    quality = zip(horses["kind"], horses["priority"], strict=True)
    return _resolve_links(links, dict(zip(labels, quality, strict=True)))


def _names_conflict(names: frozenset[str], others: frozenset[str]) -> bool:
    """Return whether two horses have names in the same script, and none in common."""
    ours, theirs = ({bool(_NOT_LATIN.search(name)) for name in side} for side in (names, others))
    return bool(ours & theirs) and not names & others


def _full_ids(ids: pd.Series, days: np.ndarray, brands: Brands | None) -> dict[str, str]:
    """Map each horse that has only a brand to an id in the official form, if other horses have those.

    Which horses a source of ids lists depends on their later runs, so an id's form must not reveal it.
    """
    taken = set(ids.dropna().unique().tolist())
    if not (brands and any(map(brands.is_full_id, taken))):
        return {}
    branded = [label for label in taken if _kind(label, brands) == _Kind.BRAND]
    rows, full_ids = ids.isin(branded).to_numpy(), {}
    for label, year in pd.Series(days[rows]).dt.year.groupby(ids[rows].to_numpy()).min().to_dict().items():
        candidates = brands.full_ids(label.partition("/")[0], year)
        full_ids[label] = next(candidate for candidate in candidates if candidate not in taken)
        taken.add(full_ids[label])
    return full_ids


def _link_people(
    runners: pd.DataFrame,
    role: str,
    aliases: dict[str, str],
    glossary: dict[str, str],
    is_evidence: pd.Series,
) -> tuple[pd.Series, dict[str, str]]:
    """Return each row's jockey or trainer under one name, and the updated aliases."""
    names, aliases = _name_ids(runners[role], aliases)
    names = map_distinct(names, lambda name: glossary.get(name) or aliases.get(name_key(name), name))
    names = _expand_abbreviations(runners, _unify_spellings(runners, names))
    links = _shared_runs(runners, names.where(is_evidence))
    if links.empty:
        return names, aliases
    priority = runners["priority"].groupby(names).max()
    quality = {name: (_precision(name), priority[name]) for name in links["label"].unique()}
    plausible = [
        quality[label][0] != quality[other][0] or (steady and _share_a_word(label, other))
        for label, other, steady in zip(links["label"], links["other"], links["steady"], strict=True)
    ]
    merged = _resolve_links(links[plausible].sort_values("runs", ascending=False, kind="stable"), quality)
    aliases = {alias: merged.get(name, name) for alias, name in aliases.items()}
    return _rename(names, merged), aliases | {name_key(alias): name for alias, name in merged.items()}


def _name_ids(labels: pd.Series, aliases: dict[str, str]) -> tuple[pd.Series, dict[str, str]]:
    """Give each person's id the name that is commonest when it is first seen. A later namesake keeps its id.

    Sources truncate names in different ways, and people change them.
    """
    aliases, names = dict(aliases), {}
    taken = {name_key(name) for alias, name in aliases.items() if alias.startswith(ID_MARK)}
    for label in labels.value_counts().index:
        name, mark, number = label.rpartition(ID_MARK)
        if mark:
            free = name_key(name) not in taken and name_key(name) not in aliases
            names[label] = aliases.setdefault(mark + number, name if free else label)
            taken.add(name_key(names[label]))
    return _rename(labels, names), aliases


def _unify_spellings(runners: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Give names that differ only in case or punctuation the stored spelling, or else the commonest."""
    spellings: dict[str, str] = {}
    distinct = [*names[runners["layer"] == STORED].dropna().unique(), *names.value_counts().index]
    chosen = {name: spellings.setdefault(name_key(name), name) for name in distinct}
    return _rename(names, {name: spelling for name, spelling in chosen.items() if name != spelling})


def _expand_abbreviations(runners: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Replace a card's new name by that of the last person to race whose name extends or truncates it.

    Japanese cards print only as much of a name as tells it from the others in use.
    """
    ran = runners["status"].notna() & ~runners["status"].isin(WITHDRAWN)
    entered = {name for name in names[runners["status"].isna()].dropna().unique() if not name.isascii()}
    if not entered:
        return names
    known = runners["race"][ran].groupby(names[ran]).max().sort_values(ascending=False).index.tolist()

    def expanded(name: str) -> str:
        for other in known:
            if other.startswith(name) or (len(other) == _TRUNCATED_LENGTH and name.startswith(other)):
                return other
        return name

    return _rename(names, {name: expanded(name) for name in entered - set(known)})


def _precision(name: str) -> int:
    """Rank a person's label: an id is the vaguest, and a name in Latin letters the best."""
    if name.startswith(ANONYMOUS) or name.isdigit():
        return 0
    return 1 if _NOT_LATIN.search(name) else 2


def _share_a_word(name: str, other: str) -> bool:
    """Return whether names have a word in common, as Zac Purton and Z Purton do and two riders seldom do."""
    first, second = (set(re.findall(r"\w\w+", text.casefold())) for text in (name, other))
    return bool(first & second)


def _shared_runs(runners: pd.DataFrame, labels: pd.Series) -> pd.DataFrame:
    """Return each `label` and `other` that two sources give to one runner, with the number of such `runs`.

    A pair is `apart` if no one source uses both labels, and `steady` if they also nearly always go together.
    """
    run = pair_keys(runners["race"].to_numpy(), runners["number"].fillna(0).to_numpy(np.int64))
    if all_distinct(run):
        return pd.DataFrame(columns=list(_PAIR_TYPES)).astype(_PAIR_TYPES)
    codes, distinct = labels.factorize(sort=True)
    rows = pd.DataFrame({"run": run, "label": codes, "layer": runners["layer"].to_numpy()})[codes >= 0]
    shared = rows[runners["number"].notna().to_numpy()[codes >= 0] & rows.duplicated("run", keep=False)]
    shared = shared.groupby(["run", "label"], sort=False).size().reset_index(name="rows")
    pairs = shared.merge(shared[["run", "label"]].rename(columns={"label": "other"}), on="run")
    pairs = pairs[(pairs["label"] != pairs["other"]) | (pairs["rows"] > 1)]
    pairs = pairs.groupby(["label", "other"]).size().reset_index(name="runs")
    most = np.maximum(*(pairs.groupby(side)["runs"].transform("sum") for side in ("label", "other")))
    often = (pairs["runs"] >= _MIN_SHARED_RUNS) & (pairs["runs"] >= _MIN_SHARED_SHARE * most)
    pairs = pairs[pairs["label"] != pairs["other"]]

    used = rows.loc[rows["label"].isin(pairs["label"]), ["label", "layer"]].drop_duplicates()
    layers = defaultdict(set)
    for label, layer in used.to_numpy():
        layers[label].add(layer)
    apart = [layers[a].isdisjoint(layers[b]) for a, b in zip(pairs["label"], pairs["other"], strict=True)]
    pairs = pairs.assign(apart=np.array(apart, dtype=bool))
    named = {side: distinct.take(pairs[side]).array for side in ("label", "other")}
    return pairs.assign(**named, steady=pairs["apart"] & often[pairs.index])


def _resolve_links(links: pd.DataFrame, quality: dict[str, Any]) -> dict[str, str]:
    """Map each label to the end of its chain, in which each follows its first link to a better label.

    Links only lead to better labels, so a vague one can never join two precise ones.
    """
    better: dict[str, str] = {}
    for label, other in zip(links["label"].tolist(), links["other"].tolist(), strict=True):
        if (quality[other], other) > (quality[label], label):
            better.setdefault(label, other)

    def best(label: str) -> str:
        return best(better[label]) if label in better else label

    return {label: best(label) for label in better}


def _rename(labels: pd.Series, names: dict[str, str]) -> pd.Series:
    return map_distinct(labels, lambda label: names.get(label, label)) if names else labels
