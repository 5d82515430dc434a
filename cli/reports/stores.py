"""What `gayau data stores`, `undo` and `remove` print."""

from __future__ import annotations

from dataclasses import asdict
from typing import TYPE_CHECKING

from gayau.cli.reports.figures import count
from gayau.cli.reports.terminal import console, print_json, table
from gayau.support.words import counted

if TYPE_CHECKING:
    from gayau.api.data import Change, StoreSummary


def show_stores(stores: list[StoreSummary], json: bool) -> None:
    if json:
        print_json({"stores": [asdict(store) for store in stores]})
        return
    if not stores:
        console.print("No races are stored yet. 'gayau data import' brings some in.")
        return
    rows = [
        [
            store.name + " *" * store.chosen,
            store.circuit or "-",
            count(store.races),
            str(store.first or "-"),
            str(store.last or "-"),
            ", ".join(kind for kind in ("recordings", "journal") if getattr(store, kind)) or "-",
        ]
        for store in stores
    ]
    console.print(table(["store", "circuit", "races", "from", "to", "also"], rows))
    for store in stores:
        if store.fault:
            console.print(store.fault)
    console.print("* is in use. Choose another with gayau --store NAME, or GAYAU_STORE.")


def show_change(change: Change, undone: bool, json: bool) -> None:
    if json:
        print_json(asdict(change))
        return
    holds = f"The store holds {counted(change.races, 'race')}"
    if undone:
        console.print(f"Took back {change.what}. {holds}, where it held {change.races_before:,}.")
    else:
        removed = counted(change.races_before - change.races, "race")
        console.print(f"Removed {removed}. {holds}. 'gayau data undo' brings them back.")
