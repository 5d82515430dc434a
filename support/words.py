"""Wording that messages and reports share."""

FORMULA = r"[=+@]|-.*[^-]"
"""How text starts that a spreadsheet would run. It is written, and recognised, behind an apostrophe."""


def counted(number: int, thing: str) -> str:
    """`1 race`, or `2,000 races`."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
