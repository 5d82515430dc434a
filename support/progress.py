"""Progress and notices, always on standard error so that standard output stays a clean report."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.console import Console

T = TypeVar("T")

console = Console(stderr=True, markup=False, highlight=False, emoji=False)


def say(notice: str) -> None:
    """Tell the user what is happening."""
    console.print(notice, style="dim", soft_wrap=True)


def track(items: Iterable[T], description: str, total: int | None = None) -> Iterator[T]:
    """Yield the items under a progress bar, or under one plain line where nobody is watching."""
    if not (console.is_terminal or console.is_jupyter):
        say(f"{description}...")
        yield from items
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
        yield from bar.track(items, total=total, description=description)
