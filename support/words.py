"""Wording that messages and reports share."""

FORMULA = r"[=+@]|-.*[^-]"
"""How text starts that a spreadsheet would run. It is written, and recognised, behind an apostrophe."""


def counted(number: int, thing: str) -> str:
    """`1 race`, or `2,000 races`."""
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def money(amount: float, currency: str, signed: bool = False, form: str = ",.2f") -> str:
    """`-£2.50`, or `+¥1,200`: with cents only where there are any."""
    sign = "-" if amount < 0 else "+" if signed and amount > 0 else ""
    return f"{sign}{currency}{abs(amount):{form}}".removesuffix(".00")
