"""Figures as reports write them. One that does not exist is a dash."""

import math

_CENTS_UNDER, _MILLIONS_FROM, _EXPONENT_FROM = 1e5, 1e7, 1e12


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
    return f"{_sign(value, signed)}${abs(value):,.2f}".removesuffix(".00")


def brief_money(value: float, signed: bool = False) -> str:
    """Dollars in at most about ten characters, so that a table of them fits."""
    if abs(value) >= _EXPONENT_FROM:
        return f"{_sign(value, signed)}${abs(value):.2e}"
    if abs(value) >= _MILLIONS_FROM:
        return f"{_sign(value, signed)}${abs(value) / 1e6:,.1f}M"
    return money(value if abs(value) < _CENTS_UNDER else round(value, 0), signed)


def plus_minus(value: float, error: float) -> str:
    """A gain in nats with its standard error."""
    return f"{figure(value, '+.4f')} ± {figure(error, '.4f')}"


def _sign(value: float, signed: bool) -> str:
    return "-" if value < 0 else "+" if signed and value > 0 else ""
