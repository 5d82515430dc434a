"""A circuit's own names for venues, goings, classes, people and horses, from its `spellings.toml`."""

import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from itertools import count
from typing import Literal

import msgspec

from gayau.data.rules import CIRCUITS, circuit_folder
from gayau.data.text import canonical


@dataclass(frozen=True)
class Brands:
    """A scheme of brand numbers: short codes for horses, which are issued again after some years."""

    pattern: str
    """A regular expression for a brand number."""
    retired_prefix: str
    """A regular expression for what is put before the brand of a retired horse."""
    full_id: str
    """The form of an id that is never reused, with {year} for the year of issue and {brand}."""
    letters: str
    """The letter that begins the brands of each year, from `first_year` on, in a cycle."""
    first_year: int

    @cached_property
    def _full_id(self) -> re.Pattern[str]:
        return re.compile(self.full_id.format(year="[0-9]{4}", brand=f"({self.pattern})"))

    def is_full_id(self, label: str) -> bool:
        return bool(self._full_id.fullmatch(label))

    def brand_of(self, label: str) -> str | None:
        """Return the brand number in a stored id: a full id, a brand, or BRAND/YEAR for a reused one."""
        found = self._full_id.fullmatch(label) or re.fullmatch(f"({self.pattern})(?:/[0-9]{{4}})?", label)
        return found[1] if found else None

    def parse(self, text: str) -> str | None:
        """Return the full id or the brand number that the text is, without a retired horse's prefix."""
        if found := re.fullmatch(f"(?:{self.retired_prefix})?({self.pattern})", text):
            return found[1]
        return text if self.is_full_id(text) else None

    def full_ids(self, brand: str, first_year: int) -> Iterator[str]:
        """Yield the possible full ids of a horse that first ran in that year, likeliest first."""
        latest = first_year + 1
        issued = latest - (latest - self.first_year - self.letters.find(brand[0])) % len(self.letters)
        return (self.full_id.format(year=year, brand=brand) for year in count(issued))


@dataclass(frozen=True)
class Spellings:
    """The entries of a `spellings.toml`. Each table maps what a source prints to what is stored."""

    venues: dict[str, str] = field(default_factory=dict)
    """Keys match in any case, and with or without their spaces."""
    venue_suffixes: tuple[str, ...] = ()
    """Regular expressions for what sources add to a venue's name."""
    goings: dict[str, str] = field(default_factory=dict)
    classes: dict[str, str] = field(default_factory=dict)
    """Each key is replaced wherever it occurs in a race's class, in this order."""
    people: dict[str, dict[str, str]] = field(default_factory=dict)
    """A table for each of the roles "jockey" and "trainer". The file's `people.either` is added to both."""
    brands: Brands | None = None
    handicap_from: Literal["", "rating_band", "race_class"] = ""
    """The column that shows a handicap, in published files that do not give the names of races."""
    shared: bool = False
    """Whether the circuit pools its venues, goings and classes with the others that say so.

    The first circuits do, so that a user's table that is imported under the wrong rules is recognised by its
    venues. Leave it out for a new circuit: its spellings then apply to its own races, and no others do.
    """


@cache
def load_spellings(circuit: str) -> Spellings:
    """Return the spellings of a built-in circuit."""
    path = circuit_folder(circuit) / "spellings.toml"
    entries = tomllib.loads(path.read_text("utf-8")) if path.exists() else {}
    people = entries.get("people", {})
    by_role = {role: people.get("either", {}) | people.get(role, {}) for role in ("jockey", "trainer")}
    venues = {
        canonical(key).replace(" ", ""): canonical(name) for key, name in entries.get("venues", {}).items()
    }
    goings = {canonical(key): canonical(name) for key, name in entries.get("goings", {}).items()}
    return msgspec.convert(entries | {"people": by_role, "venues": venues, "goings": goings}, Spellings)


@cache
def all_spellings() -> list[Spellings]:
    """Return the spellings of every circuit."""
    return [load_spellings(name) for name in CIRCUITS]


@cache
def vocabulary(circuit: str | None) -> Spellings:
    """Return the venues, goings and classes for a circuit's cells, or the shared ones if it is not known."""
    if circuit and not load_spellings(circuit).shared:
        return load_spellings(circuit)
    # The earliest circuit wins where two spell one word.
    shared = [each for each in reversed(all_spellings()) if each.shared]
    return Spellings(
        venues={printed: name for each in shared for printed, name in each.venues.items()},
        venue_suffixes=tuple(suffix for each in shared for suffix in each.venue_suffixes),
        goings={printed: name for each in shared for printed, name in each.goings.items()},
        classes={printed: name for each in shared for printed, name in each.classes.items()},
    )
