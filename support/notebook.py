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
"""A table of up to 30 rows starts open. One of over 60 shows 10, as pandas does by default."""
_SCALAR = str | int | float | date | Path | np.generic


class Displayed:
    """A base for dataclasses that a notebook shows as their `repr`, their figures and their tables.

    Each part stands under the name of its attribute, so that the display also says how to reach it.
    """

    def _repr_html_(self) -> str:
        has_own_repr = not type(self).__dataclass_params__.repr  # type: ignore[attr-defined]
        title, *lines = repr(self).splitlines() if has_own_repr else [type(self).__name__]
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in lines)
        parts = "".join(_render(_attributes(self), ""))
        return f"<div><p><strong>{escape(title)}</strong></p>{paragraphs}{parts}</div>"


def _render(values: Mapping[Any, Any], path: str) -> Iterator[str]:
    """Yield the HTML of named values: one table of the scalars, and a collapsible part for each other."""
    if scalars := {name: value for name, value in values.items() if isinstance(value, _SCALAR)}:
        yield _table(pd.DataFrame([scalars]))
    for name, value in values.items():
        if isinstance(value, list | tuple) and value and all(isinstance(each, str) for each in value):
            items = "".join(f"<li>{escape(each)}</li>" for each in value[:_SHOWN_ROWS])
            yield _details(f"{path}{name}", f"<ul>{items}</ul>", is_open=not path)
        elif isinstance(value, pd.DataFrame | pd.Series | list | tuple):
            if len(frame := _frame(value)):
                size = f" ({len(frame):,} rows)" if len(frame) > 1 else ""
                yield _details(f"{path}{name}{size}", _table(frame), not path and len(frame) <= _OPEN_ROWS)
        else:
            inner = value if isinstance(value, Mapping) else _attributes(value)
            # An object that holds bare arrays is internal, and is not shown.
            if inner and not any(isinstance(each, np.ndarray) for each in inner.values()):
                yield _details(f"{path}{name}", "".join(_render(inner, f"{path}{name}.")), is_open=False)


def _attributes(value: Any) -> dict[str, Any]:
    """Return a dataclass's public fields, and nothing for any other value."""
    declared = fields(value) if is_dataclass(value) else ()
    return {each.name: getattr(value, each.name) for each in declared if each.repr and each.name[0] != "_"}


def _frame(value: Any) -> pd.DataFrame:
    if isinstance(value, list | tuple):
        return pd.DataFrame([_attributes(each) or each for each in value])
    return value.rename("value").reset_index() if isinstance(value, pd.Series) else value


def _details(name: str, html: str, is_open: bool) -> str:
    inset = f'<div style="margin-left: 1em; overflow-x: auto">{html}</div>'
    return f"<details{' open' if is_open else ''}><summary>{escape(name)}</summary>{inset}</details>"


def _table(frame: pd.DataFrame) -> str:
    rows = _SHOWN_ROWS if len(frame) <= _SHOWN_ROWS else _SAMPLE_ROWS
    limits = {"max_rows": rows, "max_cols": _SHOWN_COLUMNS}
    return frame.to_html(index=False, border=0, na_rep="", float_format=_number, **limits)


def _number(value: float) -> str:
    return f"{value:,.2f}" if abs(value) >= 10 else f"{value:.4f}"
