"""Figures as reports write them. One that does not exist is a dash."""

import math


def figure(value: float | None, form: str) -> str:
    return "-" if value is None or math.isnan(value) else format(value, form)


def count(value: float | None) -> str:
    return figure(value, ",.0f")


def percent(value: float | None, signed: bool = False) -> str:
    return figure(value, "+.1%" if signed else ".1%")


def money(value: float | None, signed: bool = False) -> str:
    """Dollars, with cents only where there are any."""
    if value is None or math.isnan(value):
        return "-"
    sign = "-" if value < 0 else "+" if signed and value > 0 else ""
    return f"{sign}${abs(value):,.2f}".removesuffix(".00")


def plus_minus(value: float, error: float) -> str:
    """A gain in nats with its standard error."""
    return f"{figure(value, '+.4f')} ± {figure(error, '.4f')}"
