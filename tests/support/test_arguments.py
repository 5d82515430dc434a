from dataclasses import dataclass
from typing import Literal

import numpy as np
import pytest

from gayau.support.arguments import configure
from tests.errors import refused


@dataclass(frozen=True)
class Idea:
    longest: float = 3.0
    picks: int = 1
    cap: float | None = 5.0
    wet_only: bool = False
    stakes: Literal["flat", "proportional"] = "flat"
    labels: tuple[float, float] = (1.0, 0.0)
    venue: str = "ST"


@pytest.mark.parametrize(
    ("key", "given", "value"),
    [
        ("longest", ".5", 0.5),
        ("longest", " 4 ", 4.0),
        ("longest", np.float64(2.5), 2.5),
        ("picks", "3", 3),
        ("cap", "None", None),
        ("wet-only", "True", True),
        ("wet_only", "false", False),
        ("stakes", "proportional", "proportional"),
        ("labels", ".75/.25", (0.75, 0.25)),
        ("venue", "12", "12"),
    ],
)
def test_text_is_read_as_the_fields_type(key, given, value):
    read = getattr(configure(Idea(), {key: given}), key.replace("-", "_"))
    assert (read, type(read)) == (value, type(value))


@pytest.mark.parametrize(
    ("key", "given", "kind", "fact"),
    [
        ("longets", "2", "unknown_name", "'longest'"),
        ("longest", "far", "invalid_argument", "'far'"),
        ("longest", "nan", "invalid_argument", "'nan'"),
        ("picks", "1.5", "invalid_argument", "'1.5'"),
        ("stakes", "big", "invalid_argument", "flat, proportional"),
        ("labels", "1,2,3", "invalid_argument", "1,2,3"),
    ],
)
def test_a_wrong_setting_is_named(key, given, kind, fact):
    with refused(kind, key, fact):
        configure(Idea(), {key: given})
