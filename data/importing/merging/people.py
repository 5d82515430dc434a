"""One name for each jockey and trainer, whatever each source calls them."""

import re

import pandas as pd

from gayau.data.circuits.hong_kong.glossary import ENGLISH
from gayau.data.importing.cells.text import spelling
from gayau.data.importing.merging.names import NOT_LATIN, each, follow, renamed, shared_runs
from gayau.data.importing.merging.stack import STORED
from gayau.data.importing.readers.named import ID_MARK
from gayau.data.importing.readers.parts import ANONYMOUS
from gayau.data.tables import WITHDRAWN

_CUT_AT = 4


def link_people(
    runners: pd.DataFrame, role: str, aliases: dict[str, str], superseded: pd.Series
) -> tuple[pd.Series, dict[str, str]]:
    """Each row's jockey or trainer under one name, and the aliases, with any that were learnt.

    `superseded` marks the stored rows of a source that is being read again. They are no second witness.
    """
    names, aliases = _by_id(runners[role], aliases)
    names = each(names, lambda name: ENGLISH[role].get(name) or aliases.get(spelling(name), name))
    names = _in_full(runners, _one_spelling(runners, names))

    # A card's jockey may be replaced before the race, so only results are evidence.
    links = shared_runs(runners, names.where(runners["status"].notna() & ~superseded))
    if links.empty:
        return names, aliases
    priority = runners["priority"].groupby(names).max()
    standing = {name: (_precision(name), priority[name]) for name in links["label"].unique()}
    plausible = [
        standing[label][0] != standing[other][0] or (steady and _alike(label, other))
        for label, other, steady in zip(links["label"], links["other"], links["steady"], strict=True)
    ]
    merged = follow(links[plausible].sort_values("runs", ascending=False, kind="stable"), standing)
    aliases = {alias: merged.get(name, name) for alias, name in aliases.items()}
    return renamed(names, merged), aliases | {spelling(alias): name for alias, name in merged.items()}


def _by_id(labels: pd.Series, aliases: dict[str, str]) -> tuple[pd.Series, dict[str, str]]:
    """One name for each id, which is its commonest when first seen. A later namesake keeps the id in theirs.

    Sources cut names short in different ways, and people change them.
    """
    aliases, names = dict(aliases), {}
    taken = {spelling(name) for alias, name in aliases.items() if alias.startswith(ID_MARK)}
    for label in labels.value_counts().index:
        name, marked, number = label.rpartition(ID_MARK)
        if marked:
            free = spelling(name) not in taken and spelling(name) not in aliases
            names[label] = aliases.setdefault(marked + number, name if free else label)
            taken.add(spelling(names[label]))
    return renamed(labels, names), aliases


def _one_spelling(runners: pd.DataFrame, names: pd.Series) -> pd.Series:
    """Names that differ only in case or punctuation take the stored spelling, or else the commonest."""
    spellings: dict[str, str] = {}
    distinct = [*names[runners["layer"] == STORED].dropna().unique(), *names.value_counts().index]
    chosen = {name: spellings.setdefault(spelling(name), name) for name in distinct}
    return renamed(names, {name: kept for name, kept in chosen.items() if name != kept})


def _in_full(runners: pd.DataFrame, names: pd.Series) -> pd.Series:
    """A card's new name is that of the last to have raced whose own begins with it, or is it cut short.

    Japanese cards print only as much of a name as tells it from others in use, and results four letters.
    """
    ran = runners["status"].notna() & ~runners["status"].isin(WITHDRAWN)
    entered = {name for name in names[runners["status"].isna()].dropna().unique() if not name.isascii()}
    if not entered:
        return names
    known = runners["race"][ran].groupby(names[ran]).max().sort_values(ascending=False).index.tolist()

    def alike(name: str, other: str) -> bool:
        return other.startswith(name) or (len(other) == _CUT_AT and name.startswith(other))

    new = entered - {*known}
    return renamed(names, {name: next((k for k in known if alike(name, k)), name) for name in new})


def _precision(name: str) -> int:
    if name.startswith(ANONYMOUS) or name.isdigit():
        return 0
    return 1 if re.search(NOT_LATIN, name) else 2


def _alike(name: str, other: str) -> bool:
    """Zac Purton and Z Purton have a word in common. A corrected rider's name seldom has."""
    first, second = (set(re.findall(r"\w\w+", text.casefold())) for text in (name, other))
    return bool(first & second)
