"""Showing a result in a notebook."""

from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from datetime import date
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

_OPEN_ROWS, _SHOWN_ROWS, _SHOWN_COLUMNS = 30, 60, 30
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
    plain = {name: value for name, value in values.items() if isinstance(value, _PLAIN)}
    if plain:
        yield _table(path.rstrip("."), pd.DataFrame([plain]), unfolded=not path)
    for name, value in values.items():
        if isinstance(value, pd.Series):
            value = value.rename("value").reset_index()
        if isinstance(value, list | tuple) and value:
            if not path and all(isinstance(each, str) for each in value):
                items = "".join(f"<li>{escape(each)}</li>" for each in value[:_SHOWN_ROWS])
                yield f"<p>{escape(name)}</p><ul>{items}</ul>"
                continue
            value = pd.DataFrame([_attributes(each) or each for each in value])
        if isinstance(value, pd.DataFrame):
            if len(value):
                yield _table(f"{path}{name}", value, unfolded=not path and len(value) <= _OPEN_ROWS)
            continue
        inner = value if isinstance(value, Mapping) else _attributes(value)
        # What is made of bare arrays is machinery, and no part of the result.
        if not any(isinstance(each, np.ndarray) for each in inner.values()):
            yield from _parts(inner, f"{path}{name}.")


def _attributes(value: Any) -> dict[str, Any]:
    named = fields(value) if is_dataclass(value) else ()
    return {each.name: getattr(value, each.name) for each in named if not each.name.startswith("_")}


def _table(name: str, frame: pd.DataFrame, unfolded: bool) -> str:
    rows = _SHOWN_ROWS if len(frame) <= _SHOWN_ROWS else 10
    html = frame.to_html(
        index=False, border=0, na_rep="", max_rows=rows, max_cols=_SHOWN_COLUMNS, float_format=_number
    )
    size = f" ({len(frame):,} rows)" if len(frame) > 1 else ""
    return (
        f"<details{' open' if unfolded else ''}><summary>{escape(name)}{size}</summary>{html}</details>"
        if name
        else html
    )


def _number(value: float) -> str:
    return f"{value:,.2f}" if abs(value) >= 100 else f"{value:.4g}"
