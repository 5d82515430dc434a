"""One id for each horse, whether a source gives the Club's id, its own, a brand number or only a name."""

import re
from itertools import count

import numpy as np
import pandas as pd

from gayau.data.importing.cells.text import spelling
from gayau.data.importing.merging.names import NOT_LATIN, each, follow, renamed, shared_runs
from gayau.data.importing.readers.parts import ANONYMOUS

_NAMED = "name:"
_NOT_LATIN = re.compile(NOT_LATIN)
_CLUB_ID = re.compile(r"HK_\d{4}_([A-Z]\d{3})")
_BRAND = re.compile(r"([A-Z]\d{3})(/\d{4})?")
_LETTERS = "ABCDEGHJKLMNPSTV"
"""A brand begins with the letter of the season of import, which was A in 2000 and in 2016."""
_ANONYMOUS, _LOCAL_NAME, _NAME, _BRANDED, _OWN, _CLUB = range(6)

REUSE = np.timedelta64(5 * 365, "D")
"""After this long a brand or name is another horse's. Hong Kong's longest lay-off is 3.4 years, and its
quickest reuse of a brand 7.8."""


def link_horses(
    runners: pd.DataFrame, days: np.ndarray, aliases: set[tuple[str, str]]
) -> tuple[pd.DataFrame, set[tuple[str, str]]]:
    """Each row's `horse_id` and `horse`, and the (alias, id) pairs, with any that were learnt.

    An alias is an id that gave way to a better one, a brand, or a name. `days` holds each row's date.
    """
    names = _namesakes_apart(each(runners["horse"], lambda name: _NAMED + (spelling(name) or name)), runners)
    lasting = {alias: horse for alias, horse in aliases if _kind(alias) in (_OWN, _ANONYMOUS)}
    ids = renamed(runners["horse_id"], lasting)
    if ids.isna().any():
        ids = ids.fillna(ids.groupby([runners["race"], runners["number"], names]).transform("first"))
    ids = _careers(ids.fillna(names), days)

    while merged := _links(runners, ids, names, days, aliases) or _in_the_clubs_form(ids, days):
        aliases = {(alias, merged.get(horse, horse)) for alias, horse in aliases}
        aliases |= {(_stem(alias), horse) for alias, horse in merged.items()}
        ids = renamed(ids, merged)

    # A name that will not be stored, being in another script or a worse source's, is kept as an alias.
    called = pd.DataFrame({"alias": names, "id": ids}).dropna().drop_duplicates()
    aliases = aliases | set(called[called.duplicated("id", keep=False)].itertuples(index=False, name=None))
    horse = runners["horse"]
    latin = each(horse, lambda name: None if _NOT_LATIN.search(name) else name)
    if latin.isna().any():
        horse = latin.fillna(latin.groupby(ids).transform("first")).fillna(horse)
        horse = horse.fillna(horse.groupby(ids).transform("first"))
    return pd.DataFrame({"horse_id": ids, "horse": horse}), aliases


def brands(ids: pd.Series, aliases: pd.DataFrame) -> pd.Series:
    """Each horse's brand, from its id or, where that is a user's own, from its aliases."""
    learnt = {
        horse: brand_of(alias) for _, alias, horse in aliases.itertuples(index=False) if brand_of(alias)
    }
    return each(ids, lambda label: brand_of(label) or learnt.get(label))


def _namesakes_apart(names: pd.Series, runners: pd.DataFrame) -> pd.Series:
    """Lucky (IRE) and Lucky (FR) are two horses. The first to be stored has the bare name."""
    bred = runners["country"].where(runners["horse_id"].isna() | runners["horse_id"].str.startswith(_NAMED))
    if bred.isna().all():
        return names
    return names.mask(bred.notna() & (bred != bred.groupby(names).transform("first")), names + " " + bred)


def _kind(label: str) -> int:
    if label.isdecimal():
        return _OWN
    if label.startswith(_NAMED):
        return _LOCAL_NAME if _NOT_LATIN.search(label) else _NAME
    if label.startswith(ANONYMOUS):
        return _ANONYMOUS
    return _CLUB if _CLUB_ID.fullmatch(label) else _BRANDED if _BRAND.fullmatch(label) else _OWN


def _reusable(label: str) -> bool:
    return _kind(label) in (_LOCAL_NAME, _NAME, _BRANDED)


def _stem(label: str) -> str:
    return re.sub(r"/\d{4}$", "", label) if _reusable(label) else label


def brand_of(label: str) -> str | None:
    """The brand number in a horse's id, if it has one."""
    branded = _CLUB_ID.fullmatch(label) or _BRAND.fullmatch(label)
    return branded[1] if branded else None


def _careers(ids: pd.Series, days: np.ndarray) -> pd.Series:
    """Brands and names, with the year of its first run added for each later horse that bears one."""
    stems = each(ids, lambda label: _stem(label) if _reusable(label) else None)
    runs = pd.DataFrame({"stem": stems, "day": days}).dropna().sort_values("day", kind="stable")
    if runs.empty:
        return ids
    reused = runs.groupby("stem")["day"].diff() > REUSE
    since = runs["day"].dt.year.where(reused).groupby(runs["stem"]).ffill().dropna()
    stems[since.index] += "/" + since.astype(int).astype("str")
    return stems.fillna(ids)


def _links(
    runners: pd.DataFrame, ids: pd.Series, names: pd.Series, days: np.ndarray, aliases: set[tuple[str, str]]
) -> dict[str, str]:
    """The ids that are another's: by brand, by a run that two sources share, or by name."""
    kinds, runs = set(map(_kind, ids.dropna().unique().tolist())), shared_runs(runners, ids)
    if len(kinds) <= 1 and runs.empty:
        return {}
    rows = pd.DataFrame({"label": ids, "day": days, "priority": runners["priority"]})
    horses = rows.groupby("label").agg(
        first=("day", "min"), last=("day", "max"), priority=("priority", "max")
    )
    labels = horses.index.to_series()
    horses = horses.assign(kind=each(labels, _kind, "int64"), brand=each(labels, brand_of))
    marks = pd.concat(
        [
            pd.DataFrame({"mark": names, "label": ids}).drop_duplicates(),
            pd.DataFrame({"mark": horses["brand"], "label": labels}),
            pd.DataFrame(sorted(aliases), columns=["mark", "label"], dtype="str"),
        ]
    )
    marks = marks[marks["label"].isin(labels)].dropna().drop_duplicates(ignore_index=True)

    def described(links: pd.DataFrame) -> pd.DataFrame:
        links = links.join(horses, on="label").join(horses.add_prefix("other_"), on="other")
        return links[
            links["brand"].isna() | links["other_brand"].isna() | (links["brand"] == links["other_brand"])
        ]

    marks = marks.join(horses["kind"], on="label")
    mixed = marks[marks.groupby("mark")["kind"].transform("nunique") > 1].drop(columns="kind")
    alike = described(mixed.merge(mixed.rename(columns={"label": "other"}), on="mark"))
    alike["gap"] = np.maximum(alike["first"] - alike["other_last"], alike["other_first"] - alike["last"])
    alike = alike[(alike["kind"] < alike["other_kind"]) & (alike["gap"] <= REUSE)].sort_values(
        "gap", kind="stable"
    )
    by_name = alike["mark"].str.startswith(_NAMED)

    shared = described(runs).sort_values("runs", ascending=False, kind="stable")
    known_as = marks[marks["mark"].str.startswith(_NAMED) & marks["label"].isin(shared["label"])]
    known = known_as.groupby("label")["mark"].agg(frozenset).to_dict()
    plausible = [
        _one_horse(known.get(link.label, frozenset()), known.get(link.other, frozenset()), link.steady)
        and (link.kind != link.other_kind or link.apart)
        for link in shared.itertuples()
    ]
    links = pd.concat([alike[~by_name], shared[np.array(plausible, dtype=bool)], alike[by_name]])
    return follow(links, dict(zip(labels, zip(horses["kind"], horses["priority"], strict=True), strict=True)))


def _in_the_clubs_form(ids: pd.Series, days: np.ndarray) -> dict[str, str]:
    """An id like the others for each horse that has only a brand.

    Which horses a source of ids lists depends on their later runs, so an id's form must not show it.
    """
    taken = set(ids.dropna().unique().tolist())
    branded = [label for label in taken if _kind(label) == _BRANDED]
    if not (branded and any(map(_CLUB_ID.fullmatch, taken))):
        return {}
    rows, made = ids.isin(branded).to_numpy(), {}
    for label, first in pd.Series(days[rows]).dt.year.groupby(ids[rows].to_numpy()).min().items():
        brand, latest = str(label)[:4], first + 1
        year = latest - (latest - 2000 - _LETTERS.find(brand[0])) % len(_LETTERS)
        made[str(label)] = next(club for n in count(year) if (club := f"HK_{n}_{brand}") not in taken)
        taken.add(made[str(label)])
    return made


def _one_horse(names: frozenset[str], others: frozenset[str], steady: bool) -> bool:
    """Two names in one language for one run are a correction, unless they go together run after run."""
    languages = [{_kind(name) for name in side} for side in (names, others)]
    return steady or bool(names & others) or not languages[0] & languages[1]
