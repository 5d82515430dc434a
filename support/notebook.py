"""Showing a result in a notebook."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_OPEN_ROWS, _SHOWN_ROWS, _SAMPLE_ROWS, _SHOWN_COLUMNS = 30, 60, 10, 30
_PLAIN = str | int | float | date | Path | np.generic


class Displayed:
    """A dataclass that a notebook shows as its own words, its figures and its tables.

    Each part stands under the name of its attribute, so that the display also says how to reach it.
    """

    def _repr_html_(self) -> str:
        worded = not type(self).__dataclass_params__.repr  # type: ignore[attr-defined]
        title, *lines = repr(self).splitlines() if worded else [type(self).__name__]
        words = [f"<p><strong>{escape(title)}</strong></p>", *(f"<p>{escape(line)}</p>" for line in lines)]
        return f"<div>{''.join([*words, *_parts(_attributes(self), '')])}</div>"


def _parts(values: Mapping[Any, Any], path: str) -> Iterator[str]:
    if plain := {name: value for name, value in values.items() if isinstance(value, _PLAIN)}:
        yield _table(pd.DataFrame([plain]))
    for name, value in values.items():
        if isinstance(value, list | tuple) and value and all(isinstance(each, str) for each in value):
            items = "".join(f"<li>{escape(each)}</li>" for each in value[:_SHOWN_ROWS])
            yield _fold(f"{path}{name}", f"<ul>{items}</ul>", unfolded=not path)
        elif isinstance(value, pd.DataFrame | pd.Series | list | tuple):
            if len(frame := _frame(value)):
                size = f" ({len(frame):,} rows)" if len(frame) > 1 else ""
                yield _fold(f"{path}{name}{size}", _table(frame), not path and len(frame) <= _OPEN_ROWS)
        else:
            inner = value if isinstance(value, Mapping) else _attributes(value)
            # What is made of bare arrays is machinery, and no part of the result.
            if inner and not any(isinstance(each, np.ndarray) for each in inner.values()):
                yield _fold(f"{path}{name}", "".join(_parts(inner, f"{path}{name}.")), unfolded=False)


def _attributes(value: Any) -> dict[str, Any]:
    named = fields(value) if is_dataclass(value) else ()
    return {each.name: getattr(value, each.name) for each in named if each.repr and each.name[0] != "_"}


def _frame(value: Any) -> pd.DataFrame:
    if isinstance(value, list | tuple):
        return pd.DataFrame([_attributes(each) or each for each in value])
    return value.rename("value").reset_index() if isinstance(value, pd.Series) else value


def _fold(name: str, html: str, unfolded: bool) -> str:
    inset = f'<div style="margin-left: 1em; overflow-x: auto">{html}</div>'
    return f"<details{' open' if unfolded else ''}><summary>{escape(name)}</summary>{inset}</details>"


def _table(frame: pd.DataFrame) -> str:
    rows = _SHOWN_ROWS if len(frame) <= _SHOWN_ROWS else _SAMPLE_ROWS
    limits = {"max_rows": rows, "max_cols": _SHOWN_COLUMNS}
    return frame.to_html(index=False, border=0, na_rep="", float_format=_number, **limits)


def _number(value: float) -> str:
    return f"{value:,.2f}" if abs(value) >= 10 else f"{value:.4f}"
