"""A circuit's rules: one TOML file each, any part of which a user's own file replaces."""

from gayau.data.rules.loading import CIRCUITS, DEFAULT_CIRCUIT, load_rules, parse_rules, rules_toml
from gayau.data.rules.schema import Book, Dated, EachWay, PoolRules, Rules

__all__ = [
    "CIRCUITS",
    "DEFAULT_CIRCUIT",
    "Book",
    "Dated",
    "EachWay",
    "PoolRules",
    "Rules",
    "load_rules",
    "parse_rules",
    "rules_toml",
]
