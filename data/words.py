"""Wording that messages and reports share."""


def counted(number: int, thing: str) -> str:
    """`1 race`, or `2,000 races`."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"
