"""A circuit's rules: a TOML file in its folder, any part of which a user's own file can override."""

from gayau.data.rules.loading import (
    CIRCUIT_FILE,
    CIRCUITS,
    DEFAULT_CIRCUIT,
    circuit_folder,
    load_rules,
    parse_rules,
    rules_toml,
)
from gayau.data.rules.schema import BookRules, Dated, EachWay, PoolRules, Rules

__all__ = [
    "CIRCUITS",
    "CIRCUIT_FILE",
    "DEFAULT_CIRCUIT",
    "BookRules",
    "Dated",
    "EachWay",
    "PoolRules",
    "Rules",
    "circuit_folder",
    "load_rules",
    "parse_rules",
    "rules_toml",
]
