"""What `gayau data` prints."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gayau.cli.reports.figures import count, figure
from gayau.cli.reports.terminal import console, labelled, print_json, table, title
from gayau.support.messages import plural

if TYPE_CHECKING:
    from gayau.api.data import Change, DataCheck, Info, StoreSummary
    from gayau.api.importing import Imported, Rows

_MAX_SKIPPED_LINES = 8
_BY_SEASON = {
    "final\nodds": "win_odds",
    "pre-off\nodds": "boards",
    "class": "race_class",
    "times": "finish_time",
    "sec-\ntions": "sections",
    "gear": "gear",
    "Win\npaid": "win_dividends",
    "Place\npaid": "place_dividends",
}


def show_import(imported: Imported, json: bool) -> None:
    if json:
        print_json(asdict(imported) | {"check": _check_json(imported.check)})
        return
    title("Import: a dry run, so nothing was stored" if imported.dry_run else "Import")
    lines = [("Read", f"{plural(files, 'file')}: {format}") for format, files in imported.read.items()]
    lines += [("Credit", credit) for credit in imported.credits]
    lines += [("Skipped", line) for line in _skipped_lines(imported.skipped)]
    lines += _row_lines(imported.rows) if imported.read else []
    lines.append(("Circuit", imported.circuit))
    added = ", ".join(f"{name} {rows:+,}" for name, rows in imported.added.items() if rows)
    stored = added or "new values for stored races" if imported.changed else "nothing new"
    lines.append(("Would store" if imported.dry_run else "Stored", stored))
    if own := ", ".join(imported.own_columns):
        lines.append(
            ("Kept", f"as your own columns: {own}. If one is a column of gayau's, say so with --map.")
        )
    lines += [("Note", remark) for remark in imported.remarks]
    console.print(labelled(lines))
    if imported.disagreements:
        console.print()
        title("Sources disagree")
        console.print("Your tables win, then result pages, then published sets; of equals, the newer.")
        console.print(labelled([(f"{d.column} ({d.cells:,})", d.example) for d in imported.disagreements]))
    console.print()
    _show_findings(imported.check)


def show_info(info: Info, json: bool) -> None:
    if json:
        print_json(asdict(info))
        return
    title(_heading("Store", info))
    lines = {
        "Folder": str(info.store),
        "Circuit": info.circuit,
        "Period": f"{info.first} to {info.last}",
        "Races": f"{info.races:,}; {info.sound:,} can be scored; {info.preoff:,} have pre-off odds",
        "Off times": plural(info.off_times, "race") if info.off_times else "",
        "Venues": _format_counts(info.venues),
        "Runners": f"{info.runners:,}: {info.horses:,} horses, {info.jockeys:,} jockeys, "
        f"{info.trainers:,} trainers",
        "Dividends": f"{info.dividends:,}; races by pool: {_format_counts(info.pools)}"
        if info.dividends
        else "none",
        "Boards": f"{plural(info.odds, 'price')} read before the off" if info.odds else "",
        "Your columns": ", ".join(info.own_columns),
    }
    console.print(labelled([(label, text) for label, text in lines.items() if text]))


def show_check(check: DataCheck, json: bool) -> None:
    if json:
        print_json(_check_json(check))
        return
    coverage = check.coverage
    title(_heading("Coverage", check.info))
    rows = [
        [
            season,
            count(row["races"]),
            count(row["sound"]),
            *(_format_share(row[name]) for name in _BY_SEASON.values()),
        ]
        for season, row in coverage.iterrows()
    ]
    console.print(table(["season", "races", "scored", *_BY_SEASON], rows))
    others = coverage.drop(columns=["races", "sound", *_BY_SEASON.values()])
    overall = others.mul(coverage["races"], axis=0).sum() / coverage["races"].sum()
    console.print()
    held = ", ".join(f"{name}\xa0{_format_share(share)}" for name, share in overall[overall > 0].items())
    lines = {
        "Shares": "How much of each column is filled. A race is scored unless a fault below rules it out.",
        "Other columns": held,
        "Not held": ", ".join(overall.index[~(overall > 0)]),
    }
    console.print(labelled((label, text) for label, text in lines.items() if text))
    console.print()
    _show_findings(check)


def show_written(files: dict[Path, int], json: bool) -> None:
    if json:
        print_json({"files": files})
        return
    for path, rows in files.items():
        console.print(f"Wrote {path} ({plural(rows, 'row')})", soft_wrap=True)


def show_stores(stores: list[StoreSummary], json: bool) -> None:
    if json:
        print_json({"stores": [asdict(store) for store in stores]})
        return
    if not stores:
        console.print("No races are stored yet. 'gayau data import' brings some in.")
        return
    rows = [
        [
            f"{store.name} *" if store.chosen else store.name,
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
    holds = f"The store holds {plural(change.races, 'race')}"
    if undone:
        console.print(f"Took back {change.what}. {holds}, where it held {change.races_before:,}.")
    else:
        removed = plural(change.races_before - change.races, "race")
        console.print(f"Removed {removed}. {holds}. 'gayau data undo' brings them back.")


def _show_findings(check: DataCheck) -> None:
    info = check.info
    title(_heading("Check", info))
    console.print(
        f"{plural(info.races, 'race')} from {info.first} to {info.last}; {info.sound:,} can be scored."
    )
    faults = [(plural(f.races, "race"), f"{f.what} (first: {f.examples[0]})") for f in check.findings]
    console.print(labelled(faults, "right"))
    if not check.findings:
        console.print("No faults found.")


def _check_json(check: DataCheck) -> dict[str, Any]:
    findings = [asdict(finding) for finding in check.findings]
    return asdict(check.info) | {"coverage": check.coverage.to_dict("index"), "findings": findings}


def _heading(name: str, info: Info) -> str:
    if not info.simulated:
        return name
    return f"{name}: SIMULATED races, edge planted" if info.planted_edge else f"{name}: SIMULATED races"


def _row_lines(rows: Rows) -> list[tuple[str, str]]:
    used = f"{rows.used:,}" if rows.left_out else "all"
    lost = [("Left out", f"{plural(number, 'row')}: {why}") for why, number in rows.left_out.items()]
    return [("Rows", f"{rows.read:,} read, {used} used"), *lost]


def _skipped_lines(skipped: dict[str, str]) -> list[str]:
    """Return a line for each reason that files were skipped, the commonest first."""
    files = defaultdict(list)
    for file, why in skipped.items():
        files[why].append(file)
    lines = []
    for why, (first, *others) in sorted(files.items(), key=lambda entry: -len(entry[1])):
        which = f"{first} and {len(others):,} more" if others else first
        lines.append(why if first in why else f"{which}: {why}")
    if len(lines) > _MAX_SKIPPED_LINES:
        lines[_MAX_SKIPPED_LINES:] = [f"{len(lines) - _MAX_SKIPPED_LINES:,} more; --json lists them all"]
    return lines


def _format_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{name} {races:,}" for name, races in counts.items())


def _format_share(share: float) -> str:
    """Format a share, so that only none shows as 0% and only all as 100%."""
    return figure(min(max(share, 0.01), 0.99) if 0 < share < 1 else share, ".0%")
